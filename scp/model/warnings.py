"""Making a warning. A finding is a pydantic model, whose import a session's start cannot afford."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from scp.codes import Code
from scp.errors import ScpError
from scp.model.shown import ShownFinding
from scp.text.invisible import escape_invisible

if TYPE_CHECKING:
    from scp.model.finding import Finding


class Reminder(NamedTuple):
    """A warning that every start repeats until someone acts on it. It is printed as a finding is."""

    code: Code
    message: str
    fix: str
    file: str | None = None
    severity: Literal["warning"] = "warning"
    path: None = None
    line: None = None
    before: None = None
    after: None = None

    def stored(self) -> ShownFinding:
        texts = {"message": escape_invisible(self.message), "fix": escape_invisible(self.fix)}
        place = {"file": self.file} if self.file else {}
        return cast(ShownFinding, {"code": self.code, "severity": self.severity, **texts, **place})


def as_findings(warnings: Iterable[Finding | Reminder]) -> list[Finding]:
    return [
        warning(one.code, one.message, one.fix, file=one.file) if isinstance(one, Reminder) else one
        for one in warnings
    ]


def warning(
    code: Code, message: str, fix: str | None = None, *, file: str | None = None, line: int | None = None
) -> Finding:
    from scp.model.finding import Finding

    return Finding(code=code, severity="warning", message=message, fix=fix, file=file, line=line)


def warning_from(error: ScpError) -> Finding:
    from scp.model.finding import from_error

    return from_error(error).as_warning()
