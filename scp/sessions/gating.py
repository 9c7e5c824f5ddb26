"""Putting a submission before the gate at some head. It writes nothing."""

from dataclasses import dataclass, replace
from functools import partial

from scp.config.load import Config
from scp.gate.judge import judge, needs_approval
from scp.gate.rebase import Rebased, rebase
from scp.gate.review import Review
from scp.model.canonical import Doc
from scp.model.draft import Draft
from scp.model.finding import Finding, has_errors
from scp.model.replay import apply
from scp.sessions.submission import Submission
from scp.store import history
from scp.store.protocol import Head, Store


@dataclass(frozen=True)
class Verdict:
    draft: Draft
    """As it fits the head."""
    renamed: dict[str, str]
    findings: list[Finding]

    @property
    def rejected(self) -> bool:
        return has_errors(self.findings)

    @property
    def waits(self) -> bool:
        return needs_approval(self.findings)


def rebased_on(store: Store, head: Head, submission: Submission) -> Rebased:
    if submission.base == head.entry.hash:
        return Rebased(submission.draft, {}, [])
    return rebase(submission.draft, head.state, head.entry.retired, partial(_former, store, head))


def gate(store: Store, config: Config, head: Head, submission: Submission) -> Verdict:
    rebased = rebased_on(store, head, submission)
    facts = replace(
        submission.facts,
        retired=head.entry.retired,
        former=partial(_former, store, head),
        agent=submission.route.agent,
        also_stored=[submission.proposal, submission.route.agent, submission.route.usage],
        findings=[*submission.facts.findings, *rebased.conflicts],
    )
    after = apply(head.state, rebased.draft.changes)
    findings = judge(Review(head.state, after, rebased.draft, config, facts))
    return Verdict(rebased.draft, rebased.renamed, findings)


def _former(store: Store, head: Head, item_id: str) -> Doc | None:
    """The head may be a hand edit that is not in the journal yet, so its own entry is read first."""
    for change in head.entry.changes:
        if change.kind == "removed" and change.id == item_id:
            item: Doc = change.before
            return item
    return history.former(store, head.entry.parents[0], item_id) if head.entry.parents else None
