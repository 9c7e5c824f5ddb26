"""Whether the protected changes of an entry were approved and, where signers are named, signed.

A merge brings in other proposals, each with its own approval, under new IDs and netted against each other.
So each signature is verified against the changes that were signed, and those are then matched with what
really changed.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from scp.config.policy import Policy
from scp.model import sections as s
from scp.model.change import Change
from scp.model.entry import Entry
from scp.model.ids import mask_ids, masked_ids
from scp.model.proposed import Approval, Pending, Proposed
from scp.model.stored import Item, StoredState
from scp.render.changelog import approved_by
from scp.repo.signatures import Step, approvable, protected_steps, signature_file, signer, statement


@dataclass(frozen=True)
class Grant:
    """One proposal's approval, with the protected changes that it covers."""

    id: str
    approval: Approval | None
    steps: list[Step]
    has_signature: bool
    signer: str | None
    """Who signed, if the policy lists their key and the signature fits."""
    is_reviewed: bool = False
    """True if GitHub has confirmed the review that it names."""

    @property
    def note(self) -> str:
        if self.approval is None:
            return f"Signed by {self.signer}."
        if self.approval.how == "review" and not self.signer:
            return f"{approved_by(self.approval)}, {'verified' if self.is_reviewed else 'not verified'}."
        if self.signer:
            signed = f"signed by {self.signer}"
        elif self.has_signature:
            signed = "with a signature that was not verified"
        else:
            signed = "unsigned"
        return f"{approved_by(self.approval)}, {signed}."


def grants_of(
    proposal: Entry | Proposed, project: str, policy: Policy, read: Callable[[str], bytes | None]
) -> list[Grant]:
    """The approvals of a proposal and of those that it merges. `read` gives a file of the project."""
    grants = []
    for claim in approvable(proposal):
        signatures = _signatures_of(claim, read)
        message = statement(project, claim.id, claim.changes)
        who = _first_signer(message, signatures, policy.signers)
        if claim.approval or who:
            steps = list(protected_steps(claim.changes))
            grants.append(Grant(claim.id, claim.approval, steps, bool(signatures), who))
    return grants


def is_part_of(grant: Grant, proposal: Pending) -> bool:
    """Whether the proposal makes each of the grant's changes, whatever the IDs."""
    proposed = set(map(mask_ids, protected_steps(proposal.changes)))
    return all(mask_ids(step) in proposed for step in grant.steps)


def _signatures_of(proposal: Entry | Proposed, read: Callable[[str], bytes | None]) -> list[str]:
    signatures = []
    if proposal.approval and proposal.approval.signature:
        signatures.append(proposal.approval.signature)
    added_later = read(signature_file(proposal.id))
    if added_later:
        signatures.append(added_later.decode(errors="replace"))
    return signatures


def _first_signer(message: bytes, signatures: list[str], signers: Sequence[str]) -> str | None:
    if not signers:
        return None
    for signature in signatures:
        who = signer(message, signature, signers)
        if who:
            return who
    return None


def covering(
    change: Change, grants: list[Grant], after: StoredState, new_ids: Collection[str], policy: Policy
) -> list[Grant]:
    """The grants that approve this change. It is empty if any part of the change lacks one."""
    if not policy.signers:
        # An unsigned approval is only a claim, so there is nothing to gain by matching it exactly.
        near = [grant for grant in grants if _steps_in(grant, change.section)]
        exact = [grant for grant in near if _puts_in(grant, change, new_ids)]
        return exact or near
    return proving(change, [grant for grant in grants if grant.signer], after, new_ids, policy)


def proving(
    change: Change, signed: list[Grant], after: StoredState, new_ids: Collection[str], policy: Policy
) -> list[Grant]:
    """The same for grants that are proven, by a signature or a review. Each must match exactly."""
    whole = [grant for grant in signed if _is_applied_whole(grant, signed, after, new_ids)]
    may_add = change.section == s.HARD and "constraint" not in policy.approval
    # For each part of the change, the grants that sign it.
    parts = []
    if change.before is not None:
        parts.append([grant for grant in whole if _takes_out(grant, change, new_ids)])
    if change.after is not None and not may_add:
        parts.append([grant for grant in whole if _puts_in(grant, change, new_ids)])
    if not all(parts):
        return []
    by_id = {grant.id: grant for part in parts for grant in part}
    return list(by_id.values())


def _is_applied_whole(
    grant: Grant, signed: list[Grant], after: StoredState, new_ids: Collection[str]
) -> bool:
    """A signature for replacing a rule is none for only dropping it."""
    others = [other for other in signed if other is not grant]
    for step in grant.steps:
        if step.after is None:
            continue
        present = [after["objective"]] if step.section == s.OBJECTIVE else s.items(after, step.section)
        if any(_is_same(step.after, item, new_ids) for item in present):
            continue
        # It may be gone because another signed proposal took it out again.
        taken_out = [mask_ids(later.before) for other in others for later in _steps_in(other, step.section)]
        if mask_ids(step.after) not in taken_out:
            return False
    return True


def _steps_in(grant: Grant, section: str) -> list[Step]:
    return [step for step in grant.steps if step.section == section]


def _takes_out(grant: Grant, change: Change, new_ids: Collection[str]) -> bool:
    return any(_is_same(step.before, change.before, new_ids) for step in _steps_in(grant, change.section))


def _puts_in(grant: Grant, change: Change, new_ids: Collection[str]) -> bool:
    return any(_is_same(step.after, change.after, new_ids) for step in _steps_in(grant, change.section))


def _is_same(signed: Item | None, real: Item | None, new_ids: Collection[str]) -> bool:
    """Whether both are one item, but that an ID may have become one that this entry brings."""
    if real is None or mask_ids(signed) != mask_ids(real):
        return False
    return all(
        old == new or new in new_ids for old, new in zip(masked_ids(signed), masked_ids(real), strict=True)
    )
