"""Questions about the past, answered from any store's journal."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, Protocol, TypeGuard, cast

from scp.codes import Code
from scp.errors import DamagedError, UsageError
from scp.model import sections as s
from scp.model.canonical import JsonObject, state_hash
from scp.model.entry import Entry
from scp.model.replay import MisfitError, apply, undo
from scp.model.stored import NumberedItem, StoredDecision, StoredRecord, StoredState
from scp.store.protocol import Head

if TYPE_CHECKING:
    from scp.model.decision import Record
    from scp.model.proposed import Pending

RESTORE = "Restore it from git (git checkout HEAD -- .scp/journal.jsonl) or from a backup."
_RECENT_VERSIONS = 200
_FEW_DECISIONS = 20


class Past(Protocol):
    """The part of a store that reads entries. A journal that is being merged in memory has it too."""

    def walk(
        self, start: str, *, mentioning: str | None = None, stop: str | None = None, limit: int | None = None
    ) -> Iterator[Entry]: ...


class WholePast(Past, Protocol):
    """A journal that can also be read from its first entry on."""

    def chain(self, end: str) -> Iterator[Entry]: ...


def is_state_of(document: JsonObject, entry: Entry) -> TypeGuard[StoredState]:
    """Whether a document is exactly the state that this entry records."""
    return document.get("head") == entry.hash and state_hash(document) == entry.state_hash


def is_recorded(store: Past, head: Head, entry: Entry, hash_of_state: str) -> bool:
    """Whether a state is the one that this entry records, or recorded before a redaction."""
    if hash_of_state == entry.state_hash or entry.digest is None:
        return hash_of_state == entry.state_hash
    later = store.walk(head.entry.hash, mentioning=hash_of_state)
    return any(other.redaction and hash_of_state in other.redaction.states for other in later)


def stamp(state: StoredState, entry: Entry) -> StoredState:
    """Set the keys that the engine owns to this entry's values, and put them first."""
    # A refusal changes only the head, and the first state comes with its own date.
    keeps_date = entry.refusal is not None or entry.state is not None
    engine_keys = {
        "format": entry.format,
        "version": entry.version,
        "head": entry.hash,
        "updated": state["updated"] if keeps_date else entry.date,
    }
    rest = {key: value for key, value in state.items() if key not in engine_keys}
    return cast(StoredState, engine_keys | rest)


def replay(
    entries: Iterable[Entry],
    start: StoredState | None = None,
    hash_of: Callable[[StoredState], str] = state_hash,
) -> StoredState:
    """Build the state after these entries. They begin with the journal's first, or follow the state `start`."""
    state = s.empty_state() if start is None else start
    entry = None
    for entry in entries:
        try:
            if entry.state is not None or state is start:
                state = copy_lists(state if entry.state is None else entry.state)
            state = apply(state, entry.changes, reuse_lists=True)
            state = stamp(state, entry)
        except MisfitError as error:
            raise _broken(entry, str(error)) from None
        except (KeyError, TypeError, AttributeError):
            raise _broken(entry, "it is malformed") from None
    if entry is not None and hash_of(state) != entry.state_hash:
        raise _broken(entry, "its changes do not give the state that it records")
    return state


def copy_lists(state: StoredState) -> StoredState:
    """Give a state lists of its own, which a replay may then change in place."""
    for section in s.list_sections(state):
        state = s.with_items(state, section, list(s.items(state, section)))
    return state


def head_at(store: Past, head: Head, target: str | int, *, not_before: int = 0) -> Head | None:
    """Find an earlier head, by hash or version. It undoes changes, so a recent one costs little at any size."""
    passed: list[Entry] = []
    entries = store.walk(head.entry.hash)
    for entry in entries:
        if target in (entry.hash, entry.version):
            break
        if entry.version < not_before:
            return None
        passed.append(entry)
    else:
        return None
    if not passed:
        return Head(entry, head.state)
    state = head.state
    for later in passed:
        try:
            state = undo(state, later.changes)
        except MisfitError as error:
            raise _broken(later, str(error)) from None
    state = {**state, "updated": _updated_at(entry, entries)}
    return Head(entry, stamp(state, entry))


def _updated_at(entry: Entry, earlier: Iterator[Entry]) -> str:
    """The state's date at this entry. A refusal leaves it as it was."""
    while entry.refusal is not None:
        entry = next(earlier)
    if entry.state is not None:
        return entry.state["updated"]
    return entry.date


def version(store: WholePast, head: Head, number: int, *, later: Head | None = None) -> Head:
    """Find the version that a user named, or say that there is none. `later` is one that is at hand already."""
    found = _find_version(store, later or head, number)
    if found is None:
        message = f"There is no version {number}; the project is at v{head.version}."
        raise UsageError(message, fix="`scp log` lists the versions.", code=Code.UNKNOWN_VERSION)
    return found


def _find_version(store: WholePast, head: Head, number: int) -> Head | None:
    """It starts from the nearer end of history."""
    if number < head.version - _RECENT_VERSIONS:
        entries = store.chain(head.entry.hash)
        first = next(entries)
        if first.version <= number < (first.version + head.version) / 2:
            earlier = [first, *takewhile(lambda entry: entry.version <= number, entries)]
            return Head(earlier[-1], replay(earlier))
    return head_at(store, head, number) if number <= head.version else None


def former(store: Past, start: str, item_id: str) -> NumberedItem | None:
    """Find the item that an ID named when it left the state, at or before the entry `start`."""
    for entry in store.walk(start, mentioning=f'"{item_id}"'):
        for change in entry.changes:
            if change.kind == "removed" and change.id == item_id:
                item: NumberedItem = change.before
                return item
    return None


def records_of(store: Past, head: Head, decisions: Collection[StoredDecision]) -> dict[str, Record]:
    """Find the full record of each of these decisions from the state."""
    from scp.model.decision import Record

    stored = find_stored_records(store, head, decisions)
    found = {name: Record.model_validate(record) for name, record in stored.items()}
    return {item["id"]: found.get(item["id"]) or Record.from_brief(item) for item in decisions}


def find_stored_records(
    store: Past, head: Head, decisions: Collection[StoredDecision]
) -> dict[str, StoredRecord]:
    """The records that the journal has of these decisions. One that came with the first state may have none."""
    if not decisions:
        return {}
    wanted = {decision["id"]: decision for decision in decisions}
    found: dict[str, StoredRecord] = {}

    def search(entries: Iterable[Entry], names: set[str]) -> None:
        for entry in entries:
            # The newest record of each wins.
            for record in reversed(entry.stored_draft.get("records", [])):
                if record["id"] in names:
                    found.setdefault(record["id"], record)
            if found.keys() >= names:
                return

    tip = head.entry.hash
    if len(wanted) <= _FEW_DECISIONS:
        # Searching the lines for each ID costs less than parsing all that were written since the oldest.
        for name in wanted:
            search(store.walk(tip, mentioning=f'"{name}"'), {name})
    else:
        are_imported = all("source" in decision for decision in decisions)
        search(store.walk(tip, mentioning='"source"' if are_imported else None), set(wanted))
    return found


def is_settled(store: Past, head: Head, proposal: Pending) -> bool:
    """Whether the journal has applied or refused it, here or on a branch that was merged."""
    for entry in store.walk(head.entry.hash, mentioning=proposal.id, stop=proposal.base):
        merged_ids = [part.get("id") for part in entry.merged]
        if proposal.id == entry.id or proposal.id in merged_ids:
            return True
    return False


def is_absorbed(store: Past, head: Head, savepoint_id: str, addressee: str | None) -> bool:
    """Whether the journal has a handoff's addressee absorbing it. An approval may have delayed that for long."""
    return any(
        entry.via == "absorb" and not entry.refusal and (entry.agent or "").lower() == addressee
        for entry in store.walk(head.entry.hash, mentioning=savepoint_id)
    )


def _broken(entry: Entry, problem: str) -> DamagedError:
    return DamagedError(f"The journal's entry for v{entry.version} is damaged: {problem}.", fix=RESTORE)
