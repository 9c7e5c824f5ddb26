"""A short way to write a finding about a Resume Pack."""

from scp.codes import Code
from scp.model.finding import Finding
from scp.model.shown import Severity


def problem(
    code: Code, line: int, message: str, fix: str | None = None, severity: Severity = "error"
) -> Finding:
    """A fault at a line of a Resume Pack."""
    return Finding(code=code, severity=severity, message=message, fix=fix, line=line)
