"""A store, with who is using it and what time it is."""

from __future__ import annotations

import os
from collections.abc import Callable
from copy import copy
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from scp.repo import git
from scp.store.files import FileStore
from scp.store.protocol import Store
from scp.text.display import without_surrogates

if TYPE_CHECKING:
    from scp.config.load import Config
    from scp.model.event import Event


class Workspace:
    """An open project. A surface passes it to the operations in `api.py`, and leaves its `store` alone."""

    def __init__(self, store: Store, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self.store = store
        self.clock = clock
        self.keeps_replies = True
        self.acting: str | None = None
        """The user whom a program acts for. None for the person at this machine."""
        self.on_event: Callable[[Event], None] | None = None
        """It may be called under the project's lock, so it should only take a note."""
        self._own_name: list[str] = []
        """Git is asked once, for a workspace and all copies of it."""

    def copy_for(self, user: str | None) -> Workspace:
        """The same project, for a program that acts for this user."""
        other = copy(self)
        other.acting = user
        return other

    @property
    def name(self) -> str:
        return self.store.name

    @property
    def root(self) -> Path | None:
        """The working tree. A project in a database may have none."""
        return self.store.root

    @property
    def local(self) -> Path:
        """This machine's folder for sessions, saved replies and caches."""
        return self.store.local

    @property
    def is_in_files(self) -> bool:
        return isinstance(self.store, FileStore)

    @property
    def author(self) -> str:
        if self.acting is not None:
            return self.acting
        if not self._own_name:
            self._own_name.append(without_surrogates(self._find_own_name()))
        return self._own_name[0]

    def _find_own_name(self) -> str:
        if self.store.is_apart:
            return os.environ.get("SCP_AUTHOR") or "unknown"
        return git.author(self.store.root)

    def config(self) -> Config:
        return self.store.config()

    def defers(self, config: Config) -> bool:
        """Whether a write must wait for the trunk. With `branches = "merge"` this asks git nothing."""
        if config.settings.branches != "defer" or not isinstance(self.store, FileStore):
            return False
        from scp.repo.branches import is_on_trunk

        return not is_on_trunk(self.store.root, config.settings.trunk)

    def now(self) -> str:
        return self.clock().strftime("%Y-%m-%dT%H:%M:%SZ")

    def today(self) -> str:
        return self.now()[:10]


def new_id(prefix: str, digits: int = 12) -> str:
    return f"{prefix}-{os.urandom(digits // 2).hex()}"
