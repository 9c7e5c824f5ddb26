"""The changelog, derived from the real changes. An author's own lines stand beside them as notes."""

from collections.abc import Iterable, Iterator

from scp.model.confirmation import Confirmation
from scp.model.entry import Entry
from scp.model.proposed import Approval
from scp.render.describe import describe
from scp.render.redactions import describe_redaction
from scp.render.style import NEWEST, Style
from scp.text.display import clip, count

PAGE_VERSIONS = 50
_MOST_LINES = 40
_HOW = {
    "terminal": "at a terminal",
    "flag": "with --yes",
    "library": "through the library",
    "review": "in a review",
}


def approved_by(approval: Approval) -> str:
    address = f" ({approval.review})" if approval.review else ""
    return f"Approved by {approval.by} {_HOW[approval.how]}{address}"


def approval_note(entry: Entry) -> str | None:
    """Who approved the entry and how, if it needed approval."""
    approval = entry.approval
    if approval is None:
        return None
    note = approved_by(approval)
    return f"{note}, signed" if approval.signature else note


def confirmation_line(confirmation: Confirmation) -> str:
    at = f" at commit {confirmation.commit[:7]}" if confirmation.commit else ""
    return f"Confirmed that {confirmation.id} still holds{at}"


def summary_lines(entry: Entry, style: Style = NEWEST) -> list[str]:
    """What an entry did, in plain sentences."""
    if entry.state is not None:
        invariants = count(len(entry.state["invariants"]), "invariant")
        decisions = count(len(entry.state["decisions"]), "decision")
        return [f"Started the project with {invariants} and {decisions}"]
    if entry.refusal and entry.refusal.reason:
        return [f"Refused {entry.id}: {entry.refusal.reason}"]
    if entry.refusal:
        return [f"Refused {entry.id}"]
    lines = [describe(change, style) for change in entry.changes[:_MOST_LINES]]
    more = len(entry.changes) - _MOST_LINES
    if more > 0:
        lines.append(f"And {count(more, 'more change')}: scp diff {entry.version - 1} {entry.version}")
    amended = {change.key for change in entry.changes[:_MOST_LINES] if change.amends}
    for record in entry.records:
        if record.id in amended:
            lines.append(
                f"{record.id} was amended because: {style.shorten(record.amended_because or '', 500)}"
            )
    lines += map(confirmation_line, entry.draft.only_confirmed[:_MOST_LINES])
    for old, new in list(entry.renamed.items())[:_MOST_LINES]:
        lines.append(f"Renumbered {old} to {new}")
    if entry.redaction:
        lines.append(describe_redaction(entry.redaction))
    if entry.upgrade:
        lines.append(f"Upgraded the project to format {entry.upgrade}")
    lines += _describe_merge(entry)
    approval = approval_note(entry)
    if approval:
        lines.append(approval)
    return lines


def _describe_merge(entry: Entry) -> Iterator[str]:
    taken = [part for part in entry.merged if not (part.get("left_out") or part.get("refusal"))]
    if taken:
        authors = dict.fromkeys(str(part.get("author")) for part in taken)
        yield f"Merged {count(len(taken), 'proposal')} by {clip(', '.join(authors), 200)}"
    for part in entry.merged:
        approval = part.get("approval")
        if part.get("left_out"):
            yield f"Left out {part.get('id')}, which conflicted"
        elif isinstance(approval, dict):
            yield f"{part.get('id')} was approved by {approval.get('by')}"


def changelog_section(entry: Entry, style: Style) -> str:
    """One version's part of the changelog, in Markdown."""
    since = "first version" if entry.state is not None else f"since v{entry.version - 1}"
    author = entry.author
    if entry.agent:
        author += f" (agent {entry.agent})"
    parts = [
        f"## v{entry.version}: CHANGELOG ({since})",
        f"{style.escape(entry.date)}, by {style.escape(author)}, via {style.escape(entry.via)}",
    ]
    summary = summary_lines(entry, style)
    if summary:
        parts.append(_render_bullets("- ", summary, style))
    notes = [style.shorten(note, 500) for note in entry.notes[:_MOST_LINES] if note.strip()]
    if notes:
        # A note may say "Approved by …", so it is set apart from what the engine says.
        bullet = "> - " if style.is_guarded else "- "
        parts += [
            "Notes from the author:",
            _render_bullets(bullet, [style.quote(note) for note in notes], style),
        ]
    return "\n\n".join(parts)


def _render_bullets(bullet: str, lines: list[str], style: Style) -> str:
    return "\n".join(bullet + style.escape(line) for line in lines)


def changelog_page(title: str, sections: Iterable[str], older: str | None = None) -> str:
    """A page of the changelog. `older` is the address of the folder that holds the earlier pages."""
    parts = [f"# {title}", *sections]
    if older:
        parts.append(f"Earlier versions are in [pages of {PAGE_VERSIONS}]({older}).")
    return "\n\n".join(parts) + "\n"
