"""`scp audit`: all of the check, a full replay, and drift."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from scp.audit.check import examine, prepare_findings
from scp.audit.drift import drift_findings
from scp.audit.past import Past, replay_past
from scp.audit.report import Report, assign_ids
from scp.audit.subject import Subject
from scp.codes import Code
from scp.file_names import SETTINGS_FILE
from scp.model.finding import Finding
from scp.store.protocol import Store


@dataclass(frozen=True)
class Audit:
    """Everything that an audit has read. The HTML page shows more of it than the report does."""

    subject: Subject
    past: Past
    drift: list[Finding]
    today: date

    def report(self, further: Sequence[Finding] = ()) -> Report:
        """Set the accepted findings aside. `further` ones come from a model's opinion or a milestone's audit."""
        subject = self.subject
        found = prepare_findings(subject, [*subject.findings, *self.past.findings, *self.drift, *further])
        reasons = subject.config.settings.audit.accepted
        failing = self.failing_codes
        findings = []
        accepted = []
        for finding in found:
            reason = reasons.get(finding.id) or reasons.get(finding.code)
            if reason and finding.code not in failing:
                accepted.append(finding.model_copy(update={"accepted": reason}))
            else:
                findings.append(finding)
        if subject.head:
            used = {finding.id for finding in accepted} | {finding.code for finding in accepted}
            findings += assign_ids(_unused_acceptance(name) for name in reasons if name not in used)
        return Report("audit", findings, subject.name, subject.version, accepted=accepted)

    @property
    def failing_codes(self) -> set[str]:
        """What fails `scp check` has to be mended, and cannot be accepted."""
        return {finding.code for finding in self.subject.findings if finding.severity == "error"}


def audit(store: Store, *, today: date | None = None) -> Report:
    return run_audit(store, today=today).report()


def run_audit(store: Store, *, today: date | None = None) -> Audit:
    """Read all that an audit needs, for a report or for the page."""
    subject = examine(store)
    today = today or datetime.now(UTC).date()
    if subject.head is None:
        return Audit(subject, Past(), [], today)
    past = replay_past(subject)
    drift = list(drift_findings(subject, subject.head, past, today))
    return Audit(subject, past, drift, today)


def _unused_acceptance(name: str) -> Finding:
    return Finding(
        code=Code.UNUSED_ACCEPTANCE,
        severity="info",
        path=name,
        message=f"{name} is accepted in {SETTINGS_FILE}, and this audit has no such finding to set aside.",
        fix="If it is gone for good, take its line out of [audit.accepted].",
        file=SETTINGS_FILE,
    )
