"""Reading a project's entries from the database, a batch at a time and only as far as they are wanted."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from sqlalchemy import func
from sqlmodel import col, select

from scp.errors import DamagedError
from scp.model.entry import Entry
from scp.store.sql.database import Database
from scp.store.sql.tables import EntryRow

RESTORE = "Restore the database from a backup."
_FIRST_BATCH, _LARGEST_BATCH = 32, 512
_CACHED_LINE = 64 * 1024
_DEPTH, _LINE = col(EntryRow.depth), col(EntryRow.line)


class SqlJournal:
    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._ours = col(EntryRow.project) == name

    def walk(
        self, start: str, mentioning: str | None, stop: str | None, limit: int | None
    ) -> Iterator[Entry]:
        name, passed = start, 0
        # The start, and entries of a merged branch, are found by hash; the main line is a range of depths.
        while name != stop and passed != limit:
            depth, line = self._row(name)
            entry, passed = parsed(line, name), passed + 1
            if (mentioning or "") in line:
                yield entry
            if not entry.parents:
                return
            name = entry.parents[0]
            if depth is not None:
                lowest = 0 if limit is None else max(depth - (limit - passed), 0)
                if stop is not None and (end := self._depth_of(stop)) is not None and end < depth:
                    lowest = max(lowest, end + 1)
                yield from self._downwards(name, depth - 1, lowest, mentioning)
                return

    def chain(self, end: str) -> Iterator[Entry]:
        branch: list[Entry] = []
        depth, line = self._row(end)
        while depth is None:
            branch.append(entry := parsed(line, end))
            if not entry.parents:
                break
            depth, line = self._row(end := entry.parents[0])
        if depth is not None:
            yield from self._upwards(depth)
        yield from reversed(branch)

    def entries(self) -> Iterator[Entry]:
        """Every entry, those of merged branches too, in the order of a journal file."""
        position, place = col(EntryRow.position), -1
        query = select(position, _LINE).where(self._ours).order_by(position).limit(_LARGEST_BATCH)
        while rows := self._rows(query.where(position > place)):
            yield from (parsed(line) for _, line in rows)
            place = rows[-1][0]

    def _downwards(self, name: str, top: int, lowest: int, mentioning: str | None) -> Iterator[Entry]:
        query = select(_DEPTH, _LINE).where(self._ours).order_by(_DEPTH.desc())
        if mentioning:
            # LIKE would ignore case in SQLite.
            find = func.instr if self._database.address.path else func.strpos
            query = query.where(find(_LINE, mentioning) > 0)
        size = _FIRST_BATCH
        while top >= lowest:
            rows = self._rows(query.where(_DEPTH.between(lowest, top)).limit(size))
            for depth, line in rows:
                entry = parsed(line, None if mentioning else name)
                yield entry
                name, top = next(iter(entry.parents), ""), depth - 1
            if len(rows) < size:
                if top >= lowest and not mentioning:
                    raise _lacks(name)
                return
            size = min(size * 4, _LARGEST_BATCH)

    def _upwards(self, top: int) -> Iterator[Entry]:
        query = select(_DEPTH, _LINE).where(self._ours).order_by(_DEPTH)
        before: list[str] = []
        for lowest in range(0, top + 1, _LARGEST_BATCH):
            batch = _DEPTH.between(lowest, min(lowest + _LARGEST_BATCH - 1, top))
            for _, line in self._rows(query.where(batch)):
                if (entry := parsed(line)).parents[:1] != before:
                    raise _lacks((entry.parents or before)[0])
                yield entry
                before = [entry.hash]

    def _row(self, name: str) -> tuple[int | None, str]:
        if not (rows := self._rows(select(_DEPTH, _LINE).where(self._ours, col(EntryRow.hash) == name))):
            raise _lacks(name)
        return rows[0][0], rows[0][1]

    def _depth_of(self, name: str) -> int | None:
        rows = self._rows(select(_DEPTH).where(self._ours, col(EntryRow.hash) == name))
        return rows[0][0] if rows else None

    def _rows(self, query: Any) -> list[Any]:
        return self._database.read(lambda connection: list(connection.execute(query)))


def parsed(line: str, expected: str | None = None) -> Entry:
    try:
        entry = _remembered(line) if len(line) < _CACHED_LINE else Entry.parse(line)
    except ValueError as error:
        raise DamagedError(f"An entry in scp_entries is damaged: {error}.", fix=RESTORE) from None
    if expected not in (None, entry.hash):
        raise _lacks(str(expected))
    return entry


@lru_cache(maxsize=256)
def _remembered(line: str) -> Entry:
    return Entry.parse(line)


def _lacks(name: str) -> DamagedError:
    return DamagedError(f"scp_entries lacks the entry {name}.", fix=RESTORE)
