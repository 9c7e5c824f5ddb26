"""The SQL store. A version is one transaction: it moves the head by compare-and-swap, and adds the entry."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from pydantic_core import to_json
from sqlalchemy import Connection, bindparam
from sqlmodel import case, col, delete, func, insert, select, update

from scp.codes import Code
from scp.config.basics import Basics, basics_of
from scp.config.load import Config, load_config
from scp.disk import explain_failure, read_file
from scp.errors import DamagedError, NoProjectError, ScpError, StoreError
from scp.file_names import WRITE_MARK
from scp.model.canonical import loads
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.model.proposed import Pending
from scp.model.redactor import Redactor
from scp.model.review import Rule
from scp.model.stored import StoredState
from scp.store import history
from scp.store.pending_file import oldest_first, parse_pending, pending_bytes
from scp.store.protocol import Head
from scp.store.sql import schema
from scp.store.sql.database import Database
from scp.store.sql.journal import RESTORE, SqlJournal, parse_row
from scp.store.sql.policies import HeldPolicy, Policies, forget_policies
from scp.store.sql.sessions import SqlSessions
from scp.store.sql.tables import EntryRow, PendingRow, ProjectRow

_OURS = col(ProjectRow.name) == bindparam("ours")
_OUR_ENTRIES = col(EntryRow.project) == bindparam("ours")
# The state is sent only if the client does not have it already.
_LOAD = (
    select(
        ProjectRow.head, EntryRow.line, case((col(ProjectRow.head) != bindparam("known"), ProjectRow.state))
    )
    .select_from(ProjectRow)
    .outerjoin(EntryRow, _OUR_ENTRIES & (col(EntryRow.hash) == ProjectRow.head))
    .where(_OURS)
)
_SWAP = update(ProjectRow).where(_OURS, col(ProjectRow.head) == bindparam("parent"))
_DELETE = delete(ProjectRow).where(_OURS)
_APPEND = insert(EntryRow).values(
    position=select(func.max(EntryRow.position) + 1).where(_OUR_ENTRIES).scalar_subquery(),
    depth=select(func.max(EntryRow.depth) + 1).where(_OUR_ENTRIES).scalar_subquery(),
)
_ALTER = update(EntryRow).where(_OUR_ENTRIES, col(EntryRow.hash) == bindparam("entry"))
_HAS_ENTRY = select(EntryRow.position).where(_OUR_ENTRIES, col(EntryRow.hash) == bindparam("entry"))


class SqlStore:
    rules: Sequence[Rule] = ()

    def __init__(
        self, database: Database, name: str, root: Path | None, local: Path, *, is_apart: bool = False
    ) -> None:
        self.database = database
        self.name = name
        self.root = root
        self.local = local
        self.is_apart = is_apart
        self.journal = SqlJournal(database, name)
        self.policies = Policies(database, name)
        self.sessions = SqlSessions(database, name)
        self._known: Head | None = None
        self._project_id: str | None = None

    @property
    def place(self) -> str:
        return f"{self.name} in {self.database.address.shown}"

    def config(self) -> Config:
        """The policy is the database's. All else, named commands above all, is this machine's own."""
        try:
            held = self.policies.current()
        except DamagedError:
            if head_of(self.database, self.name) is None:
                raise self._gone() from None
            raise
        # A database has no branches, so there is nothing to defer to.
        fixed = {"policy": held.settings.policy, "branches": "merge"}
        local = self.local_config().settings
        settings = local.model_copy(update={**fixed, "inherit": [*held.settings.inherit, *local.inherit]})
        return held._replace(settings=settings, rules=self.rules)

    def basics(self) -> Basics:
        return basics_of(self.config())

    def local_config(self) -> Config:
        return load_config(lambda name: read_file(self.root, name) if self.root else None)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock. The timeout starts anew while versions keep coming, so a long queue refuses nobody."""
        timeout = self.local_config().settings.lock_timeout
        seen = self._known.entry.hash if self._known else None
        with ExitStack() as stack:
            while True:
                try:
                    stack.enter_context(self.database.locked(self.name, timeout))
                    break
                except StoreError as error:
                    if error.code != Code.LOCK_TIMEOUT:
                        raise
                    newest = head_of(self.database, self.name)
                    if newest == seen:
                        raise
                    seen = newest
            try:
                yield
            except NoProjectError:
                stack.close()
                # Locking has made the file again that deleting the project removed.
                if head_of(self.database, self.name) is None:
                    self.database.forget_lock(self.name)
                raise

    def load(self) -> Head:
        known = self._known
        given = {"ours": self.name, "known": known.entry.hash if known else ""}
        row = self.database.read(lambda connection: connection.execute(_LOAD, given).first())
        if row is None:
            raise self._gone()
        name, line, text = row
        if known and name == known.entry.hash:
            return known
        if line is None:
            raise DamagedError(f"scp_entries lacks the newest entry, {name}.", fix=RESTORE)
        entry = parse_row(line, name)
        # The name may have gone to another customer since this one's project was deleted.
        if self.is_apart and self._project_id not in (None, entry.project):
            raise self._gone()
        self._project_id = entry.project
        state = _parse_state(text, entry)
        if state is None:
            return self._recover(entry)
        head = Head(entry, state)
        self._known = head
        return head

    def walk(
        self, start: str, *, mentioning: str | None = None, stop: str | None = None, limit: int | None = None
    ) -> Iterator[Entry]:
        return self.journal.walk(start, mentioning, stop, limit)

    def chain(self, end: str) -> Iterator[Entry]:
        return self.journal.chain(end)

    def create(self, first: Head, config_files: Mapping[str, str]) -> list[Finding]:
        policy = HeldPolicy(first.entry.time, first.entry.author, first.version, config_files)
        self.fill(first, [first.entry], [], [policy])
        return []

    def fill(
        self, head: Head, entries: Sequence[Entry], waiting: Sequence[Pending], policies: Sequence[HeldPolicy]
    ) -> None:
        """Start the project with a whole history, in one transaction."""
        path = self.database.address.path
        if path:
            with explain_failure("write", str(path)):
                path.parent.mkdir(parents=True, exist_ok=True)
        schema.prepare(self.database, create=True)
        depths = _depths(head.entry, entries)
        rows = [
            {"project": self.name, "position": n, "hash": e.hash, "depth": depths.get(e.hash), "line": e.line}
            for n, e in enumerate(entries)
        ]

        def work(connection: Connection) -> None:
            if self._has(head.entry, connection):
                return
            connection.execute(insert(ProjectRow), {"name": self.name, **_head_columns(head)})
            connection.execute(insert(EntryRow), rows)
            for proposal in waiting:
                self._save_pending(proposal, connection)
            for policy in policies:
                self.policies.add(policy, connection)

        with self.locked():
            if head_of(self.database, self.name):
                fix = "It is untouched. `scp status` shows it; a new one needs another name."
                raise ScpError(f"There is already a project {self.place}.", fix=fix, code=Code.PROJECT_EXISTS)
            self.database.write(work)
        self._project_id = head.entry.project

    def delete(self) -> None:
        """Delete the project's rows, in one transaction. The other tables follow by their foreign keys."""
        with self.locked():
            self.database.write(lambda connection: connection.execute(_DELETE, {"ours": self.name}).rowcount)
        self.database.forget_lock(self.name)
        forget_policies()

    def append(self, head: Head, altered: Iterable[Entry] = ()) -> None:
        entry = head.entry
        swap = {"ours": self.name, "parent": entry.parents[0], **_head_columns(head)}
        row = {"ours": self.name, "project": self.name, "hash": entry.hash, "line": entry.line}
        new_lines = [{"ours": self.name, "entry": one.hash, "line": one.line} for one in altered]

        def work(connection: Connection) -> None:
            if connection.execute(_SWAP, swap).rowcount:
                connection.execute(_APPEND, row)
                if new_lines:
                    connection.execute(_ALTER, new_lines)
            # It is there already if the connection was lost after the commit and before its answer.
            elif not self._has(entry, connection):
                raise StoreError(
                    f"Another writer recorded a version first, so this one is not in {self.place}.",
                    fix="Try again. This happens when the connection, and so the lock, was lost meanwhile.",
                    code=Code.STORE_MOVED,
                )

        self.database.write(work)
        self._known = Head(entry, head.state)

    def publish(self, head: Head) -> list[Finding]:
        """A database has no files, and `append` has stored the state. The hooks watch a mark of each write."""
        with suppress(OSError):
            os.utime(self.local / WRITE_MARK)
        return []

    def set_policy(self, files: Mapping[str, str], author: str, time: str) -> None:
        with self.locked():
            policy = HeldPolicy(time, author, self.load().version, files)
            self.database.write(partial(self.policies.add, policy))

    def entries(self) -> Iterator[Entry]:
        return self.journal.entries()

    def rewrite(self, altered: Mapping[str, Entry], head: Head) -> list[Finding]:
        self.append(head, altered.values())
        self._compact()
        return self.publish(head)

    def redact_records(self, redactor: Redactor) -> None:
        for proposal in self.stored_pending():
            redacted = proposal.redacted(redactor)
            if redacted is not proposal:
                self.save_pending(redacted)
        self.sessions.redact(redactor)
        self.policies.redact(redactor)
        self._compact()

    def _compact(self) -> None:
        """SQLite leaves what was replaced in its file."""
        if self.database.address.path:
            self.database.read(lambda connection: connection.exec_driver_sql("VACUUM").close())

    def stored_pending(self) -> list[Pending]:
        query = select(PendingRow.id, PendingRow.proposal).where(PendingRow.project == self.name)
        rows = self.database.read(lambda connection: connection.execute(query).all())
        return [_parse_pending_row(name, text) for name, text in rows]

    def pending(self, head: Head) -> list[Pending]:
        found = self.stored_pending()
        return oldest_first([proposal for proposal in found if not history.is_settled(self, head, proposal)])

    def save_pending(self, proposal: Pending) -> None:
        self.database.write(partial(self._save_pending, proposal))

    def drop_pending(self, proposal_id: str) -> None:
        # A row that stays behind is settled by the journal, and ignored.
        with suppress(StoreError):
            self.database.write(partial(self._drop_pending, proposal_id))

    def _save_pending(self, proposal: Pending, connection: Connection) -> None:
        self._drop_pending(proposal.id, connection)
        row = {"project": self.name, "id": proposal.id, "proposal": pending_bytes(proposal).decode()}
        connection.execute(insert(PendingRow), row)

    def _drop_pending(self, proposal_id: str, connection: Connection) -> None:
        ours = col(PendingRow.project) == self.name
        connection.execute(delete(PendingRow).where(ours, col(PendingRow.id) == proposal_id))

    def _gone(self) -> NoProjectError:
        self._known = None
        return NoProjectError(f"The project {self.name} has been deleted.", fix="Open a project again.")

    def _has(self, entry: Entry, connection: Connection) -> bool:
        return connection.scalar(_HAS_ENTRY, {"ours": self.name, "entry": entry.hash}) is not None

    def _recover(self, entry: Entry) -> Head:
        notice = Finding(
            code=Code.RECOVERED,
            severity="warning",
            message=f"The state in scp_projects is not what the journal records; v{entry.version} is rebuilt.",
            fix="The next write replaces it. To change the state, send a proposal.",
        )
        return Head(entry, history.replay(self.chain(entry.hash)), notices=(notice,))


def head_of(database: Database, name: str) -> str | None:
    """The newest entry's hash, or None if there is no such project."""
    query = select(ProjectRow.head).where(ProjectRow.name == name)
    return database.read(lambda connection: connection.scalar(query))


def versions(database: Database) -> dict[str, int]:
    """Each project's version, by name."""
    query = select(ProjectRow.name, ProjectRow.version)
    rows = database.read(lambda connection: connection.execute(query).all())
    return {row.name: row.version for row in sorted(rows)}


def names_with_pending(database: Database) -> list[str]:
    query = select(PendingRow.project).distinct()
    return sorted(database.read(lambda connection: list(connection.scalars(query))))


def _head_columns(head: Head) -> Mapping[str, object]:
    return {"head": head.entry.hash, "version": head.version, "state": to_json(head.state).decode()}


def _parse_state(text: str, entry: Entry) -> StoredState | None:
    """None unless the text is the state that the entry records."""
    with suppress(ValueError):
        document = loads(text)
        if isinstance(document, dict) and history.is_state_of(document, entry):
            return document
    return None


def _depths(newest: Entry, entries: Sequence[Entry]) -> dict[str, int]:
    """Each entry of the main line, with its steps from the first."""
    parents = {entry.hash: entry.parents for entry in entries}
    name = newest.hash
    main_line = [name]
    while parents[name]:
        name = parents[name][0]
        main_line.append(name)
    return {name: depth for depth, name in enumerate(reversed(main_line))}


def _parse_pending_row(name: str, text: str) -> Pending:
    try:
        return parse_pending(text.encode(), f"scp_pending/{name}.json")
    except DamagedError as error:
        fix = (
            error.fix if error.code == Code.NEWER_FORMAT else "Delete that row, and propose the change again."
        )
        raise DamagedError(error.message, fix=fix, code=error.code) from None
