"""Proposals that wait for a person: reviewing, approving and refusing them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from scp.codes import Code
from scp.config.load import Config
from scp.engine import signatures
from scp.engine.announcements import announce_refusal
from scp.engine.branches.deferred import stack_proposals
from scp.engine.branches.origins import trace_origins
from scp.engine.commit import commit, commit_refusal
from scp.engine.entries import refusal_fields
from scp.engine.hand_edits import prepare_commands
from scp.engine.pending import find_pending
from scp.engine.results import warn_if_unsigned
from scp.engine.submission import Submission
from scp.engine.verdict import Verdict, gate
from scp.engine.workspace import Workspace, new_id
from scp.errors import UsageError
from scp.gate.review import Facts, Review
from scp.gate.rules.agents import agents_settle_only_their_part
from scp.gate.rules.secrets import without_credentials
from scp.gate.split import split_draft
from scp.model.draft import Draft
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.model.proposed import Approval, Pending, Refusal
from scp.model.result import Result
from scp.model.shown import ShownPending
from scp.render.describe import describe
from scp.store.protocol import Head
from scp.text.display import without_surrogates


@dataclass(frozen=True)
class Waiting:
    proposal: Pending
    verdict: Verdict
    """What approving it now would do."""

    def stored(self) -> ShownPending:
        proposal = self.proposal
        return {
            "id": proposal.id,
            "time": proposal.time,
            "author": proposal.author,
            "via": proposal.via,
            "agent": proposal.agent,
            "notes": proposal.notes,
            "base_version": proposal.base_version,
            "deferred": proposal.deferred,
            "changes": [change.shown() for change in self.verdict.draft.changes],
            "records": [record.stored() for record in self.verdict.draft.records],
            "renamed": self.verdict.renamed,
            "findings": [finding.stored() for finding in self.verdict.findings],
        }


Confirm = Callable[[Waiting | Entry], bool]
"""Shows a person what they would approve, or the applied entry that they would sign, and gives their answer."""


def review(workspace: Workspace) -> list[Waiting]:
    """What each waiting proposal would do now. One that follows deferred proposals is gated on top of them."""
    store = workspace.store
    config = store.config()
    head = store.load()
    proposals = store.pending(head)
    branch = stack_proposals(store, config, head, [proposal for proposal in proposals if proposal.deferred])
    waiting = []
    for proposal in proposals:
        verdict = branch.verdicts.get(proposal.id)
        if verdict is None:
            submission = trace_origins(store, head, Submission.of(proposal))
            verdict = gate(store, config, branch.head if proposal.follows else head, submission)
        waiting.append(Waiting(proposal, verdict))
    return waiting


def approve(
    workspace: Workspace,
    proposal_id: str,
    approval: Approval,
    *,
    agent: str | None = None,
    key: Path | None = None,
    confirm: Confirm | None = None,
) -> Result:
    """Apply a pending proposal. With `key` the approval is signed, also if it was given earlier."""
    store = workspace.store
    config = store.config()
    head = store.load()
    applied = signatures.find_applied(store, head, proposal_id) if key else None
    proposal = applied or find_pending(store, head, proposal_id)
    forbidden = list(agents_settle_only_their_part(config.policy, agent, proposal.draft))
    if forbidden:
        return Result(status="rejected", version=head.version, findings=forbidden)

    # A person and a key may both take their time, so they come before the lock.
    if confirm and not confirm(applied or _review_one(workspace, proposal.id)):
        return _unconfirmed(head.version, proposal.id)
    if key is None:
        return _apply(workspace, proposal.id, approval)
    if applied or proposal.approval:
        return signatures.countersign(workspace, head, proposal, key)
    changes = _review_one(workspace, proposal.id).verdict.draft.changes
    signature, warnings = signatures.sign_changes(config.policy, head, proposal.id, changes, key)
    result = _apply(workspace, proposal.id, approval.model_copy(update={"signature": signature}))
    return result.with_findings(warnings)


def reject(
    workspace: Workspace,
    proposal_id: str,
    reason: str | None = None,
    *,
    agent: str | None = None,
    keep_rest: bool = False,
) -> Result:
    """Refuse a pending proposal. The journal keeps the refusal and what was refused, and the version stays.

    With `keep_rest` only its protected part is refused. The rest goes first, so that a crash cannot lose it.
    """
    store = workspace.store
    config = store.config()
    if reason:
        reason = without_credentials(without_surrogates(reason), config.policy)
    commands = prepare_commands(workspace, config, store.load())
    with store.locked():
        head = store.load()
        proposal = find_pending(store, head, proposal_id)
        forbidden = list(agents_settle_only_their_part(config.policy, agent, proposal.draft))
        if forbidden:
            return Result(status="rejected", version=head.version, findings=forbidden)
        refused = proposal.draft
        kept = Result(status="unchanged", version=head.version)
        if keep_rest:
            refused, rest = _split(config, head, proposal)
            if rest.draft.changes or rest.draft.confirmations:
                kept = commit(workspace, rest, commands)
            if kept.status == "rejected":
                return kept.model_copy(update={"repair_prompt": None, "pending_id": proposal.id})
        refusal = Refusal(by=workspace.author, reason=reason, refused=refused.stored())
        head, warnings = commit_refusal(
            workspace, refusal_fields(proposal, refusal, workspace.now()), commands
        )
        store.drop_pending(proposal.id)
    message = f"{proposal.id} is refused, and the journal says so."
    if workspace.defers(config):
        message = f"{proposal.id} is refused, and the journal will say so once this branch is merged."
    if keep_rest:
        message = f"This part of {message.removesuffix('.')}: {'; '.join(map(describe, refused.changes))}"
    findings = [Finding(code=Code.REFUSED, severity="info", message=message), *warnings]
    result = Result(status="unchanged", version=head.version, findings=findings, pending_id=proposal.id)
    announce_refusal(workspace, proposal.model_copy(update={"changes": refused.changes}), refusal, result)
    if kept.status == "unchanged":
        return result
    return kept.with_findings(findings)


def _split(config: Config, head: Head, proposal: Pending) -> tuple[Draft, Submission]:
    """The part to refuse, and the rest as a proposal of its own by the same author."""
    refused, rest = split_draft(Review(head.state, head.state, proposal.draft, config, Facts()))
    if proposal.deferred or not refused.changes:
        raise UsageError(
            f"{proposal.id} has no protected part that waits.",
            fix="Leave out --keep-rest to refuse all of it.",
        )
    rest = rest.model_copy(update={"notes": [f"What was kept of {proposal.id}."]})
    return refused, replace(
        Submission.of(proposal), draft=rest, id=new_id("p"), proposal=None, fingerprint=None
    )


def _apply(workspace: Workspace, proposal_id: str, approval: Approval) -> Result:
    """The proposal is gated again, at the head. If it no longer fits, it keeps waiting."""
    store = workspace.store
    config = store.config()
    commands = prepare_commands(workspace, config, store.load())
    with store.locked():
        # Someone else may have settled it meanwhile.
        proposal = find_pending(store, store.load(), proposal_id)
        result = commit(workspace, Submission.of(proposal, approval), commands)
        if result.status != "rejected":
            store.drop_pending(proposal.id)
    if result.status in ("applied", "deferred"):
        return result.with_findings(warn_if_unsigned(config.policy, proposal.id, approval))
    return result


def _review_one(workspace: Workspace, proposal_id: str) -> Waiting:
    for waiting in review(workspace):
        if waiting.proposal.id == proposal_id:
            return waiting
    raise UsageError(f"{proposal_id} was settled meanwhile.", code=Code.UNKNOWN_PROPOSAL)


def _unconfirmed(version: int, proposal_id: str) -> Result:
    finding = Finding(
        code=Code.APPROVAL_REQUIRED,
        severity="info",
        message="Nobody has confirmed.",
        fix="A person confirms at a terminal, or passes --yes.",
    )
    return Result(status="pending", version=version, findings=[finding], pending_id=proposal_id)
