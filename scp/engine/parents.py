"""Following `inherit` to the projects that it names, and on to those that they name."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from scp.codes import Code
from scp.config.load import Config
from scp.config.policy import IN_DATABASE
from scp.errors import DamagedError, NoProjectError, ScpError, StoreError
from scp.file_names import SETTINGS_FILE
from scp.model.stored import StoredState
from scp.store.files import FileStore
from scp.store.locations import InDatabase
from scp.store.protocol import Store

if TYPE_CHECKING:
    from scp.store.sql.store import SqlStore


class Reader(Protocol):
    """Reads other projects: as they are now, as they are staged, or as the base of a pull request has them."""

    def read_config(self, folder: Path) -> Config: ...

    def read_files(self, folder: Path) -> StoredState | None:
        """None if the folder holds no project."""

    def read_database(self, store: "SqlStore") -> StoredState: ...


@dataclass(frozen=True)
class Parent:
    name: str
    root: Path | None
    """Where its globs start. One that is named as `db:NAME` has the root of the project that names it."""
    state: StoredState


@dataclass(frozen=True)
class _Place:
    label: str
    root: Path | None
    database: "SqlStore | None"

    @property
    def key(self) -> str:
        return self.database.place if self.database else str(self.root)


@dataclass
class Ancestry:
    """The parents of one project, each once. One that cannot be read is a problem, and stops no other."""

    reader: Reader
    parents: list[Parent] = field(default_factory=list)
    problems: list[ScpError] = field(default_factory=list)
    _seen: set[str] = field(default_factory=set)

    def follow(self, store: Store, links: Sequence[str], root: Path | None) -> None:
        """`links` are the entries of `inherit`, and start at `root`."""
        database = None
        if not isinstance(store, FileStore):
            from scp.store.sql.store import SqlStore

            assert isinstance(store, SqlStore)
            database = store
        self._follow([_Place("this project", root, database)], links)

    def _follow(self, trail: list[_Place], links: Sequence[str]) -> None:
        for link in links:
            try:
                self._add(trail, link)
            except ScpError as error:
                # A store that is out of reach says nothing of the settings.
                if isinstance(error, StoreError) and error.file is None:
                    raise
                self.problems.append(_explain(error, trail, link))

    def _add(self, trail: list[_Place], link: str) -> None:
        place, links = self._locate(trail[-1], link)
        if any(place.key == earlier.key for earlier in trail):
            labels = [*(earlier.label for earlier in trail), link]
            raise ScpError(
                f"That makes a loop: {' → '.join(labels)}.", fix="Take one of these out of `inherit`."
            )
        if place.key in self._seen:
            return
        if place.database:
            state = self.reader.read_database(place.database)
            parent = Parent(place.database.name, place.root, state)
            links = [*links, *place.database.policies.current().inherit]
        else:
            parent = self._read_folder(place)
        self._seen.add(place.key)
        self.parents.append(parent)
        self._follow([*trail, place], links)

    def _locate(self, child: _Place, link: str) -> tuple[_Place, list[str]]:
        """The place that a link names, and what the settings there inherit."""
        if link.startswith(IN_DATABASE):
            return _in_the_same_database(child, link), []
        if child.root is None:
            raise _no_working_tree()
        folder = Path(os.path.normpath(child.root / link))
        config = self.reader.read_config(folder)
        if config.settings.store is None:
            return _Place(link, folder, None), config.inherit
        return _Place(link, folder, _open_database(folder, config)), config.settings.inherit

    def _read_folder(self, place: _Place) -> Parent:
        assert place.root
        state = self.reader.read_files(place.root)
        if state is None:
            fix = "Give the parent's folder as seen from the project that names it. A sparse checkout must include it."
            raise NoProjectError(f"There is no project in {place.root}.", fix=fix)
        return Parent(state["name"], place.root, state)


def refuse_symlink(folder: Path) -> None:
    """A branch could point a symlink at other rules, and leave `inherit` as it is."""
    if Path(os.path.realpath(folder)) != folder:
        raise ScpError("That path leads through a symlink.", fix="Name the folder itself.")


def refuse_missing_parents(store: Store, links: Sequence[str]) -> None:
    """For a project that is about to start in a database, which may have no tables yet."""
    from scp.store.sql.projects import projects_in
    from scp.store.sql.store import SqlStore

    assert isinstance(store, SqlStore)
    names = projects_in(store.database)
    trail = [_Place("this project", store.root, store)]
    for link in links:
        if link.startswith(IN_DATABASE) and link.removeprefix(IN_DATABASE) not in names:
            raise _explain(_no_such_project(), trail, link)
        if store.is_apart and not link.startswith(IN_DATABASE):
            raise _explain(_no_working_tree(), trail, link)


def _no_working_tree() -> ScpError:
    fix = f"Open the project with a root, or name a project of its database as {IN_DATABASE}NAME."
    return ScpError("That is a folder, and this project has no working tree.", fix=fix)


def _no_such_project() -> NoProjectError:
    return NoProjectError("The database has no such project.", fix="Correct the name, or start that project.")


def _in_the_same_database(child: _Place, link: str) -> _Place:
    if child.database is None:
        fix = "Name a folder. Its scp.toml may name a database."
        raise ScpError("Only a project in a database can name another by that.", fix=fix)
    from scp.store.sql.store import SqlStore, head_of

    own = child.database
    name = link.removeprefix(IN_DATABASE)
    if head_of(own.database, name) is None:
        raise _no_such_project()
    return _Place(
        link, child.root, SqlStore(own.database, name, child.root, own.local, is_apart=own.is_apart)
    )


def _open_database(folder: Path, config: Config) -> "SqlStore":
    from scp.store.address import parse_address
    from scp.store.sql.projects import open_sql

    settings = config.settings
    address = parse_address(settings.store or "", folder)
    return open_sql(InDatabase(address, settings.project, folder, is_home=True))


def _explain(error: ScpError, trail: list[_Place], link: str) -> DamagedError:
    through = "".join(f'"{place.label}", which inherits ' for place in trail[1:])
    return DamagedError(
        f'This project inherits {through}"{link}". {error.message}',
        fix=error.fix,
        code=Code.NEWER_FORMAT if error.code == Code.NEWER_FORMAT else Code.BAD_INHERIT,
        file=SETTINGS_FILE if trail[0].root else None,
    )
