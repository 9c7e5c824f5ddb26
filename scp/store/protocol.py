"""What the engine needs from a store."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from scp.config.basics import Basics
from scp.model.canonical import JsonObject
from scp.model.entry import Entry
from scp.model.redactor import Redactor
from scp.model.stored import StoredState

if TYPE_CHECKING:
    from scp.config.load import Config
    from scp.model.finding import Finding
    from scp.model.proposed import Pending
    from scp.model.review import Rule


class HandEdit(NamedTuple):
    document: JsonObject
    """The state file as someone left it. Its shape is not checked yet."""
    base: StoredState
    """The recorded state that they started from."""


class Head(NamedTuple):
    """The newest entry and the state that it records. The state is shared: never change it in place."""

    entry: Entry
    state: StoredState
    edit: HandEdit | None = None
    notices: tuple[Finding, ...] = ()
    """What had to be mended on the way, such as after a crash."""

    @property
    def version(self) -> int:
        return self.entry.version


class Store(Protocol):
    rules: Sequence[Rule]
    """The rules that the program opened the project with. `config` hands them to the gate."""

    @property
    def name(self) -> str:
        """The project's name in its database, or its folder's."""

    @property
    def is_apart(self) -> bool:
        """Whether it has nothing to do with this machine: no working tree, no git, and no cache in `local`."""

    @property
    def root(self) -> Path | None:
        """The working tree that evidence, checks and artifacts refer to, if there is one."""

    @property
    def local(self) -> Path:
        """A folder on this machine for sessions, saved replies and caches. It holds no project state."""

    def config(self) -> Config: ...

    def basics(self) -> Basics:
        """The part of the configuration that a start reads. It may come from a local note, so no write goes by it."""

    def load(self) -> Head:
        """Read the newest version. What a crash left unfinished is mended on the way."""

    def locked(self) -> AbstractContextManager[None]:
        """Exclude all other writers, in any thread or process. The holder may take it again."""

    def create(self, first: Head, config_files: Mapping[str, str]) -> list[Finding]:
        """Start a project where there is none. Returns warnings."""

    def append(self, head: Head) -> None:
        """Write `head.entry` to the journal, durably and under the lock. This is the commit.

        If this raises, nothing was committed; only after `store_unreachable` is that unknown.
        """

    def publish(self, head: Head) -> list[Finding]:
        """Write the files that follow from the entry just appended, under the same lock. Returns warnings.

        Call it after each append. A write that fails is a warning, and the next command does it.
        """

    def walk(
        self, start: str, *, mentioning: str | None = None, stop: str | None = None, limit: int | None = None
    ) -> Iterator[Entry]:
        """Entries from the hash `start` back along first parents.

        It passes at most `limit` entries, ends before the hash `stop`, and yields only those whose stored
        line contains `mentioning`.
        """

    def chain(self, end: str) -> Iterator[Entry]:
        """Entries from the first to the hash `end`, along first parents."""

    def entries(self) -> Iterator[Entry]:
        """Every entry, those of merged branches too."""

    def rewrite(self, altered: Mapping[str, Entry], head: Head) -> list[Finding]:
        """Replace redacted entries and append `head.entry`, all or nothing, then publish. Returns warnings."""

    def stored_pending(self) -> list[Pending]:
        """Every proposal that is stored, whether or not the journal has settled it."""

    def redact_records(self, redactor: Redactor) -> object:
        """Redact the stored proposals, and the sessions if the store keeps them."""

    def pending(self, head: Head) -> list[Pending]:
        """The proposals that wait and that the journal has not settled, oldest first."""

    def save_pending(self, proposal: Pending) -> None: ...

    def drop_pending(self, proposal_id: str) -> None: ...


class SharedSessions(Protocol):
    """Sessions, as text, where every machine can read them."""

    def save(self, session: str, text: str) -> None: ...

    def get(self, session: str) -> str | None: ...

    def open(self) -> list[str]:
        """Recent ones that are not closed, newest first."""

    def ended(self, most: int) -> list[str]:
        """Those that were closed or abandoned, the latest first."""

    def close(self, session: str, text: str) -> None: ...

    def update(self, session: str, text: str) -> None: ...


def shared_sessions(store: Store) -> SharedSessions | None:
    """A store that many machines use keeps the sessions itself. Any other leaves them to `local`."""
    return getattr(store, "sessions", None)
