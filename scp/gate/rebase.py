"""Replaying a draft, item by item, on a version that others have changed since it was written.

1. A new item whose ID is taken at the head gets another (`new_ids.py`), in every mention (`renumber.py`).
2. Each change is fitted to its item as the head has it (`fit.py`). One that cannot be is a conflict.
3. A change that the head has already is dropped, and its record or request with it.
4. If a side was chosen to win conflicts, records and requests follow what it won (`settle.py`).

The result is gated like any draft.
"""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from scp.gate.diff import diff
from scp.gate.fit import HeadIndex, as_addition, conflict_finding, fit_changes
from scp.gate.new_ids import NewIds
from scp.gate.renumber import find_rewrites, renumber, translate
from scp.gate.settle import Side, settle, settled_finding
from scp.model import sections as s
from scp.model.change import Change
from scp.model.decision import Record
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.replay import apply
from scp.model.stored import NumberedItem, Retired, StoredState


class Rebased(NamedTuple):
    draft: Draft
    """Without the changes that conflict or that the head already has."""
    renamed: dict[str, str]
    conflicts: list[Finding]
    rewrites: list[Finding] = []
    """A notice for each piece of prose that was renumbered."""


def rebase(
    draft: Draft,
    head: StoredState,
    retired: Retired,
    former: Callable[[str], NumberedItem | None],
    *,
    recorded: Callable[[str], Record | None] = lambda _: None,
    known: Mapping[str, str] | None = None,
    declared: Collection[str] | None = None,
    reserved: Collection[str] = (),
    keep: Side | None = None,
) -> Rebased:
    """The draft as it fits `head`.

    `former` gives the item that a retired ID last named, and `recorded` a decision's record at the head.
    `declared` are the IDs that the author chose, and so may have used in prose.
    A draft from another branch brings the rest: `known` says what the items that it builds on are called at
    the head, `reserved` IDs are not handed out, and `keep` names the side that wins a conflict.
    """
    index = HeadIndex(head)
    new_ids = NewIds(draft, index, retired, former, recorded, known or {}, reserved)
    renamed = new_ids.give_to_added()
    written = draft
    draft = renumber(draft, renamed, declared)
    draft = translate(draft, new_ids.changed_at_head, index.holds)
    rewrites = [] if draft is written else list(find_rewrites(written, draft))

    lost = []
    if keep == "branch":
        # The branch's edit of an item that the head has removed wins by adding the item again.
        lost = [change for change in draft.changes if index.has_lost(change)]
        restored = new_ids.give_to_restored([as_addition(change) for change in lost])
        changes = [as_addition(change) if change in lost else change for change in draft.changes]
        draft = renumber(draft.model_copy(update={"changes": changes}), restored)
        renamed |= restored

    fitted, clashes = fit_changes(draft.changes, index, keep)
    conflicts = [conflict_finding(change, index) for change in [*lost, *clashes]]
    kept = _keep_only(draft, diff(head, apply(head, fitted)))

    if keep and conflicts:
        kept = settle(kept, draft, clashes, head, keep)
        conflicts = [settled_finding(conflict, keep) for conflict in conflicts]
    elif any(change.section == s.DECISIONS for change in clashes):
        # The conflict says it all; the record's claim to supersede would be reported a second time.
        kept = settle(kept, draft, clashes, head, "trunk")
    return Rebased(kept, renamed, conflicts, rewrites)


def _keep_only(draft: Draft, changes: list[Change]) -> Draft:
    """The draft with these changes. A record or request whose change is no longer needed goes with it."""
    asked = {change.id for change in draft.changes if change.id}
    dropped = asked - {change.id for change in changes}
    return Draft(
        changes=changes,
        records=[record for record in draft.records if record.id not in dropped],
        requests=[request for request in draft.requests if request.invariant_id not in dropped],
        confirmations=[one for one in draft.confirmations if one.id not in dropped],
        notes=draft.notes,
    )
