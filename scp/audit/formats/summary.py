"""What every format says first, and how it divides the findings."""

from collections import Counter
from typing import NamedTuple

from scp.audit.new_entries import PROTECTED_CHANGES
from scp.audit.report import Report, Reported
from scp.audit.settings_changes import RULE_CHANGES
from scp.codes import Code
from scp.render.findings import before_and_after
from scp.text.display import count, one_line

FOR_REVIEW = (*PROTECTED_CHANGES, *RULE_CHANGES, Code.PROJECT_ADOPTED)
_WAITING = (Code.AWAITING_APPROVAL, Code.LEFT_PENDING)
_TITLES = {
    "error": "Errors",
    "waiting": "Waiting",
    "review": "Protected changes to review",
    "warning": "Warnings",
    "info": "Notes",
}
_NOUNS = {
    "error": "error",
    "warning": "warning",
    "info": "note",
    "waiting": "waiting proposal",
    "review": "protected change",
}


class Group(NamedTuple):
    kind: str
    title: str
    shown: list[Reported]
    more: dict[str, int]
    """By code, how many findings are left out."""


def headline(report: Report) -> str:
    """The verdict, in one sentence."""
    what = "the project" if report.version is None else f"{one_line(report.name or '')} v{report.version}"
    if report._projects:
        what = count(len(report._projects), "project")
    against = f" against {one_line(report.base)}" if report.base else ""
    numbers = Counter(map(_kind, report.findings))
    tally = [count(numbers[kind], noun) for kind, noun in _NOUNS.items() if numbers[kind]]
    if report.accepted:
        tally.append(f"{len(report.accepted):,} accepted")
    verdict = "Passed" if report.ok else "Failed"
    return f"{verdict}: the {report.command} of {what}{against} found {', '.join(tally) or 'nothing wrong'}."


def groups(report: Report, most_of_a_code: int) -> list[Group]:
    """Divide the findings under titles, with only so many of each code. Protected changes are never cut."""
    result = []
    for kind, title in _TITLES.items():
        seen: Counter[str] = Counter()
        shown = []
        for finding in report.findings:
            if _kind(finding) != kind:
                continue
            if kind != "review":
                seen[finding.code] += 1
            if seen[finding.code] <= most_of_a_code:
                shown.append(finding)
        more = {code: number - most_of_a_code for code, number in seen.items() if number > most_of_a_code}
        if shown:
            result.append(Group(kind, title, shown, more))
    return result


def _kind(finding: Reported) -> str:
    if finding.code in _WAITING:
        return "waiting"
    return "review" if finding.code in FOR_REVIEW else finding.severity


def full_message(finding: Reported) -> str:
    before, after = before_and_after(finding)
    sides = {"Before: ": before, "After: " if before else "Text: ": after}
    parts = {"": finding.message, **sides, "Fix: ": finding.fix}
    return "\n".join(label + one_line(text) for label, text in parts.items() if text)
