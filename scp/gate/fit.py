"""Fitting each change of a draft to its item as the head has it: a three-way merge.

- What only one side changed, or both changed alike, applies.
- An item that both sides changed is merged field by field. An invariant or a correction never is.
- Evidence from both sides is pooled.
- An edit follows an action that the head has moved. Removing it, or moving it elsewhere, conflicts.
- Anything else conflicts, and is left out unless a side was chosen to win. A supersession is left out even then.
"""

from typing import Any, Final, cast

from scp.codes import Code
from scp.gate.settle import Side
from scp.model import sections as s
from scp.model.amendment import with_wording
from scp.model.canonical import JsonObject, canonical, same
from scp.model.change import Change
from scp.model.finding import Finding
from scp.model.stored import Item, StoredDecision, StoredState
from scp.render.describe import place_name
from scp.render.lines import item_line

ABSENT: Final = object()
"""Stands for an item or a field that is not there. None cannot, since an extension may be null."""
_POOLED_FIELDS = ("evidence", "verified")


class _ConflictError(Exception):
    """Both sides changed one value, differently."""


class HeadIndex:
    """The head's items by their keys. A list is indexed when it is first asked for."""

    def __init__(self, head: StoredState) -> None:
        self.head = head
        self._lists: dict[str, dict[str, Item]] = {}

    def by_key(self, section: str) -> dict[str, Item]:
        if section not in self._lists:
            self._lists[section] = {s.key_of(item): item for item in s.items(self.head, section)}
        return self._lists[section]

    def locate(self, change: Change) -> tuple[str, object]:
        """The section that the change's item is in at the head, and what it is there, or `ABSENT`."""
        if change.section == s.OBJECTIVE:
            return s.OBJECTIVE, self.head["objective"]
        if change.section == s.EXTENSIONS:
            return s.EXTENSIONS, self.head["extensions"].get(change.key, ABSENT)
        origin = change.origin or change.section
        sections = [origin]
        if origin in s.ACTIONS and (change.id or change.kind == "moved"):
            sections += s.ACTIONS
        for section in sections:
            if change.key in self.by_key(section):
                return section, self.by_key(section)[change.key]
        return origin, ABSENT

    def holds(self, change: Change) -> bool:
        """Whether the head has the item just as the change found it."""
        _, current = self.locate(change)
        return same(current, change.before)

    def has_outcome(self, change: Change) -> bool:
        """Whether the head has the item just as the change leaves it."""
        if change.kind == "removed":
            _, current = self.locate(change)
            return current is ABSENT
        _, current = self.locate(as_addition(change))
        return same(current, change.after)

    def has_lost(self, change: Change) -> bool:
        """Whether the change rewrites an item that the head no longer has."""
        if change.kind in ("added", "removed") or change.only_reorders or change.section == s.DECISIONS:
            return False
        if s.is_list(change.section) and s.key_of(change.after) in self.by_key(change.section):
            return False
        _, current = self.locate(change)
        return current is ABSENT


def as_addition(change: Change) -> Change:
    """A change that adds the item as this one leaves it."""
    key = s.key_of(change.after) if s.is_list(change.section) else change.key
    return Change(kind="added", section=change.section, key=key, after=change.after)


def fit_changes(
    changes: list[Change], index: HeadIndex, keep: Side | None
) -> tuple[list[Change], list[Change]]:
    """The changes as they apply to the head, and those of the given ones that conflict with it."""
    fitted = []
    clashes = []
    for change in changes:
        try:
            result = _fit_change(change, index, None)
        except _ConflictError:
            clashes.append(change)
            if keep == "branch" and change.amends:
                fitted += _overrule_amendment(change, index)
            if keep is None or change.section == s.DECISIONS:
                continue
            result = _fit_change(change, index, keep)
        if result is not None:
            fitted.append(result)
    return fitted, clashes


def _overrule_amendment(change: Change, index: HeadIndex) -> list[Change]:
    """The branch's wording stands whole, since that is what a person approved."""
    _, current = index.locate(change)
    if current is ABSENT:
        return []
    after = with_wording(cast(StoredDecision, current), change.after)
    return [Change(kind="edited", section=s.DECISIONS, key=change.key, before=current, after=after)]


def _fit_change(change: Change, index: HeadIndex, keep: Side | None) -> Change | None:
    """The change as it applies to the item that the head has. None if there is nothing left to do."""
    section, current = index.locate(change)
    if current is ABSENT and change.only_reorders:
        return None
    before = ABSENT if change.kind == "added" else change.before
    after = ABSENT if change.kind == "removed" else change.after
    if s.is_list(section) and isinstance(after, str) and after != before and after in index.by_key(section):
        after = ABSENT  # The new text is there already, so at most the old one has to go.

    origin = change.origin or change.section
    head_moved_it = section != origin
    goes_elsewhere = head_moved_it and (after is ABSENT or change.section not in (origin, section))
    if goes_elsewhere and keep is None:
        raise _ConflictError
    if goes_elsewhere and keep == "trunk":
        return None

    if after is ABSENT and _differs_only_in_verified(before, current):
        before = current
    is_approved_whole = section == s.INVARIANTS or (section == s.LESSONS and s.is_correction(current))
    merged = _merge(before, after, current, keep, by_field=not is_approved_whole)
    if section in s.ITEM_SHAPES:
        merged = _drop_stray_quote(merged, [after, current])
    if current is ABSENT and merged is ABSENT:
        return None
    if current is ABSENT:
        return change.model_copy(update={"after": merged})
    if merged is ABSENT:
        return Change(kind="removed", section=section, key=change.key, before=current, was_at=change.was_at)
    if change.kind == "moved" and (goes_elsewhere or not head_moved_it):
        return change.model_copy(update={"origin": section, "before": current, "after": merged})
    return Change(
        kind="edited", section=section, key=change.key, before=current, after=merged, was_at=change.was_at
    )


def _drop_stray_quote(merged: object, sides: list[object]) -> object:
    """A quote stays only as one side had it, and beside that side's text."""
    if not (isinstance(merged, dict) and "quoted" in merged):
        return merged
    pairs = [(s.text_of(side), side.get("quoted")) for side in sides if isinstance(side, dict)]
    if (s.text_of(merged), merged["quoted"]) in pairs:
        return merged
    return {field: value for field, value in merged.items() if field != "quoted"}


def _differs_only_in_verified(seen: object, current: object) -> bool:
    """The engine marks a hand edit's evidence when it records the edit. That is nobody else's change."""
    if not (isinstance(seen, dict) and isinstance(current, dict)):
        return False
    return same({**seen, "verified": None}, {**current, "verified": None})


def _merge(base: object, ours: object, theirs: object, keep: Side | None, *, by_field: bool) -> object:
    """One value, from what it was, what the draft makes of it, and what the head has."""
    if same(theirs, base) or same(theirs, ours):
        return ours
    if same(ours, base):
        return theirs
    if by_field and isinstance(ours, dict) and isinstance(theirs, dict):
        return _merge_fields(base if isinstance(base, dict) else {}, ours, theirs, keep)
    if keep is None:
        raise _ConflictError
    return ours if keep == "branch" else theirs


def _merge_fields(base: JsonObject, ours: JsonObject, theirs: JsonObject, keep: Side | None) -> JsonObject:
    merged = {}
    for field in {**theirs, **ours}:
        old = base.get(field, ABSENT)
        our = ours.get(field, ABSENT)
        their = theirs.get(field, ABSENT)
        if field in _POOLED_FIELDS and isinstance(our, list) and isinstance(their, list):
            value = _pool(old if isinstance(old, list) else [], our, their) or ABSENT
        else:
            value = _merge(old, our, their, keep, by_field=True)
        if value is not ABSENT:
            merged[field] = value
    return merged


def _pool(base: list[object], ours: list[object], theirs: list[object]) -> list[object]:
    """Two pieces of evidence for the same work do not contradict each other. What one side took out stays out."""
    pieces = theirs + [piece for piece in ours if piece not in theirs]
    taken_out = [piece for piece in base if piece not in ours or piece not in theirs]
    return [piece for piece in pieces if piece not in taken_out]


def conflict_finding(change: Change, index: HeadIndex) -> Finding:
    """Shows what the head has beside what the change asks for."""
    section, current = index.locate(change)
    verb = "amended" if change.amends else "changed"
    return Finding(
        code=Code.CONFLICT,
        path=change.path,
        message=f"{change.id or 'This item'} was {verb} by someone else (-) and by this proposal (+).",
        before="(removed or reworded)" if current is ABSENT else _show_item(section, current),
        after="(removed)" if change.kind == "removed" else _show_item(change.section, change.after),
        fix="Start a new session to see the current text, then propose what should stand.",
    )


def _show_item(section: str, item: Any) -> str:
    if section == s.EXTENSIONS:
        return canonical(item)
    if section in s.ACTIONS:
        # Always as a next action, so that both sides show the same fields.
        return f"{item_line(s.NEXT, item)} [{place_name(section)}]"
    if section == s.DECISIONS:
        decision: StoredDecision = item
        if "superseded_by" in decision:
            return f"{decision['id']} is superseded by {decision['superseded_by']}"
    return item_line(section, item)
