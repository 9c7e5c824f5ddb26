"""The newest entries that the index was made from. After a switch of branch, they show where the two sides part."""

from itertools import islice

from scp.context.cache import Cache
from scp.model.entry import Entry
from scp.store.history import Past

_LENGTH = 200

_Trail = dict[str, list[str] | None]
"""The decisions that each entry records, by its hash, newest first. A redaction has None: it may alter any."""


def follow_journal(cache: Cache, past: Past, head: str) -> set[str] | None:
    """Move the trail to `head`. Returns the decisions whose records may differ there, or None if any may."""
    old: _Trail = cache.note("trail") or {}
    if next(iter(old), None) != cache.note("entry"):
        # A build that keeps no trail has indexed since.
        old = {}
    shared = head if head in old else None
    arrived: _Trail = {}
    if shared is None:
        for entry in past.walk(head, limit=None if old else _LENGTH):
            arrived[entry.hash] = _list_recorded(entry)
            if entry.parents and entry.parents[0] in old:
                shared = entry.parents[0]
                break

    steps = list(old.items())
    fork = list(old).index(shared) if shared else len(steps)
    left = dict(steps[:fork])
    cache.set_note("trail", dict(islice([*arrived.items(), *steps[fork:]], _LENGTH)))

    differing = [*arrived.values(), *left.values()]
    if shared is None or None in differing:
        return None
    return {name for names in differing for name in names or ()}


def _list_recorded(entry: Entry) -> list[str] | None:
    if entry.redaction:
        return None
    return [record["id"] for record in entry.stored_draft.get("records", [])]
