"""Replaying a draft, item by item, on a version that others have changed since it was written."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scp.gate.diff import diff
from scp.gate.renumber import renumbered
from scp.model import sections as s
from scp.model.canonical import Doc, canonical, same
from scp.model.change import Change
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.ids import IdPool, Retired, is_retired
from scp.model.replay import apply
from scp.render.describe import place_name
from scp.render.lines import item_line

_ABSENT: Any = object()


class _ClashError(Exception):
    """Both sides changed one value, differently."""


@dataclass(frozen=True)
class Rebased:
    draft: Draft
    """Without the changes that conflict or that the head already has."""
    renamed: dict[str, str]
    conflicts: list[Finding]


def rebase(draft: Draft, head: Doc, retired: Retired, former: Callable[[str], Doc | None]) -> Rebased:
    """`former` gives the item that a retired ID last named."""
    index = _Index(head)
    renamed = _renames(draft, head, retired, former, index)
    draft = renumbered(draft, renamed)
    fitted, conflicts = [], []
    for change in draft.changes:
        section, current = index.locate(change)
        try:
            fitted += _fitted(change, section, current, index)
        except _ClashError:
            conflicts.append(_conflict(change, section, current))
    changes = diff(head, apply(head, fitted))
    touched = {change.id for change in changes}
    # A record or request whose change is no longer needed goes with it.
    settled = {change.id for change in draft.changes} - touched
    kept = Draft(
        changes=changes,
        records=[record for record in draft.records if record.id not in settled],
        requests=[request for request in draft.requests if request.invariant_id not in settled - {None}],
        notes=draft.notes,
    )
    return Rebased(kept, renamed, conflicts)


class _Index:
    def __init__(self, head: Doc) -> None:
        self._head = head
        self._lists: dict[str, Doc] = {}

    def keyed(self, section: str) -> Doc:
        if section not in self._lists:
            self._lists[section] = {s.key_of(item): item for item in s.items(self._head, section)}
        return self._lists[section]

    def locate(self, change: Change) -> tuple[str, Any]:
        """Where the change's item is at the head, and what it is there."""
        if change.section == s.OBJECTIVE:
            return change.section, self._head["objective"]
        if change.section == s.EXTENSIONS:
            return change.section, self._head["extensions"].get(change.key, _ABSENT)
        home = change.origin or change.section
        may_have_moved = home in s.ACTIONS and (change.id or change.kind == "moved")
        for section in (home, *(s.ACTIONS if may_have_moved else ())):
            if change.key in self.keyed(section):
                return section, self.keyed(section)[change.key]
        return home, _ABSENT


def _renames(
    draft: Draft, head: Doc, retired: Retired, former: Callable[[str], Doc | None], index: _Index
) -> dict[str, str]:
    added = [change for change in draft.changes if change.kind == "added" and change.id]
    ids = IdPool(head, retired)
    for change in added:
        ids.reserve(change.id)
    renamed = {}
    for change in added:
        section, holder = index.locate(change)
        if holder is not _ABSENT:
            is_taken = section != change.section or not same(holder, change.after)
        else:
            last = former(change.key) if is_retired(retired, change.key) else change.after
            is_taken = last is None or s.text_of(last) != s.text_of(change.after)
        if is_taken:
            renamed[change.key] = ids.take(change.key[0])
    return renamed


def _fitted(change: Change, section: str, current: Any, index: _Index) -> list[Change]:
    """The change as it applies to the item that the head has: none if there is nothing left to do."""
    before = _ABSENT if change.kind == "added" else change.before
    after = _ABSENT if change.kind == "removed" else change.after
    home = change.origin or change.section
    if s.is_list(section) and isinstance(after, str) and after != before and after in index.keyed(section):
        after = _ABSENT  # The new text is there already, so at most the old one has to go.
    if current is _ABSENT and change.only_reorders:
        return []
    leaves = change.section != home
    if section != home and (after is _ABSENT or (leaves and section != change.section)):
        raise _ClashError
    merged = _merged(before, after, current, by_field=section != s.INVARIANTS)
    if current is _ABSENT:
        return [] if merged is _ABSENT else [change.model_copy(update={"after": merged})]
    facts = {"key": change.key, "before": current, "was_at": change.was_at}
    if merged is _ABSENT:
        return [Change(kind="removed", section=section, **facts)]
    if change.kind == "moved" and section == home:
        return [
            Change(kind="moved", section=change.section, origin=section, after=merged, at=change.at, **facts)
        ]
    return [Change(kind="edited", section=section, after=merged, **facts)]


def _merged(base: Any, ours: Any, theirs: Any, *, by_field: bool) -> Any:
    if _equal(theirs, base) or _equal(theirs, ours):
        return ours
    if _equal(ours, base):
        return theirs
    if not (by_field and isinstance(ours, dict) and isinstance(theirs, dict)):
        raise _ClashError
    base = base if isinstance(base, dict) else {}
    fields = {}
    for key in {**theirs, **ours}:
        sides = [side.get(key, _ABSENT) for side in (base, ours, theirs)]
        if key in ("evidence", "verified") and all(isinstance(side, list) for side in sides[1:]):
            # Two pieces of evidence for the same work do not contradict each other.
            fields[key] = list(dict.fromkeys([*theirs[key], *ours[key]]))
        elif (value := _merged(*sides, by_field=True)) is not _ABSENT:
            fields[key] = value
    return fields


def _equal(left: Any, right: Any) -> bool:
    return left is right if left is _ABSENT or right is _ABSENT else same(left, right)


def _conflict(change: Change, section: str, current: Any) -> Finding:
    def side(where: str, item: Any) -> str:
        if item is _ABSENT:
            return "(removed or reworded)"
        if where == s.EXTENSIONS:
            return canonical(item)
        if where not in s.ACTIONS:
            return item_line(where, item)
        return f"{item_line(s.NEXT, item)} [{place_name(where)}]"

    return Finding(
        code="conflict",
        path=change.path,
        message=f"{change.id or 'This item'} was changed by someone else (-) and by this proposal (+).",
        before=side(section, current),
        after="(removed)" if change.kind == "removed" else side(change.section, change.after),
        fix="Start a new session to see the current text, then propose what should stand.",
    )
