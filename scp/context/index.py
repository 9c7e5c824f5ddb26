"""Keeping the index current. Only what has changed is indexed again."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from scp.config.basics import Basics
from scp.context.cache import ARTIFACT, DECISION, FILE, HANDOFF, INVARIANT, TABLES, Cache
from scp.context.citations import find_cited_records, find_mentions, names_of
from scp.context.history import update_history
from scp.context.in_memory import index_in_memory
from scp.context.marks import file_mark
from scp.context.passages import (
    Document,
    artifact_documents,
    decision_document,
    handoff_documents,
    item_document,
)
from scp.context.stale import update_stale
from scp.context.terms import searchable
from scp.context.trail import follow_journal
from scp.disk import local_folder
from scp.errors import StoreError
from scp.model import sections as s
from scp.model.canonical import digest
from scp.model.gist import gist_of, record_of_brief
from scp.model.stored import StoredRecord, StoredState
from scp.progress import track
from scp.repo.handoff_files import APPROVED, list_handoffs
from scp.repo.ignored import find_servable
from scp.repo.stale_items import Since
from scp.store import history
from scp.store.protocol import Head, Store

if TYPE_CHECKING:
    from scp.model.decision import Record

T = TypeVar("T")
Patience = Literal["nothing", "items", "all"]
"""Which long work a caller waits for. The invariants, and the items that declare paths, are always indexed."""

_FEW_ITEMS = 150
"""So many are indexed in a moment."""
_DECISION_KEYS = {s.DECISIONS: "id", s.INVARIANTS: "decision"}
_UNFINISHED = 0
"""The signature of an item that was indexed without its record."""


class Source(NamedTuple):
    """The project as a reader was served it."""

    store: Store
    head: Head
    state: StoredState
    basics: Basics
    records: Mapping[str, Record]
    """Those that the journal does not have yet."""
    find_references: Callable[[Collection[str]], Mapping[str, str]]
    """Gives the permanent references of decisions, by their IDs."""
    watch: Mapping[str, object] | None
    """What lets a hook tell later that nothing has changed. Its marks were taken before the project was read."""
    deferred: Mapping[str, Since]
    """The items that deferred proposals record or confirm."""


class _Owner(NamedTuple):
    """An item of the state, which has one passage or, if it is an artifact, many."""

    section: str
    item: Any
    signature: int


def index_path(store: Store) -> Path:
    """A database's local folder may serve several working trees, and each has its own files and history."""
    if store.root is None or store.local.is_relative_to(store.root):
        return store.local / FILE
    return store.local / f"{FILE}-{digest(str(store.root))[:12]}"


def with_index(source: Source, use: Callable[[Cache], T], *, waits_for: Patience = "all") -> T:
    """Call `use` on a current index. If that shows the index to be damaged, it is made anew."""
    if source.store.is_apart:
        with index_in_memory(source.store.local, source.head.entry.project) as database:
            cache = _prepare(database)
            _update(cache, source, waits_for)
            return use(cache)

    def attempt() -> T:
        cache = open_index(source, waits_for=waits_for)
        with closing(cache.database):
            return use(cache)

    try:
        return attempt()
    except sqlite3.DatabaseError:
        delete_index(index_path(source.store))
        return attempt()


def open_index(source: Source, *, waits_for: Patience = "all") -> Cache:
    """The index, brought up to date. On a read-only disk, or while another process holds it, it is made in memory."""
    path = index_path(source.store)
    for place in (path, path, ":memory:"):
        try:
            if place == path:
                local_folder(source.store.local)
            database = sqlite3.connect(
                place, timeout=0.2 if waits_for == "nothing" else 20, isolation_level=None
            )
            with ExitStack() as on_failure:
                on_failure.callback(database.close)
                cache = _prepare(database)
                _update(cache, source, waits_for)
                on_failure.pop_all()
            return cache
        except (sqlite3.Error, OSError) as error:
            problem = error
            if not getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                delete_index(path)
    raise StoreError(f"Search cannot work: {problem}.", fix="It needs a Python whose SQLite has FTS5.")


def delete_index(path: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{path}{ending}").unlink()


def _prepare(database: sqlite3.Connection) -> Cache:
    if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        # With a write-ahead log, a hook reads while another process indexes.
        database.executescript(f"PRAGMA journal_mode=WAL; BEGIN IMMEDIATE; {TABLES} COMMIT;")
    database.execute("PRAGMA synchronous=NORMAL")
    return Cache(database)


def _update(cache: Cache, source: Source, waits_for: Patience) -> None:
    if _is_ahead(cache, source):
        return
    root = source.store.root
    names = [item["path"] for item in source.state["artifacts"]]
    artifacts = {name: file_mark(root / name) for name in find_servable(root, names)} if root else {}
    is_recorded = source.state is source.head.state
    made_from = [
        source.head.entry.hash,
        None if is_recorded else digest(source.state),
        digest([record.stored() for record in source.records.values()]),
        artifacts,
        _mark_handoffs(source),
        _mark_secrets(source),
    ]
    is_moved = source.watch is not None and cache.note("watch") != source.watch
    if is_moved or cache.note("made_from") != made_from:
        with cache.database:
            cache.database.execute("BEGIN IMMEDIATE")
            if _is_ahead(cache, source):
                return
            if cache.note("made_from") != made_from:
                has_all = _update_items(cache, source, artifacts, waits_for == "nothing")
                cache.set_note("made_from", made_from if has_all else None)
            cache.set_note("artifacts", artifacts)
            cache.set_note("settings", source.basics.for_hooks)
            cache.set_note("watch", source.watch)
            cache.set_note("is_whole", False)
    if root and source.watch and not cache.note("is_whole"):
        _note_start(cache, source)
        has_history = update_history(cache, root, at_once=waits_for != "all")
        has_marks = update_stale(
            cache,
            root,
            source.store,
            source.head,
            source.state,
            source.deferred,
            at_once=waits_for == "nothing",
        )
        cache.set_note("is_whole", has_history and has_marks and cache.note("made_from") == made_from)


def _mark_handoffs(source: Source) -> dict[str, str]:
    """The mark of each absorbed handoff's file."""
    root = source.store.root
    if root is None:
        return {}
    return {
        name: file_mark(root / name) for name in list_handoffs(root, source.basics.handoffs_root, APPROVED)
    }


def _mark_secrets(source: Source) -> str:
    """It changes with what the policy has masked in a file's text."""
    return digest([source.basics.secret_patterns, source.basics.allowed_secrets])


def _note_start(cache: Cache, source: Source) -> None:
    """Note when the project began. Commits are read by that, so another project's are read again."""
    if cache.note("project") != source.head.entry.project:
        first = next(source.store.chain(source.head.entry.hash))
        with suppress(ValueError):
            cache.set_note("started", datetime.fromisoformat(first.time).timestamp())
        cache.set_note("commit", None)
        cache.set_note("project", source.head.entry.project)


def _is_ahead(cache: Cache, source: Source) -> bool:
    """Whether another client has written, and indexed that, since the source was read."""
    indexed = cache.note("entry")
    head = source.head
    if indexed is None or indexed == head.entry.hash:
        return False
    return bool(indexed == source.store.load().entry.hash)


def _update_items(cache: Cache, source: Source, artifacts: dict[str, str], at_once: bool) -> bool:
    """Returns whether all is indexed."""
    wanted = dict(_list_owners(source, artifacts))
    known = dict(cache.rows("SELECT name, signature FROM owners"))
    rewritten = follow_journal(cache, source.store, source.head.entry.hash)
    changed = []
    for name, owner in wanted.items():
        decision = _decision_behind(owner)
        is_rewritten = decision is not None and (rewritten is None or decision in rewritten)
        if is_rewritten or known.get(name) != owner.signature:
            changed.append(name)

    is_whole = not at_once or len(changed) <= _FEW_ITEMS
    due = changed if is_whole else [name for name in changed if _is_declared(wanted[name])]
    postponed = set(changed).difference(due)
    for name in known:
        if name in postponed or name not in wanted:
            _remove(cache, name)

    owners = [wanted[name] for name in due]
    if is_whole:
        records = _read_records(source, owners)
    else:
        records = {item["id"]: record_of_brief(item) for item in _decisions(source, owners)}
    for name in track(due, "Indexing items"):
        owner = wanted[name]
        # A passage keeps its number, since that orders those of equal rank.
        numbers = iter(_remove(cache, name) if name in known else ())
        for document in _documents(source, owner, records):
            _add(cache, name, document, next(numbers, None))
        is_final = is_whole or _decision_behind(owner) is None
        cache.rows("INSERT INTO owners VALUES (?, ?)", name, owner.signature if is_final else _UNFINISHED)
    if is_whole:
        _add_references(cache, source, {owner.item["id"] for owner in owners if owner.section == s.DECISIONS})
    cache.set_note("entry", source.head.entry.hash)
    return is_whole


def _list_owners(source: Source, artifacts: dict[str, str]) -> Iterator[tuple[str, _Owner]]:
    state = source.state
    lists = {section: s.items(state, section) for section in s.list_sections(state)}
    if state["objective"]:
        lists[s.OBJECTIVE] = [state["objective"]]
    lists[s.ARTIFACTS] = [artifact for artifact in state["artifacts"] if artifact["path"] in artifacts]
    secrets = _mark_secrets(source)
    for section, items in lists.items():
        for item in items:
            key = s.key_of(item)
            beside = artifacts[key] + secrets if section == s.ARTIFACTS else source.records.get(key)
            signature = zlib.crc32(ascii((item, beside)).encode()) + 1
            yield f"{section}/{key}", _Owner(section, item, signature)
    for name, mark in _mark_handoffs(source).items():
        yield f"{HANDOFF}/{name}", _Owner(HANDOFF, name, zlib.crc32((mark + secrets).encode()) + 1)


def _decision_behind(owner: _Owner) -> str | None:
    """The ID of the record that the owner's passage quotes."""
    key = _DECISION_KEYS.get(owner.section)
    name: str | None = owner.item.get(key) if key else None
    return name


def _is_declared(owner: _Owner) -> bool:
    return owner.section == s.INVARIANTS or (isinstance(owner.item, dict) and "paths" in owner.item)


def _decisions(source: Source, owners: list[_Owner]) -> list[Any]:
    names = set(map(_decision_behind, owners))
    return [decision for decision in source.state["decisions"] if decision["id"] in names]


def _read_records(source: Source, owners: list[_Owner]) -> dict[str, StoredRecord]:
    decisions = _decisions(source, owners)
    recorded = [decision for decision in decisions if decision["id"] not in source.records]
    records = {decision["id"]: record_of_brief(decision) for decision in decisions}
    records |= history.find_stored_records(source.store, source.head, recorded)
    return records | {name: record.stored() for name, record in source.records.items()}


def _documents(source: Source, owner: _Owner, records: Mapping[str, StoredRecord]) -> Iterator[Document]:
    record = records.get(_decision_behind(owner) or "")
    if owner.section == s.ARTIFACTS:
        if source.store.root:
            yield from artifact_documents(source.store.root, owner.item, source.basics)
    elif owner.section == HANDOFF:
        if source.store.root:
            yield from handoff_documents(source.store.root, owner.item, source.basics)
    elif record is None:
        yield item_document(owner.section, owner.item)
    elif owner.section == s.DECISIONS:
        yield decision_document(owner.item, record)
    else:
        yield item_document(owner.section, owner.item, gist_of(record).reason)


def _add(cache: Cache, owner: str, document: Document, number: int | None) -> None:
    passage = document.passage
    # A section is the same one when lines are added above it.
    name = passage.source or passage.id
    content = [name, passage.status, passage.title, document.paths, document.checks]
    if passage.kind != INVARIANT:
        content += [passage.gist, passage.reason]
    row = (owner, *passage._replace(digest=digest(content)[:16]), len(passage.title) + len(document.body))
    insert = f"INSERT INTO passages VALUES (?{', ?' * len(row)})"
    number = cache.database.execute(insert, (number, *row)).lastrowid
    cache.rows("INSERT INTO bodies VALUES (?, ?)", number, document.body)
    texts = map(searchable, (passage.title, " ".join(document.topics), document.body))
    cache.rows("INSERT INTO words(rowid, title, topics, body) VALUES (?, ?, ?, ?)", number, *texts)
    title = " ".join([passage.title, *document.topics])
    cache.rows("INSERT INTO titles(rowid, text) VALUES (?, ?)", number, searchable(title))
    has_id = passage.kind != ARTIFACT and passage.id != passage.title
    names = names_of(passage.id, passage.source, document.body) if has_id else set()
    mentions = find_mentions(document.body if passage.kind == ARTIFACT else f"{title} {document.body}")
    mentions |= find_cited_records(document.body, mentions)
    for table, found in (("names", names), ("mentions", mentions)):
        cache.database.executemany(f"INSERT INTO {table} VALUES (?, ?)", [(name, number) for name in found])
    if document.paths or passage.kind == INVARIANT:
        scope = map(json.dumps, (document.paths, document.checks))
        cache.rows("INSERT INTO scopes VALUES (?, ?, ?)", number, *scope)


def _add_references(cache: Cache, source: Source, decision_ids: set[str]) -> None:
    for name, reference in source.find_references(decision_ids).items():
        query = "INSERT INTO names SELECT ?, number FROM passages WHERE id = ? AND kind = ?"
        cache.rows(query, reference.removeprefix(name), name, DECISION)


def _remove(cache: Cache, owner: str) -> list[int]:
    """Returns the numbers that its passages had."""
    numbers = sorted(number for [number] in cache.rows("SELECT number FROM passages WHERE owner = ?", owner))
    for number in numbers:
        for table in ("words", "titles"):
            cache.rows(f"DELETE FROM {table} WHERE rowid = ?", number)
        for table in ("names", "mentions", "bodies", "scopes", "passages"):
            cache.rows(f"DELETE FROM {table} WHERE number = ?", number)
    cache.rows("DELETE FROM owners WHERE name = ?", owner)
    return numbers
