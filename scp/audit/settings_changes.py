"""Changes to the rules themselves. They are listed for the reviewer, and count only once they are merged."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from scp.codes import Code
from scp.config.load import Config
from scp.file_names import SETTINGS_FILE
from scp.model.canonical import canonical
from scp.model.finding import Finding
from scp.repo.git import git_names

RULE_CHANGES = (Code.SETTINGS_CHANGED, Code.WORKFLOW_CHANGED)


def settings_findings(before: Config, after: Config) -> Iterator[Finding]:
    old = _values_by_key(before)
    new = _values_by_key(after)
    for key in sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key)):
        yield Finding(
            code=Code.SETTINGS_CHANGED,
            severity="warning",
            message=f"This branch changes {key}. The base's value holds until it is merged.",
            before=f"{key} = {old[key]}" if key in old else None,
            after=f"{key} = {new[key]}" if key in new else None,
            file=_file_of(key, after),
        )


def workflow_findings(root: Path, commit: str) -> Iterator[Finding]:
    """A pull request runs its own copy of the workflow, so only a person can object to this."""
    options = ("--name-only", "--no-renames", "--no-relative", "--diff-filter=MDT", "-z")
    changed = git_names(root, "diff", *options, commit, "--", ":(top,glob).github/workflows/scp-*.yml")
    for name in changed or []:
        yield Finding(
            code=Code.WORKFLOW_CHANGED, severity="warning", message=f"This branch changes or deletes {name}."
        )


def _values_by_key(config: Config) -> dict[str, str]:
    table = {**config.settings.model_dump(mode="json"), "policy": config.policy.model_dump(mode="json")}
    values = _flatten(table, "")
    if config.extensions_schema:
        values["the schema for extensions"] = canonical(config.extensions_schema)
    return values


def _flatten(table: Mapping[str, object], prefix: str) -> dict[str, str]:
    values = {}
    for key, value in table.items():
        if isinstance(value, dict):
            values.update(_flatten(value, f"{prefix}{key}."))
        elif value is not None:
            values[prefix + key] = canonical(value)
    return values


def _file_of(key: str, config: Config) -> str:
    policy = config.settings.policy
    if key.startswith("policy.") and isinstance(policy, str) and policy in config.files:
        return policy
    return SETTINGS_FILE
