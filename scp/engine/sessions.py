"""What is remembered of a session: the version that it started from, and what it was shown."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scp.disk import local_folder, replace_file
from scp.engine.workspace import Workspace
from scp.model.canonical import digest
from scp.model.stored import Purpose
from scp.repo.git import git, prefix
from scp.store.protocol import SharedSessions, Store, shared_sessions

if TYPE_CHECKING:
    from scp.model.change import Change
    from scp.model.proposed import Origin

SESSION_ID = re.compile(r"s-[0-9a-f]{8}")
NO_SESSION = "(none given)"
"""For an agent that should have named its session. What it saw is then unknown, and is not guessed."""
_DAY = 24 * 3600
_OPEN_FOR = 7 * _DAY
_KEPT_FOR = 30 * _DAY
_MOST_OPEN = 64


class SessionRecord(NamedTuple):
    id: str
    base: str
    """The hash of the entry that it started from."""
    version: int
    started_ns: int
    agent: str | None = None
    author: str | None = None
    """The user whom a program started it for."""
    task: str | None = None
    shown: dict[str, list[str]] = {}
    """For each list that its pack cut, the keys of the items that the pack held."""
    overlay: list[Change] = []
    """What it was shown beyond that version: deferred proposals and a hand edit."""
    borrowed: dict[str, Origin] = {}
    purpose: Purpose = {}
    digests: list[str] = []
    """Of each item that it was shown or wrote, so that the item is recognised even if the version is gone."""
    new_ids: dict[str, str] = {}
    """The ID that each of its new items was given, by the one that it chose."""
    closes: int = 0
    """How many of its proposals were accepted, at most."""
    redacted: list[str] = []
    """A trace of each text that was redacted after it started, and that its model may still repeat."""

    def saw(self, item: object) -> bool:
        return item_digest(item) in self.digests

    def may_call_its_pack(self, version: int) -> bool:
        """A chat that has closed before numbers its packs by itself, and may be behind the project."""
        return self.version <= version <= self.version + self.closes

    def may_be_answered_with(self, texts: Collection[str]) -> bool:
        """An extract is often left unanswered. Its own reply is known by quoting that kind of source."""
        kind, colon, _ = self.purpose.get("source", "").partition(":")
        return not kind or ("quoted" in texts and any(text.startswith(kind + colon) for text in texts))

    def having_closed(self) -> SessionRecord:
        return self._replace(closes=self.closes + 1)

    def having_written(self, changes: Iterable[Change]) -> SessionRecord:
        written = [item_digest(change.after) for change in changes if change.after is not None]
        return self._replace(digests=[*self.digests, *written])

    def having_added(self, changes: Iterable[Change], renamed: Mapping[str, str]) -> SessionRecord:
        chosen = {given: name for name, given in renamed.items()}
        added = [change.key for change in changes if change.kind == "added" and change.id]
        new_ids = {chosen.get(name, name): name for name in added}
        return self._replace(new_ids=self.new_ids | new_ids)

    def as_text(self) -> str:
        """An older release refuses unknown keys, and passes over unknown lists in `shown`."""
        shown = {**self.shown, "digests": self.digests, "closes": [str(self.closes)]}
        shown |= {"chosen_ids": list(self.new_ids), "given_ids": list(self.new_ids.values())}
        if self.author:
            shown["author"] = [self.author]
        if self.redacted:
            shown["redacted"] = self.redacted
        stored = {
            "id": self.id,
            "base": self.base,
            "version": self.version,
            "started_ns": self.started_ns,
            "agent": self.agent,
            "task": self.task,
            "shown": shown,
            "overlay": [change.model_dump(mode="json") for change in self.overlay],
            "borrowed": {name: origin.model_dump() for name, origin in self.borrowed.items()},
            "purpose": self.purpose,
        }
        return json.dumps(stored, ensure_ascii=False, separators=(",", ":"))


def item_digest(item: object) -> str:
    return digest(item)[:12]


class LocalSessions:
    """The sessions of a project in files: one file each, on this machine."""

    def __init__(self, local: Path) -> None:
        self._local = local
        self._open = local / "sessions"
        self._closed = local / "sessions-closed"

    def save(self, session: SessionRecord) -> None:
        local_folder(self._local)
        replace_file(self._open / f"{session.id}.json", session.as_text().encode())
        # One start in sixteen tidies up, since that looks at every session of the last month.
        if session.id.endswith("0"):
            for age, path in [*_by_age(self._open), *_by_age(self._closed)]:
                if age > _KEPT_FOR:
                    path.unlink(missing_ok=True)

    def get(self, session_id: str) -> SessionRecord | None:
        if not SESSION_ID.fullmatch(session_id):
            return None
        return _read(self._open / f"{session_id}.json") or _read(self._closed / f"{session_id}.json")

    def open(self) -> list[SessionRecord]:
        """Newest first. One that was abandoned a week ago is used only if it is named."""
        recent = [_read(path) for age, path in _by_age(self._open)[:_MOST_OPEN] if age < _OPEN_FOR]
        return sorted(filter(None, recent), key=lambda session: -session.started_ns)

    def ended(self, most: int = _MOST_OPEN) -> list[SessionRecord]:
        """Those that were closed or abandoned, the latest first."""
        abandoned = [(age, path) for age, path in _by_age(self._open) if age >= _OPEN_FOR]
        files = sorted([*_by_age(self._closed), *abandoned])[:most]
        return list(filter(None, (_read(path) for _, path in files)))

    def close(self, session: SessionRecord) -> None:
        # Its proposal is recorded by now, and must not be reported as failed.
        with suppress(OSError):
            local_folder(self._local)
            replace_file(self._closed / f"{session.id}.json", session.as_text().encode())
            (self._open / f"{session.id}.json").unlink(missing_ok=True)

    def update(self, session: SessionRecord) -> None:
        """Replace its record. It stays open or closed, and keeps its age."""
        for path in (self._open / f"{session.id}.json", self._closed / f"{session.id}.json"):
            with suppress(OSError):
                modified = path.stat().st_mtime_ns
                replace_file(path, session.as_text().encode())
                os.utime(path, ns=(modified, modified))


class DatabaseSessions:
    """A database keeps its sessions itself, so that one can be closed on any machine."""

    def __init__(self, rows: SharedSessions) -> None:
        self._rows = rows

    def save(self, session: SessionRecord) -> None:
        self._rows.save(session.id, session.as_text())

    def get(self, session_id: str) -> SessionRecord | None:
        if not SESSION_ID.fullmatch(session_id):
            return None
        return _parse(self._rows.get(session_id) or "")

    def open(self) -> list[SessionRecord]:
        return list(filter(None, map(_parse, self._rows.open())))

    def ended(self, most: int = _MOST_OPEN) -> list[SessionRecord]:
        return list(filter(None, map(_parse, self._rows.ended(most))))

    def close(self, session: SessionRecord) -> None:
        self._rows.close(session.id, session.as_text())

    def update(self, session: SessionRecord) -> None:
        self._rows.update(session.id, session.as_text())


def sessions_of(store: Store) -> LocalSessions | DatabaseSessions:
    rows = shared_sessions(store)
    if rows:
        return DatabaseSessions(rows)
    return LocalSessions(store.local)


def find_session(workspace: Workspace, session_id: str) -> SessionRecord | None:
    """A session of this working tree or, failing that, of another worktree of the repository."""
    session = sessions_of(workspace.store).get(session_id)
    if session or not SESSION_ID.fullmatch(session_id):
        return session
    return next(filter(None, (sessions.get(session_id) for sessions in _in_worktrees(workspace))), None)


def open_in_worktrees(workspace: Workspace) -> list[SessionRecord]:
    """The open sessions of every worktree of the repository."""
    return [session for sessions in _in_worktrees(workspace) for session in sessions.open()]


def _in_worktrees(workspace: Workspace) -> Iterator[LocalSessions]:
    return map(LocalSessions, local_folders_of_worktrees(workspace))


def local_folders_of_worktrees(workspace: Workspace) -> Iterator[Path]:
    root = workspace.root
    if root is None or not workspace.is_in_files:
        return
    local = Path(prefix(root), workspace.local.relative_to(root))
    for line in (git(root, "worktree", "list", "--porcelain") or "").splitlines():
        if line.startswith("worktree "):
            yield line.removeprefix("worktree ") / local


def _by_age(folder: Path) -> list[tuple[float, Path]]:
    """The folder's session files, each after its age in seconds, newest first."""
    found = []
    now = time.time()
    with suppress(OSError), os.scandir(folder) as files:
        for file in files:
            if file.name.endswith(".json"):
                with suppress(OSError):
                    found.append((now - file.stat().st_mtime, Path(file)))
    return sorted(found, key=lambda pair: pair[0])


def _read(path: Path) -> SessionRecord | None:
    try:
        return _parse(path.read_bytes())
    except OSError:
        return None


def _parse(text: str | bytes) -> SessionRecord | None:
    from scp.model.session_file import SessionFile

    try:
        session = SessionFile.model_validate_json(text)
        shown = dict(session.shown)
        author = "".join(shown.pop("author", "")) or None
        digests = shown.pop("digests", [])
        redacted = shown.pop("redacted", [])
        closes = int("".join(shown.pop("closes", "0")))
        new_ids = dict(zip(shown.pop("chosen_ids", []), shown.pop("given_ids", []), strict=True))
    except ValueError:
        return None
    own = {"author": author, "digests": digests, "new_ids": new_ids, "closes": closes, "redacted": redacted}
    return SessionRecord(**{**dict(session), "shown": shown, **own})
