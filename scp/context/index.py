"""Opening the index, and finding which of its parts are behind the project."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, TypeVar

from scp.context.cache import FILE, TABLES, Cache
from scp.context.history import update_history
from scp.context.in_memory import index_in_memory
from scp.context.items import update_items
from scp.context.source import Source, mark_files
from scp.context.stale import update_stale
from scp.disk import local_folder
from scp.errors import StoreError
from scp.model.canonical import digest
from scp.store.protocol import Store

T = TypeVar("T")
Patience = Literal["nothing", "items", "all"]
"""Which long work a caller waits for. The invariants, and the items that declare paths, are always indexed."""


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
    marks = mark_files(source)
    is_recorded = source.state is source.head.state
    made_from = [
        source.head.entry.hash,
        None if is_recorded else digest(source.state),
        digest([record.stored() for record in source.records.values()]),
        *marks,
    ]
    is_moved = source.watch is not None and cache.note("watch") != source.watch
    if is_moved or cache.note("made_from") != made_from:
        with cache.database:
            cache.database.execute("BEGIN IMMEDIATE")
            if _is_ahead(cache, source):
                return
            if cache.note("made_from") != made_from:
                has_all = update_items(cache, source, marks, waits_for == "nothing")
                cache.set_note("made_from", made_from if has_all else None)
            cache.set_note("artifacts", marks.artifacts)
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
