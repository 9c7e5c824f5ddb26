"""A report for a terminal."""

from scp.audit.formats.summary import groups, headline
from scp.audit.overview import Overview
from scp.audit.report import Report
from scp.render.findings import finding_lines
from scp.text.display import clip, one_line

_MOST_OF_A_CODE = 20


def as_text(report: Report) -> str:
    if report._projects:
        parts = [f"== {one_line(folder)}\n{as_text(own)}" for folder, own in report._projects.items()]
        return "\n\n".join([*parts, headline(report)])
    parts = _overview_parts(report._overview)
    for _, title, shown, more in groups(report, _MOST_OF_A_CODE):
        lines = [title]
        for finding in shown:
            head, *details = finding_lines(finding)
            lines += [f"{head}  [{finding.id}]" if report.command == "audit" else head, *details]
        lines += [f"  and {number:,} more of {code} (--json lists them)" for code, number in more.items()]
        parts.append("\n".join(lines))
    # The verdict comes last, where a long report leaves the eye.
    return "\n\n".join([*parts, headline(report)])


def _overview_parts(overview: Overview) -> list[str]:
    """A line for each item. The findings have the protected changes in full, and Markdown has everything."""
    brought = []
    for proposal in overview.brought:
        brought.append(f"  {proposal['id']}, by {proposal['author']}. {proposal['standing']}")
        for change in proposal["changes"]:
            details = change["details"]
            text = details.get("After") or next(iter(details.values()), "")
            brought.append(f"    {change['title']}: {clip(text, 200)}")
        brought += [f"    {text}" for text in proposal["other_changes"][:_MOST_OF_A_CODE]]
    governing = [f"  {one['id']} ({one['why']}): {clip(one['text'], 200)}" for one in overview.governing]
    titled = {"What this branch brings": brought, "What governs the files changed": governing}
    return ["\n".join([title, *lines]) for title, lines in titled.items() if lines]
