"""A proposal's file that comes after the proposal was settled. It is never applied, whatever it holds.

Mostly it is a leftover: a branch was cut from another, which has since been squashed into the trunk.
"""

from contextlib import suppress

from pydantic import ValidationError

from scp.codes import Code
from scp.engine.branches.lineage import Step, steps_of
from scp.model import sections as s
from scp.model.change import Change
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.ids import mask_ids
from scp.model.proposed import Pending
from scp.model.stored import StoredState
from scp.store.history import Past
from scp.store.protocol import Head

NOTHING_LEFT = "Nothing of it was left to apply on the trunk."
"""The reason that is recorded for a proposal which changes nothing."""


def find_settlement(past: Past, head: Head, proposal_id: str) -> Step | None:
    """How the journal settled this ID. It reads all the way back, since a file's own `base` can be forged."""
    for entry in past.walk(head.entry.hash, mentioning=proposal_id):
        for step in steps_of(entry):
            if step.id == proposal_id:
                return step
        if entry.id == proposal_id:
            return Step({"id": entry.id}, entry.draft, {})
    return None


def find_disagreement(proposal: Pending, settled: Step, state: StoredState) -> Finding | None:
    """A conflict, if the file asks for anything but what the trunk has done."""
    refusal = settled.about.get("refusal")
    draft = settled.draft
    if refusal:
        with suppress(ValidationError):
            draft = Draft.model_validate(refusal.get("refused", {}))
    known = set(map(_content, draft.changes))
    weighty = [change for change in proposal.changes if change.kind == "added" or change.is_protected]

    if proposal.refusal and not refusal:
        problem = "is refused here, and the trunk has approved or applied it"
        fix = "Delete this file. `scp revert` undoes a version."
    elif proposal.approval and refusal and refusal.get("reason") != NOTHING_LEFT:
        problem = f"is approved here, and {refusal.get('by')} has refused it on the trunk"
        fix = "Delete this file, and propose the change again if it should stand."
    elif any(_content(change) not in known and not _is_made(change, state) for change in weighty):
        problem = "was settled on the trunk with other changes than this file has"
        fix = "Delete this file, and propose what is new in it."
    else:
        return None
    return Finding(code=Code.CONFLICT, message=f"{proposal.id} {problem}. The trunk's word stands.", fix=fix)


def _content(change: Change) -> tuple[str, str]:
    return change.section, mask_ids(change.after or [change.before])


def _is_made(change: Change, state: StoredState) -> bool:
    """A change that the trunk had already is left out of the entry."""
    if not s.is_list(change.section):
        return change.section == s.OBJECTIVE and change.after == state["objective"]
    present = set(map(mask_ids, s.items(state, change.section)))
    return mask_ids(change.after) in present if change.after else mask_ids(change.before) not in present
