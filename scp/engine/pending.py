"""Keeping a proposal for a person, and finding it again."""

from collections.abc import Sequence

from scp.codes import Code
from scp.engine import results
from scp.engine.branches.lineage import Step, origins, used_by
from scp.engine.entries import proposed_fields
from scp.engine.submission import Submission
from scp.engine.verdict import Verdict
from scp.engine.workspace import Workspace
from scp.errors import UsageError
from scp.file_names import PENDING_FOLDER
from scp.model.finding import Finding
from scp.model.proposed import Pending
from scp.model.result import Result
from scp.model.stored import EntryFields
from scp.store.protocol import Head, Store


def hold(
    workspace: Workspace, head: Head, submission: Submission, verdict: Verdict, after: Sequence[Step] = ()
) -> Result:
    """Keep the proposal until a person settles it. `after` are the deferred proposals that it was judged on."""
    pending_id = _find_same(workspace.store, head, submission)
    if pending_id is None and not submission.route.dry_run:
        fields = proposed_fields(workspace, submission, verdict.draft, verdict.renamed)
        workspace.store.save_pending(make_pending(fields, head, after))
        pending_id = submission.id
    findings = list(verdict.findings)
    if pending_id:
        findings += _say_who_approves(workspace, head, pending_id)
    return results.acceptance("pending", head.version, verdict, findings, pending_id)


def _say_who_approves(workspace: Workspace, head: Head, pending_id: str) -> list[Finding]:
    """There is nothing to say where a plain `scp approve` will do."""
    policy = workspace.config().policy
    reviewers = policy.reviewers_in(head.state["format"])
    if policy.signers:
        message = "The policy asks for a signed approval."
        fix = f"A signer runs `scp approve {pending_id} --sign KEY`."
    elif reviewers and workspace.is_in_files:
        message = f"Commit its file: a review of the pull request by {' or '.join(reviewers)} approves it."
        fix = f"Run `git add {PENDING_FOLDER}`, and commit. CI does not count `scp approve`."
    else:
        return []
    fix += f" `scp reject {pending_id}` drops it."
    return [Finding(code=Code.AWAITING_APPROVAL, severity="info", message=message, fix=fix)]


def make_pending(
    fields: EntryFields, base: Head, after: Sequence[Step], *, deferred: bool = False
) -> Pending:
    upgrades = [step.upgrade for step in after if step.upgrade]
    place = {
        "format": max(base.state["format"], fields.get("format", 1), *upgrades),
        "base": base.entry.hash,
        "base_version": base.version,
        "deferred": deferred,
    }
    proposal = Pending.model_validate({**fields, **place})
    follows = [step.id for step in after if step.id != proposal.id]
    borrowed = used_by(proposal.draft, origins(after))
    return proposal.model_copy(update={"follows": follows, "borrowed": borrowed})


def find_pending(store: Store, head: Head, proposal_id: str) -> Pending:
    """The start of an ID will do, if only one proposal has it."""
    waiting = store.pending(head)
    start = as_proposal_id(proposal_id)
    matches = [proposal for proposal in waiting if start != "p-" and proposal.id.startswith(start)]
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(proposal.id for proposal in (matches or waiting)[:10]) or "none"
    problem = "Several pending proposals start with" if matches else "No pending proposal has the ID"
    raise UsageError(f"{problem} {proposal_id[:40]}.", fix=f"Waiting: {listed}.", code=Code.UNKNOWN_PROPOSAL)


def as_proposal_id(typed: str) -> str:
    return "p-" + typed.strip().lower().removeprefix("p-")


def _find_same(store: Store, head: Head, submission: Submission) -> str | None:
    """Sending a proposal again gives the one that already waits."""
    for waiting in store.pending(head):
        is_resent = submission.fingerprint and waiting.fingerprint == submission.fingerprint
        if is_resent or waiting.id == submission.id:
            return waiting.id
    return None
