"""A report for a terminal."""

from scp.audit.formats.summary import groups, headline
from scp.audit.report import Report
from scp.render.findings import finding_lines

_MOST_OF_A_CODE = 20


def as_text(report: Report) -> str:
    parts = []
    for title, shown, more in groups(report, _MOST_OF_A_CODE):
        lines = [title]
        for finding in shown:
            head, *details = finding_lines(finding)
            lines += [f"{head}  [{finding.id}]" if report.command == "audit" else head, *details]
        lines += [f"  and {number:,} more of {code} (--json lists them)" for code, number in more.items()]
        parts.append("\n".join(lines))
    # The verdict comes last, where a long report leaves the eye.
    return "\n\n".join([*parts, headline(report)])
