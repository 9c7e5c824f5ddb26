"""Findings as plain text, the same for a person and for a model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from scp.model.warnings import Reminder
from scp.text.display import one_line
from scp.text.excerpts import contrast, shorten

if TYPE_CHECKING:
    from scp.model.finding import Finding

_LONGEST = 1500


def finding_lines(finding: Finding | Reminder) -> list[str]:
    """A line that says what and where, then the message, the text before and after, and the fix."""
    code = finding.code
    if finding.severity != "error":
        code += f" ({finding.severity})"
    file = finding.file
    if file and finding.line:
        file += f":{finding.line}"
    head = [one_line(part) for part in (code, finding.path, file) if part]
    lines = ["  " + "  ".join(head)]
    before, after = before_and_after(finding)
    details = {"": cut_line(finding.message), "- ": before, "+ ": after, "Fix: ": cut_line(finding.fix)}
    lines += [f"    {mark}{text}" for mark, text in details.items() if text]
    return lines


def before_and_after(finding: Finding | Reminder) -> tuple[str, str]:
    """Each on one line, and cut around what differs. Of a protected change, nothing that differs is cut."""
    before = one_line(finding.before or "")
    after = one_line(finding.after or "")
    if finding.severity == "info":
        return contrast(before, after)
    # A model may have to quote the text in its repair, so it stays whole as long as it can.
    before, after = contrast_if_long(before, after)
    return shorten(before, _LONGEST), shorten(after, _LONGEST)


def contrast_if_long(before: str, after: str) -> tuple[str, str]:
    if max(len(before), len(after)) > _LONGEST:
        return contrast(before, after)
    return before, after


def cut_line(text: str | None) -> str:
    return shorten(one_line(text or ""), _LONGEST)


def findings_text(findings: Iterable[Finding | Reminder]) -> str:
    return "\n".join("\n".join(finding_lines(finding)) for finding in findings)
