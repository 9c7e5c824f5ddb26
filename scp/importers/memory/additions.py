"""Adding the items of memory files to a state: only what is new, and within the pack's budget."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from scp.importers.memory.items import MemoryItem, Skipped
from scp.importers.memory.room import Room, in_folder_words
from scp.model import sections as s
from scp.model.ids import IdPool
from scp.model.redactor import MARKER, could_hide
from scp.model.state import ITEM_MODELS
from scp.model.stored import Item, Retired, StoredAction, StoredArtifact, StoredState
from scp.repo.instruction_files import stamp_of
from scp.text.display import clip, one_line


@dataclass
class Added:
    state: StoredState
    items: list[MemoryItem] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def text_key(item: Item) -> str:
    """What two items share if they say the same, whatever their case and spacing, and shown or stored."""
    return one_line(s.text_of(item)).casefold().rstrip(".。")


def scoped_key(item: Item, paths: Sequence[str] = ()) -> str:
    """As `text_key`, but a rule for other files is another rule."""
    return text_key(in_folder_words(s.text_of(item), paths or s.paths_of(item)))


def add_items(
    items: Sequence[MemoryItem], state: StoredState, retired: Retired, seen: Collection[str], room: Room
) -> Added:
    """Add the items that are new. `seen` has what earlier imports brought, so that what was since removed stays so."""
    present = {
        scoped_key(item): item for section in s.list_sections(state) for item in s.items(state, section)
    }
    known = {*seen, *present, text_key(state["objective"])}
    added = Added(state)
    fresh = []
    # A redacted item that the files have as it is stands for no other.
    redacted = {key for key in known if MARKER in key} - {
        scoped_key(item.value, item.paths) for item in items
    }
    for item in _one_source_for_scope(items, added.skipped):
        key = scoped_key(item.value, item.paths)
        if item.section == s.ARTIFACTS and key in present:
            added.state = _follow_artifact(added.state, cast(StoredArtifact, item.value))
        elif key not in known and any(could_hide(other, key) for other in redacted):
            added.skipped.append(Skipped(item.source, "it reads like an item that was redacted", item.line))
        elif key not in known and text_key(item.value) not in known:
            known.add(key)
            fresh.append(item)
        elif item.section == s.DONE and key in present:
            added.state = _finish(added.state, present[key])
    if state["objective"]:
        added.skipped += [
            _skip(one, "the project has an objective") for one in fresh if one.section == s.OBJECTIVE
        ]
        fresh = [item for item in fresh if item.section != s.OBJECTIVE]
    for item, placed in zip(fresh, room.place(fresh), strict=True):
        if placed:
            added.items.append(placed)
        else:
            added.skipped.append(_skip(item, "no room in the pack's budget"))
    ids = IdPool(state, retired)
    new = [(item, _with_new_id(item, ids)) for item in added.items]
    old = [(item, present[text_key(item.value)]) for item in items if text_key(item.value) in present]
    added.state = _append(added.state, new, _map_ids([*old, *new]))
    return added


def _with_new_id(item: MemoryItem, ids: IdPool) -> Item:
    letter = s.ID_PREFIX.get(item.section)
    return _with_id(item.value, ids.take(letter)) if letter else item.value


def _with_id(value: Item, name: str) -> Item:
    assert not isinstance(value, str)
    return cast(Item, {**value, "id": name})


def _map_ids(pairs: Sequence[tuple[MemoryItem, Item]]) -> dict[tuple[str, str], str]:
    """For each file and ID in it, the ID that the item has in the state."""
    names = {}
    for item, stored in pairs:
        in_file = s.id_of(item.value)
        in_state = s.id_of(stored)
        if in_file and in_state:
            names[item.source, in_file] = in_state
    return names


def _append(
    state: StoredState, new: Sequence[tuple[MemoryItem, Item]], names: Mapping[tuple[str, str], str]
) -> StoredState:
    lists: dict[str, list[object]] = defaultdict(list)
    for item, value in new:
        if item.section == s.OBJECTIVE:
            state = {**state, "objective": s.text_of(value)}
            continue
        if item.section in s.ACTIONS:
            action = cast(StoredAction, value)
            keys = [(item.source, name) for name in action.get("depends_on", ())]
            action["depends_on"] = [names[key] for key in keys if key in names]
        model = ITEM_MODELS.get(item.section)
        lists[item.section].append(model.model_validate(value).stored() if model else value)
    for section, values in lists.items():
        state = s.with_items(state, section, [*s.items(state, section), *values])
    return state


def _one_source_for_scope(items: Sequence[MemoryItem], skipped: list[Skipped]) -> list[MemoryItem]:
    """A second file's scope is the first one's in other words, and there is one objective."""
    first: dict[str, MemoryItem] = {}
    kept = []
    for item in items:
        earliest = first.setdefault(item.section, item)
        is_again = item is not earliest if item.section == s.OBJECTIVE else item.source != earliest.source
        if is_again and item.section in (s.OBJECTIVE, s.SCOPE_IN, s.SCOPE_OUT):
            skipped.append(_skip(item, f"{item.section} is taken from {earliest.source.rpartition('/')[2]}"))
        else:
            kept.append(item)
    return kept


def _finish(state: StoredState, item: Item) -> StoredState:
    """Follow a box that was ticked since the last import. Work that must pass a check is left to `scp done`."""
    for section in (s.NEXT, s.DOING, s.BLOCKED):
        actions = s.actions(state, section)
        if any(action == item and "check" not in action for action in actions):
            state = s.with_items(state, section, [action for action in actions if action != item])
            return s.with_items(state, s.DONE, [*s.items(state, s.DONE), item])
    return state


def _follow_artifact(state: StoredState, new: StoredArtifact) -> StoredState:
    """Note that a registered instruction file has been imported as it is now."""
    stamp = stamp_of(new)
    artifacts = []
    for artifact in state["artifacts"]:
        if stamp and artifact["path"] == new["path"] and stamp_of(artifact) != stamp:
            own_topics = [topic for topic in artifact.get("topics", []) if topic != stamp_of(artifact)]
            artifact = {**artifact, "topics": [*own_topics, stamp]}
        artifacts.append(artifact)
    return s.with_items(state, s.ARTIFACTS, artifacts)


def _skip(item: MemoryItem, why: str) -> Skipped:
    return Skipped(item.source, f'{why}: "{clip(s.text_of(item.value), 70)}"', item.line)
