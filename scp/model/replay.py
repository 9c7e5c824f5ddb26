"""Applying recorded changes. It needs no policy and no parser, so old journals always replay."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from scp.model.canonical import Doc, same
from scp.model.change import Change
from scp.model.sections import EXTENSIONS, OBJECTIVE, items, key_of, with_items


class MisfitError(ValueError):
    """A change describes an item otherwise than the state holds it."""


def apply(state: Doc, changes: Iterable[Change], *, reuse_lists: bool = False) -> Doc:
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
            changed = _apply_to_list(current if reuse_lists else list(current), section, own)
            state = with_items(state, section, changed)
    return state


def undo(state: Doc, changes: Sequence[Change]) -> Doc:
    return apply(state, [change.inverse() for change in changes])


def _apply_to_mapping(mapping: Doc, changes: list[Change]) -> Doc:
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
    place = next((n for n, item in enumerate(current) if key_of(item) == change.key), None)
    _expect(place is not None and current[place] == change.before, change)
    return place or 0


def _expect(holds: bool, change: Change) -> None:
    if not holds:
        raise MisfitError(f"the change to {change.path} does not fit the version before it")
