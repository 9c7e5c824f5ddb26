"""Accepting a known finding. The reason goes into `scp.toml`, where a reviewer sees it."""

from collections.abc import Sequence

from scp.audit.audit import Audit
from scp.audit.settings_file import edit_settings
from scp.errors import UsageError
from scp.file_names import SETTINGS_FILE
from scp.gate.rules.secrets import without_credentials
from scp.model.finding import Finding
from scp.text.display import stored_line


def accept(audit: Audit, names: Sequence[str], reason: str, further: Sequence[Finding] = ()) -> None:
    """Write these IDs or whole codes into the settings. The audit's next report sets their findings aside."""
    import tomlkit

    subject = audit.subject
    report = audit.report(further)
    known = {}
    for finding in [*report.findings, *report.accepted]:
        known[finding.id] = finding
        known[finding.code] = finding
    names = [name.strip(" []").lower() for name in names]
    for name in names:
        if name not in known:
            raise UsageError(f"This audit has no finding {name[:40]}.", fix="`scp audit` lists their IDs.")
        if known[name].code in audit.failing_codes:
            message = f"{name} ({known[name].code}) fails `scp check`, and cannot be accepted."
            raise UsageError(message, fix=known[name].fix)
    root = subject.store.root
    if root is None or not subject.has_settings:
        fix = f'Add {names[0]} = "the reason" under [audit.accepted] in the settings that the project uses.'
        raise UsageError(f"This project's {SETTINGS_FILE} cannot be edited from here.", fix=fix)

    def write_reasons(document: tomlkit.TOMLDocument) -> None:
        table = document.setdefault("audit", tomlkit.table(is_super_table=True))
        accepted = table.setdefault("accepted", {})
        for name in names:
            accepted[name] = without_credentials(stored_line(reason), subject.config.policy)

    edited = edit_settings(root, SETTINGS_FILE, write_reasons)
    subject.config = subject.config._replace(settings=edited.settings)
