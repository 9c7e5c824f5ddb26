"""What is said of a redaction. None of it quotes the text."""

from collections.abc import Iterable

from scp.codes import Code
from scp.model import sections as s
from scp.model.change import Change
from scp.model.finding import Finding
from scp.model.proposed import Redaction
from scp.render.lines import item_line
from scp.text.display import count


def describe_redaction(redaction: Redaction) -> str:
    said = f"A redaction that alters {count(len(redaction.lines), 'line')} of the journal"
    if redaction.proposals:
        said += f" and {count(len(redaction.proposals), 'waiting proposal')}"
    if redaction.voids:
        said += f" and voids the signature of {', '.join(redaction.voids)}"
    return f"{said}: {redaction.reason.rstrip('.')}"


def touched_findings(changes: Iterable[Change]) -> list[Finding]:
    """One finding for each protected item that a redaction alters, with its new wording."""
    findings = []
    for change in changes:
        item = change.before if change.after is None else change.after
        name = "the objective" if change.section == s.OBJECTIVE else change.id
        findings.append(
            Finding(
                code=Code.REDACTED,
                severity="info",
                path=change.path,
                message=f"The redaction touches {name or f'an item of {change.section}'}.",
                after=item_line(change.section, item),
            )
        )
    return list(dict.fromkeys(findings))
