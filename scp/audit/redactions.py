"""Redactions in a pull request. The base's lines may differ by an approved redaction, and by nothing else."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scp.audit.baseline import Baseline
from scp.audit.landing import Landing
from scp.audit.ledger import Ledger
from scp.audit.subject import Subject
from scp.audit.waiting import waiting_finding
from scp.codes import Code
from scp.config.policy import Policy
from scp.engine.branches.redactions import find_redactor, may_hold_text
from scp.errors import ScpError
from scp.file_names import JOURNAL_FILE
from scp.gate.rules.redactions import redactions_are_signed, redactions_need_a_person
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.model.redactor import Redactor
from scp.redaction.other_files import is_handoff, redact_handoffs
from scp.render.redactions import describe_redaction, touched_findings
from scp.repo.reviews import Reviews
from scp.repo.signatures import redaction_statement, signer
from scp.store.rewriting import protected_changes, redact_entries, texts_between


def redaction_findings(
    subject: Subject, root: Path, baseline: Baseline, reviews: Reviews
) -> Iterator[Finding]:
    """Judge and list the branch's redactions."""
    ours = subject.ledger
    base = baseline.known
    # A redaction with no approval is a merge's. It can only repeat what an approved one took out.
    new = [entry for name, entry in ours.survey.redactions.items() if name not in base and entry.approval]
    pairs = [(base[name], ours[name]) for name in _altered(base, ours)]
    # Where the base has since redacted the same line, only git has it as this redaction left it.
    texts = set(find_redactor(root, ours, new).texts)
    for entry in new:
        assert entry.redaction
        own = [(old, now) for old, now in pairs if entry.redaction.lines.get(now.hash) == now.digest]
        texts |= texts_between(own)
        for finding in _judge(entry, baseline.config.policy, reviews):
            yield finding.model_copy(update=ours.place(entry))
    yield from touched_findings(change for old, now in pairs for change in protected_changes(old, now))
    if pairs:
        yield from _other_differences(ours, baseline, Redactor(texts))


def as_redacted(baseline: Baseline, ours: Ledger) -> Baseline:
    """The baseline with our form of each line, so that no finding quotes a redacted text."""
    altered = set(_altered(baseline.known, ours))
    if not altered:
        return baseline
    known = Ledger()
    known.damage = baseline.known.damage
    for name, entry in baseline.known.items():
        known.add(ours[name] if name in altered else entry)
    return replace(baseline, known=known, ledger=None if baseline.ledger is None else known)


def returning_text_findings(landing: Landing, root: Path, changed: Collection[str]) -> Iterator[Finding]:
    """A proposal file, a savepoint or a pause note from before a redaction may still hold its text."""
    ledger = landing.subject.ledger
    redactions = list(ledger.survey.redactions.values())
    if not redactions:
        return
    older = [arrival for arrival in landing.arrivals if may_hold_text(arrival.proposal, redactions)]
    folder = landing.subject.config.settings.handoffs.root
    handoffs = {name: landing.tree.read(name) or b"" for name in sorted(changed) if is_handoff(name, folder)}
    if not (older or handoffs):
        return
    redactor = find_redactor(root, ledger, redactions)
    for arrival in older:
        if arrival.proposal.redacted(redactor) != arrival.proposal:
            yield _still_held(arrival.proposal.id, arrival.file)
    for name in redact_handoffs(handoffs, redactor):
        yield _still_held("This file", name)


def _altered(base: Ledger, ours: Ledger) -> list[str]:
    return [name for name, line in base.lines.items() if ours.lines.get(name, line) != line]


def _still_held(holder: str, file: str) -> Finding:
    return Finding(
        code=Code.BAD_REDACTION,
        message=f"{holder} holds text that the base has redacted.",
        fix="Merge the base, run `scp merge`, and commit the result.",
        file=file,
    )


def _judge(entry: Entry, policy: Policy, reviews: Reviews) -> Iterator[Finding]:
    assert entry.approval and entry.redaction
    who = None
    if entry.approval.signature and policy.signers:
        message = redaction_statement(entry.project, entry.redaction)
        who = signer(message, entry.approval.signature, policy.signers)
    yield from redactions_need_a_person(entry.agent, is_confirmed=entry.approval.how != "review")
    yield from redactions_are_signed(policy, who)
    if policy.reviewers:
        answer = reviews.of_own_entry(entry, policy.reviewers)
        if not answer.approvals:
            yield waiting_finding(entry.id, policy, policy.reviewers, answer)
    signed = f"signed by {who}" if who else "with no verified signature"
    said = (
        f"v{entry.version}: {describe_redaction(entry.redaction)}. Approved by {entry.approval.by}, {signed}."
    )
    yield Finding(code=Code.REDACTED, severity="warning", message=said)


def _other_differences(ours: Ledger, baseline: Baseline, redactor: Redactor) -> Iterator[Finding]:
    """Redact the base's journal again. Our lines must be just what comes of that."""
    expected = dict(baseline.known)
    with suppress(ScpError):
        expected |= redact_entries(baseline.known, redactor)
    for name, entry in expected.items():
        own = ours.get(name)
        if own and own.line != entry.line and own.fields() != entry.fields():
            yield Finding(
                code=Code.JOURNAL_REWRITTEN,
                message=f"v{entry.version} of {baseline.base.ref} differs here by more than an approved redaction.",
                fix=f"Take {JOURNAL_FILE} from {baseline.base.ref} again. To take text out, use `scp redact`.",
            ).model_copy(update=ours.place(own))
            return
