"""Applying recorded changes. It needs no policy and no parser, so old journals always replay."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from scp.model.canonical import JsonObject, same
from scp.model.sections import EXTENSIONS, OBJECTIVE, items, key_of, with_items
from scp.model.stored import StoredState

if TYPE_CHECKING:
    from scp.model.change import Change


class MisfitError(ValueError):
    """A change describes an item otherwise than the state holds it."""

    def __init__(self, change: Change) -> None:
        super().__init__(f"the change to {change.path} does not fit the version before it")


def apply(state: StoredState, changes: Iterable[Change], *, reuse_lists: bool = False) -> StoredState:
    """The state after the changes. `reuse_lists` spares a long replay its copies, and spoils `state`."""
    touching: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        for section in {change.section, change.origin or change.section}:
            touching[section].append(change)
    for section, own in touching.items():
        if section == OBJECTIVE:
            _expect(state["objective"] == own[0].before and len(own) == 1, own[0])
            state = {**state, "objective": own[0].after}
        elif section == EXTENSIONS:
            state = {**state, "extensions": _apply_to_mapping(state["extensions"], own)}
        else:
            current = items(state, section)
            if not reuse_lists:
                current = list(current)
            state = with_items(state, section, _apply_to_list(current, section, own))
    return state


def undo(state: StoredState, changes: Sequence[Change]) -> StoredState:
    return apply(state, [change.inverse() for change in changes])


def _apply_to_mapping(mapping: JsonObject, changes: list[Change]) -> JsonObject:
    result = dict(mapping)
    for change in changes:
        _expect((change.key in result) == (change.kind != "added"), change)
        _expect(same(result.pop(change.key, None), change.before), change)
        if change.kind != "removed":
            result[change.key] = change.after
    return dict(sorted(result.items()))


def _apply_to_list(current: list[Any], section: str, changes: list[Change]) -> list[Any]:
    leaving, arriving, edits = set(), [], []
    for change in changes:
        if change.kind != "added" and (change.origin or change.section) == section:
            place = _place_of(current, change)
            if change.kind == "edited":
                edits.append((place, change.after))
            else:
                leaving.add(place)
        if change.kind in ("added", "moved") and change.section == section:
            arriving.append((-1 if change.at is None else change.at, change.after))
    for place, item in edits:
        current[place] = item
    for place in sorted(leaving, reverse=True):
        del current[place]
    for place, item in sorted(arriving, key=lambda pair: (pair[0] < 0, pair[0])):
        current.insert(len(current) if place < 0 else min(place, len(current)), item)
    return current


def _place_of(current: list[Any], change: Change) -> int:
    hint = change.was_at
    if hint is not None and -len(current) <= hint < len(current) and current[hint] == change.before:
        return hint % len(current)
    for place, item in enumerate(current):
        if key_of(item) == change.key:
            _expect(item == change.before, change)
            return place
    raise MisfitError(change)


def _expect(holds: bool, change: Change) -> None:
    if not holds:
        raise MisfitError(change)
