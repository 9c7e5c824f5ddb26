"""The settings that a team needs for a merge button and for approval by review."""

from collections.abc import Sequence
from pathlib import Path

import tomlkit

from scp.audit.settings_file import edit_settings
from scp.codes import Code
from scp.config.load import Config
from scp.config.policy import as_login
from scp.errors import UsageError
from scp.file_names import SETTINGS_FILE
from scp.repo.branches import trunk_name
from scp.store.files import FileStore
from scp.store.protocol import Store


def set_up_team(store: Store, *, defer: bool, reviewers: Sequence[str]) -> list[str]:
    """Returns the project's files that were changed."""
    if not (defer or reviewers):
        return []
    if not isinstance(store, FileStore):
        message = "A project in a database has no branches, and its proposals are in no pull request."
        raise UsageError(message, fix="Leave out --defer and --reviewer.")
    if reviewers and store.load().state["format"] == 1:
        message = "A project in format 1 cannot record a review."
        raise UsageError(message, fix="Run `scp upgrade` first.", code=Code.UPGRADE_NEEDED)
    try:
        logins = list(map(as_login, reviewers))
    except ValueError as error:
        raise UsageError(f"--reviewer is wrong: {error}.", fix="Give it once for each person.") from None

    config = store.config()
    changed = []
    if defer and config.settings.branches != "defer":
        changed.append(_turn_on_deferring(store.root, config))
    if not set(logins) <= set(config.policy.reviewers):
        changed.append(_add_reviewers(store.root, config, logins))
    return list(dict.fromkeys(changed))


def _turn_on_deferring(root: Path, config: Config) -> str:
    trunk = trunk_name(root, config.settings.trunk)

    def edit(document: tomlkit.TOMLDocument) -> None:
        document["branches"] = "defer"
        # A workflow's checkout does not know the remote's default branch.
        if trunk != "main":
            document["trunk"] = trunk

    edit_settings(root, SETTINGS_FILE, edit)
    return SETTINGS_FILE


def _add_reviewers(root: Path, config: Config, logins: list[str]) -> str:
    policy = config.settings.policy
    name = policy if isinstance(policy, str) and policy in config.files else SETTINGS_FILE
    reviewers = list(dict.fromkeys([*config.policy.reviewers, *logins]))

    def edit(document: tomlkit.TOMLDocument) -> None:
        if name != SETTINGS_FILE:
            document["reviewers"] = reviewers
        elif isinstance(policy, dict):
            document.setdefault("policy", {})["reviewers"] = reviewers
        else:
            document.pop("policy", None)
            document["policy"] = {"extends": config.policy.extends, "reviewers": reviewers}

    edit_settings(root, name, edit)
    return name
