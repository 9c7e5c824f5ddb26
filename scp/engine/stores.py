"""Looking after a store: copying, listing and deleting projects, setting a policy, writing pages again."""

import os
import shutil
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from scp import events
from scp.codes import Code
from scp.config.load import Config
from scp.config.policy import IN_DATABASE, Policy
from scp.disk import explain_failure, read_file
from scp.engine.workspace import Workspace
from scp.errors import NoProjectError, ScpError, UsageError
from scp.file_names import JOURNAL_FILE, SETTINGS_FILE
from scp.model.finding import Finding
from scp.store.documents import render_all
from scp.store.files import FileStore
from scp.store.locations import (
    InDatabase,
    Root,
    database_of,
    find_database,
    find_root,
    is_database,
    names_a_store,
    open_store,
)
from scp.text.display import count

if TYPE_CHECKING:
    # SQLAlchemy is slow to import, and rendering does not need it.
    from scp.store.sql.store import SqlStore


@dataclass(frozen=True)
class Rendered:
    version: int
    files: list[str]
    findings: list[Finding]


@dataclass(frozen=True)
class Copied:
    version: int
    head: str
    entries: int
    pending: int
    place: str
    project: str | None
    """The copy's name, if it is in a database."""
    findings: list[Finding]


@dataclass(frozen=True)
class PolicyChange:
    policy: str
    time: str
    author: str
    version: int


@dataclass(frozen=True)
class StoredPolicy:
    policy: Policy
    history: list[PolicyChange]
    findings: list[Finding]


def render_pages(workspace: Workspace, folder: Path) -> Rendered:
    store = workspace.store
    root = store.root or folder.resolve()
    if not workspace.is_in_files and (root / JOURNAL_FILE).exists() and not names_a_store(root):
        fix = "Pass -C with another folder, or set `store` in scp.toml if the project has moved."
        raise ScpError(f"The documents in {root} belong to the project in its files.", fix=fix)
    # A database's writers touch no documents, so they need not wait for this.
    with store.locked() if workspace.is_in_files else nullcontext():
        head = store.load()
        files, warnings = render_all(store, head, root)
    return Rendered(head.version, files, [*head.notices, *warnings])


def open_source(source: str, name: str | None, folder: str) -> Workspace:
    """A folder means the project in its files, even if its settings now name a database."""
    if is_database(source):
        return Workspace(open_store(source, name, folder=folder))
    return Workspace(FileStore(find_root(Path(source))))


def copy_to(workspace: Workspace, target: str, name: str | None, new_name: str | None, folder: str) -> Copied:
    from scp.store.copy import copy_project
    from scp.store.sql.projects import new_sql
    from scp.store.sql.store import SqlStore

    source = workspace.store
    assert isinstance(source, FileStore | SqlStore)
    database = database_of(target, name, folder=folder) if is_database(target) else None
    copy: FileStore | SqlStore
    if database:
        own_name = source.name if isinstance(source, SqlStore) else database.name
        copy = new_sql(database, new_name or own_name or source.load().state["name"])
        place, project = copy.place, copy.name
    else:
        copy = _folder_for_a_copy(Path(target), new_name)
        place, project = str(copy.root), None
    whole, findings = copy_project(source, copy, workspace.author, workspace.now())
    head = whole.head
    return Copied(
        head.version, head.entry.hash, len(whole.entries), len(whole.waiting), place, project, findings
    )


def list_projects(location: str, folder: str) -> tuple[str, dict[str, int]]:
    from scp.store.sql.database import database_at
    from scp.store.sql.projects import projects_in

    address = _require(database_of(location, None, folder=folder)).address
    return address.shown, projects_in(database_at(address))


def delete_project(location: str, name: str, folder: str | None, root: Root) -> None:
    from scp.store.sql.projects import local_folders, open_sql

    found = _require(find_database(location, name, folder, root))
    try:
        store = open_sql(found)
        _refuse_if_inherited(store)
        store.delete()
    except NoProjectError:
        # Another machine may have deleted it, and this one still has its own files.
        _remove_local(local_folders(found, name))
        raise
    events.emit("project.deleted", project=name)
    _remove_local(local_folders(found, name))


def _refuse_if_inherited(store: "SqlStore") -> None:
    """Its heirs would stop working, and then be given the rules of the next customer to take its name."""
    from scp.store.sql.policies import count_heirs

    heirs = count_heirs(store.database, store.name)
    if heirs:
        raise ScpError(
            f"{store.name} is not deleted, since it is a parent of {count(heirs, 'other project')}.",
            fix=f"First delete those, or take {IN_DATABASE}{store.name} out of their policies "
            "with `scp store policy --set FILE`.",
            code=Code.BAD_INHERIT,
        )


def _remove_local(folders: list[Path]) -> None:
    from scp.context.in_memory import forget_index

    for local in folders:
        forget_index(local)
        with explain_failure("delete", str(local)):
            if os.path.isdir(local):  # noqa: PTH112 - Path.is_dir raises where the home folder is closed to us.
                shutil.rmtree(local)


def _require(database: InDatabase | None) -> InDatabase:
    if database is None:
        raise UsageError("No database is named.", fix=f"Pass --store URL, or set `store` in {SETTINGS_FILE}.")
    return database


def set_policy(workspace: Workspace, name: str, text: str | None, folder: Path) -> None:
    from scp.store.policy_files import chosen_policy

    store = _in_database(workspace)
    read = partial(read_file, store.root or folder.resolve())
    config = chosen_policy(name, text, read)
    if config.inherit:
        _refuse_bad_parents(store, config)
    store.set_policy(config.files, workspace.author, workspace.now())


def _refuse_bad_parents(store: "SqlStore", config: Config) -> None:
    """A stored policy binds every client, so one that some of them could not follow is not stored."""
    from scp.engine.inheritance import read_inherited

    if store.load().state["format"] == 1:
        message = "`inherit` came with format 2, and this project is in format 1."
        raise ScpError(message, fix="Run `scp upgrade` first.", code=Code.UPGRADE_NEEDED)
    if not all(link.startswith(IN_DATABASE) for link in config.inherit):
        fix = f"Name a project of the database as {IN_DATABASE}NAME, and a folder in {SETTINGS_FILE}."
        raise UsageError("A stored policy cannot inherit from a folder.", fix=fix)
    read_inherited(store, config, lambda parent: parent.load().state)


def read_policy(workspace: Workspace) -> StoredPolicy:
    from scp.store.policy_files import label

    store = _in_database(workspace)
    policy = store.config().policy
    history = [
        PolicyChange(label(held.files), held.time, held.author, held.version)
        for held in store.policies.history()
    ]
    findings = []
    local = store.local_config()
    if "policy" in local.settings.model_fields_set and local.policy != policy:
        message = f"{SETTINGS_FILE} sets another policy. It has no effect: the database's is in force."
        findings.append(
            Finding(code=Code.POLICY_IGNORED, severity="warning", message=message, file=SETTINGS_FILE)
        )
    return StoredPolicy(policy, history, findings)


def _folder_for_a_copy(folder: Path, new_name: str | None) -> FileStore:
    if new_name:
        raise UsageError("--as names a project in a database, and the copy goes to a folder.")
    if folder.is_file() or (not folder.exists() and folder.suffix in (".db", ".sqlite", ".sqlite3")):
        raise UsageError(f"{folder} is not a folder.", fix=f"For a database, give sqlite:///{folder}.")
    return FileStore(folder)


def _in_database(workspace: Workspace) -> "SqlStore":
    from scp.store.sql.store import SqlStore

    if not isinstance(workspace.store, SqlStore):
        fix = f"Edit `policy` in {SETTINGS_FILE}, or pass --store URL."
        raise UsageError("This project is kept in files, and so is its policy.", fix=fix)
    return workspace.store
