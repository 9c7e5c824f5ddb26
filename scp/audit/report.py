"""What a check or an audit has found."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypedDict, cast

from scp.audit.overview import Overview
from scp.model.canonical import digest
from scp.model.finding import Finding
from scp.model.shown import ShownFinding

FailOn = Literal["error", "warning", "info", "never"]
SEVERITIES = ("error", "warning", "info")


class ShownReported(ShownFinding):
    id: str
    accepted: NotRequired[str]


class ShownReport(TypedDict):
    ok: bool
    version: int | None
    base: str | None
    findings: list[ShownReported]
    accepted: list[ShownReported]
    projects: NotRequired[dict[str, "ShownReport"]]


class Reported(Finding):
    """A finding with an ID that stays the same from run to run, and the reason if it is accepted."""

    id: str
    accepted: str | None = None

    def stored(self) -> ShownReported:
        return cast(ShownReported, super().stored())


@dataclass(frozen=True)
class Report:
    command: Literal["check", "audit"]
    findings: list[Reported]
    name: str | None = None
    version: int | None = None
    """None if the journal cannot be read."""
    base: str | None = None
    accepted: list[Reported] = field(default_factory=list)
    fail_on: FailOn = "error"
    # These two are for our own formats, and no part of the library.
    _overview: Overview = field(default_factory=Overview)
    """It is empty unless there is a base."""
    _projects: dict[str, "Report"] = field(default_factory=dict)
    """For a check of several projects, the report of each by its folder."""

    @property
    def ok(self) -> bool:
        if self.fail_on == "never":
            return True
        failing = SEVERITIES[: SEVERITIES.index(self.fail_on) + 1]
        return not any(finding.severity in failing for finding in self.findings)

    def stored(self) -> ShownReport:
        shown: ShownReport = {
            "ok": self.ok,
            "version": self.version,
            "base": self.base,
            "findings": [finding.stored() for finding in self.findings],
            "accepted": [finding.stored() for finding in self.accepted],
        }
        if self._projects:
            shown["projects"] = {folder: report.stored() for folder, report in self._projects.items()}
        return shown


def assign_ids(findings: Iterable[Finding]) -> list[Reported]:
    """Give each finding an ID, and put errors first.

    An ID rests on what a finding is about, not on its wording, its line or its age.
    """
    seen: Counter[str] = Counter()
    reported = []
    for finding in dict.fromkeys(findings):
        about = digest([finding.code, finding.path, finding.file, finding.before, finding.after])
        seen[about] += 1
        fields = dict(finding)
        fields["id"] = f"f-{digest([about, seen[about]])[:10]}"
        reported.append(Reported(**fields))
    return sorted(reported, key=lambda finding: SEVERITIES.index(finding.severity))
