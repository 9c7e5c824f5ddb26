"""Putting the project's items into the index. Only what has changed is indexed again."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from scp.context.cache import ARTIFACT, DECISION, HANDOFF, INVARIANT, Cache
from scp.context.citations import find_cited_records, find_mentions, names_of
from scp.context.passages import (
    Document,
    artifact_documents,
    decision_document,
    handoff_documents,
    item_document,
)
from scp.context.source import FileMarks, Source
from scp.context.terms import searchable
from scp.context.trail import follow_journal
from scp.model import sections as s
from scp.model.canonical import digest
from scp.model.gist import gist_of, record_of_brief
from scp.model.stored import StoredRecord
from scp.progress import track
from scp.store import history

_FEW_ITEMS = 150
"""So many are indexed in a moment."""
_DECISION_KEYS = {s.DECISIONS: "id", s.INVARIANTS: "decision"}
_UNFINISHED = 0
"""The signature of an item that was indexed without its record."""


class _Owner(NamedTuple):
    """An item of the state, which has one passage or, if it is an artifact, many."""

    section: str
    item: Any
    signature: int


def update_items(cache: Cache, source: Source, marks: FileMarks, at_once: bool) -> bool:
    """Returns whether all is indexed."""
    wanted = dict(_list_owners(source, marks))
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


def _list_owners(source: Source, marks: FileMarks) -> Iterator[tuple[str, _Owner]]:
    state = source.state
    lists = {section: s.items(state, section) for section in s.list_sections(state)}
    if state["objective"]:
        lists[s.OBJECTIVE] = [state["objective"]]
    lists[s.ARTIFACTS] = [artifact for artifact in state["artifacts"] if artifact["path"] in marks.artifacts]
    for section, items in lists.items():
        for item in items:
            key = s.key_of(item)
            beside = (
                marks.artifacts[key] + marks.secrets if section == s.ARTIFACTS else source.records.get(key)
            )
            signature = zlib.crc32(ascii((item, beside)).encode()) + 1
            yield f"{section}/{key}", _Owner(section, item, signature)
    for name, mark in marks.handoffs.items():
        yield f"{HANDOFF}/{name}", _Owner(HANDOFF, name, zlib.crc32((mark + marks.secrets).encode()) + 1)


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
