"""Finding the store for a place."""

import os
from pathlib import Path

from scp.errors import NoProjectError
from scp.store.files import FileStore
from scp.store.journal import JOURNAL_FILE
from scp.store.protocol import Store
from scp.store.state_file import STATE_FILE

Location = str | os.PathLike[str]


def open_store(location: Location, name: str | None = None, *, folder: Location = ".") -> Store:
    """The store of the project at or above a folder. `name` and `folder` go with a database's URL."""
    return FileStore(find_root(Path(location)))


def new_store(location: Location, name: str | None = None, *, folder: Location = ".") -> Store:
    """The store in which a project is to be started."""
    return FileStore(Path(location))


def find_root(start: Path) -> Path:
    if not start.is_dir():
        raise NoProjectError(f"{start} is not a folder.", fix="Name a folder inside the project.")
    for folder in (start := start.resolve(), *start.parents):
        if (folder / JOURNAL_FILE).exists():
            return folder
        if (folder / STATE_FILE).exists():
            fix = (
                f"Run `scp init` there to adopt it. If the project had {JOURNAL_FILE}, restore that from git."
            )
            raise NoProjectError(f"{folder / STATE_FILE} has no journal.", fix=fix)
        # A worktree may lie inside another checkout, whose project is not its own.
        if (folder / ".git").exists():
            break
    raise NoProjectError(f"There is no project at or above {start}.", fix="Run `scp init` to start one.")
