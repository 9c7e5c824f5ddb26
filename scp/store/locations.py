"""Finding the store for a place: a folder, or a database that a URL or the folder's scp.toml names."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, NamedTuple

from scp.codes import Code
from scp.disk import read_file
from scp.errors import DamagedError, NoProjectError, UsageError
from scp.file_names import JOURNAL_FILE, SETTINGS_FILE, STATE_FILE
from scp.store.files import FileStore
from scp.store.protocol import Store

if TYPE_CHECKING:
    from scp.config.settings import Settings
    from scp.store.address import Address

Location = str | os.PathLike[str]
Root = Location | EllipsisType | None
"""A working tree, None for none, or `...` for the one around the current folder."""
_SETS_STORE = re.compile(rb"""(?:^|\r)\W*store["' \t]*=""", re.MULTILINE)


class InDatabase(NamedTuple):
    address: Address
    name: str | None
    root: Path | None
    """The working tree, if the folder is inside one."""
    is_home: bool
    """Whether that tree's scp.toml names a store."""
    is_apart: bool = False
    """Whether the caller asked for no working tree, so that nothing of this machine's is used."""


def open_store(
    location: Location, name: str | None = None, *, folder: Location | None = None, root: Root = ...
) -> Store:
    """The store of the project at or above a folder. `name`, `folder` and `root` go with a database's URL."""
    found = find_database(location, name, folder, root)
    if found:
        from scp.store.sql.projects import open_sql

        return open_sql(found)
    return FileStore(find_root(Path(location)))


def new_store(
    location: Location, name: str | None = None, *, folder: Location | None = None, root: Root = ...
) -> Store:
    """The store in which a project is to be started. A folder's own scp.toml counts, and none above it."""
    found = find_database(location, name, folder, root)
    if found and (is_database(location) or found.root == Path(location).resolve()):
        from scp.store.sql.projects import new_sql

        if found.name is not None:
            return new_sql(found, found.name)
        folder_name = found.root.name if found.root else None
        return new_sql(found, folder_name or "project")
    return FileStore(Path(location))


def find_database(
    location: Location, name: str | None, folder: Location | None, root: Root
) -> InDatabase | None:
    if root is ...:
        return database_of(location, name, folder=folder)
    return database_with_root(location, name, root)


def database_with_root(url: Location, name: str | None, root: Location | None) -> InDatabase:
    """A database with exactly this working tree, or with none. The current folder plays no part."""
    from scp.store.address import parse_address

    if not is_database(url):
        fix = "Give a database's URL, or leave `root` out."
        raise UsageError("A project in files has its own folder as its root.", fix=fix)
    address = parse_address(os.fspath(url))
    if root is None:
        if name is None:
            raise UsageError("The project has no name.", fix="With no root, name the project.")
        return InDatabase(address, name, None, is_home=False, is_apart=True)
    tree = Path(root).resolve()
    if not (os.fspath(root) and tree.is_dir()):
        raise UsageError(f"The root {root!r} is not a folder.", fix="Give the working tree, or None.")
    return _with_settings(address, name, tree, _read_settings(tree))


def database_of(location: Location, name: str | None, *, folder: Location | None) -> InDatabase | None:
    """The database that a place leads to, or None if it leads to files. Nothing is connected to."""
    is_given = _is_meant_as_url(location, folder)
    root = working_tree(Path(folder or ".") if is_given else Path(location))
    is_named_in_settings = not is_given and root is not None and names_a_store(root)
    if not (is_given or is_named_in_settings):
        return None
    from scp.store.address import parse_address

    settings = _read_settings(root)
    if is_given:
        address = parse_address(os.fspath(location))
    elif settings.store and root:
        try:
            address = parse_address(settings.store, root)
        except UsageError as error:
            message = f"{SETTINGS_FILE}: {error.message}"
            raise DamagedError(message, fix=error.fix, code=Code.BAD_SETTINGS, file=SETTINGS_FILE) from None
    else:
        return None
    return _with_settings(address, name, root, settings)


def _read_settings(root: Path | None) -> Settings:
    from scp.config.load import load_config

    return load_config(lambda file: read_file(root, file) if root else None).settings


def _with_settings(address: Address, name: str | None, root: Path | None, settings: Settings) -> InDatabase:
    """An empty name is a mistake, and must not stand for some other project."""
    if name is None:
        name = settings.project
    return InDatabase(address, name, root, is_home=settings.store is not None)


def _is_meant_as_url(location: Location, folder: Location | None) -> bool:
    if is_database(location):
        return True
    # `--store memory.db` is a misspelt URL, and must not start a project in a folder of that name.
    return folder is not None and Path(location) != Path(folder) and not Path(location).is_dir()


def is_database(location: Location) -> bool:
    if not isinstance(location, str) or not (":" in location or "=" in location):
        return False
    from scp.store.address import is_url

    return is_url(location)


def names_a_store(root: Path) -> bool:
    """Whether scp.toml sets `store`. It is not parsed, so a project in files opens even while that is broken."""
    return sets_a_store(read_file(root, SETTINGS_FILE) or b"")


def sets_a_store(settings: bytes) -> bool:
    return bool(_SETS_STORE.search(settings.replace(b"\0", b"")))


def working_tree(start: Path) -> Path | None:
    """The nearest folder with a project or with settings that name a store; else with any; else git's top."""
    if not start.is_dir():
        return None
    folders = list(upwards(start))
    for folder in folders:
        if (folder / JOURNAL_FILE).exists() or (folder / STATE_FILE).exists() or names_a_store(folder):
            return folder
    for folder in folders:
        if (folder / SETTINGS_FILE).exists() or (folder / ".git").exists():
            return folder
    return None


def find_root(start: Path) -> Path:
    """The folder of the project that is kept in files at or above `start`."""
    if not start.is_dir():
        raise NoProjectError(f"{start} is not a folder.", fix="Name a folder inside the project.")
    for folder in upwards(start):
        if (folder / JOURNAL_FILE).exists():
            return folder
        if (folder / STATE_FILE).exists():
            fix = (
                f"Run `scp init` there to adopt it. If the project had {JOURNAL_FILE}, restore that from git."
            )
            raise NoProjectError(f"{folder / STATE_FILE} has no journal.", fix=fix)
    raise NoProjectError(
        f"There is no project at or above {start.resolve()}.", fix="Run `scp init` to start one."
    )


def upwards(start: Path) -> Iterator[Path]:
    """The folder and those above it, as far as the top of its checkout."""
    start = start.resolve()
    for folder in (start, *start.parents):
        yield folder
        # A worktree may lie inside another checkout, whose project is not its own.
        if (folder / ".git").exists():
            return
