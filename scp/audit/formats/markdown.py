"""A report for an issue, a comment or a step summary. What a reviewer must act on comes first."""

from dataclasses import replace

from scp.audit.formats.summary import Group, groups, headline
from scp.audit.new_entries import PROTECTED_CHANGES
from scp.audit.overview import Overview, ShownBrought
from scp.audit.report import Report, Reported
from scp.render.findings import before_and_after, contrast_if_long, cut_line
from scp.text.excerpts import shorten
from scp.text.markdown import escape

_MOST_OF_A_CODE = 50
_MOST_LINES = 20


def as_markdown(report: Report) -> str:
    title = f"scp {report.command}"
    if not report._projects:
        return _project_text(report, title)
    # A summary that is too long loses its end, so those that fail come first.
    projects = sorted(report._projects.items(), key=lambda pair: pair[1].ok)
    parts = [_project_text(own, escape(folder)) for folder, own in projects]
    return "\n".join([f"# {title}\n\n{escape(headline(report))}\n", *parts])


def _project_text(report: Report, title: str) -> str:
    # The overview shows these in full.
    shown = {change["path"] for brought in report._overview.brought for change in brought["changes"]}
    rest = [one for one in report.findings if not (one.code in PROTECTED_CHANGES and one.path in shown)]
    divided = groups(replace(report, findings=rest), _MOST_OF_A_CODE)
    urgent = [group for group in divided if group.kind in ("error", "waiting", "review")]

    parts = [f"# {title}", escape(headline(report))]
    parts += [_group_text(group, report) for group in urgent]
    parts += _overview_parts(report._overview)
    parts += [_group_text(group, report) for group in divided if group not in urgent]
    if report.accepted:
        lines = [line for finding in report.accepted for line in _lines(finding, report)]
        parts += ["## Accepted", "\n".join(lines)]
    return "\n\n".join(parts) + "\n"


def _group_text(group: Group, report: Report) -> str:
    lines = [line for finding in group.shown for line in _lines(finding, report)]
    lines += [f"- And {number:,} more of {escape(code)}." for code, number in group.more.items()]
    return "\n".join([f"## {group.title}", "", *lines])


def _lines(finding: Reported, report: Report) -> list[str]:
    place = f"{finding.file}:{finding.line}" if finding.file and finding.line else finding.file
    where = "".join(f" {escape(part)}" for part in (finding.path, place) if part)
    if report.command == "audit":
        where += f" (`{finding.id}`)"
    before, after = before_and_after(finding)
    details = {
        "Before": before,
        "After" if before else "Text": after,
        "Fix": None if finding.accepted else cut_line(finding.fix),
        "Accepted because": cut_line(finding.accepted),
    }
    return [
        f"- **{escape(finding.code)}**{where}: {escape(shorten(finding.message, 3000))}",
        *(f"  - {label}: {escape(text)}" for label, text in details.items() if text),
    ]


def _overview_parts(overview: Overview) -> list[str]:
    parts = []
    if overview.brought:
        parts += ["## What this branch brings", *map(_proposal_text, overview.brought)]
    if overview.governing:
        lines = [
            f"- **{one['id']}** ({escape(one['why'])}): {escape(cut_line(one['text']))}"
            for one in overview.governing
        ]
        parts += ["## What governs the files changed", "\n".join(lines)]
    return parts


def _proposal_text(brought: ShownBrought) -> str:
    lines = [f"### {brought['id']}, by {escape(brought['author'])}", "", escape(brought["standing"]), ""]
    for change in brought["changes"]:
        lines.append(f"- **{escape(change['title'])}**")
        details = dict(change["details"])
        if "Before" in details and "After" in details:
            details["Before"], details["After"] = contrast_if_long(details["Before"], details["After"])
        lines += [f"  - {label}: {escape(text)}" for label, text in details.items()]
    others = brought["other_changes"]
    lines += [f"- {escape(text)}" for text in others[:_MOST_LINES]]
    if len(others) > _MOST_LINES:
        lines.append(f"- And {len(others) - _MOST_LINES:,} more.")
    return "\n".join(lines).rstrip()
