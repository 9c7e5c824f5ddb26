"""The one door: every operation of the engine. The command line, the library, MCP and the hooks call only these.

So one reply gets one verdict, whichever way it comes. Each operation imports what it needs when it is called,
since importing the gate would slow a command that only looks.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from scp.engine.route import Route
from scp.engine.seed import Seed, read_seed
from scp.engine.sessions import NO_SESSION, sessions_of
from scp.engine.view import View, current_view, recorded_view
from scp.engine.workspace import Workspace
from scp.errors import DamagedError, StoreError, UsageError
from scp.model.stored import ReplyFormat
from scp.store import history
from scp.store.locations import Location, Root, new_store, open_store, working_tree

if TYPE_CHECKING:
    from scp.context.search import Hit
    from scp.engine.approvals import Confirm, Waiting
    from scp.engine.lookup import Found, Story
    from scp.engine.relevance import Context
    from scp.engine.sessions import SessionRecord
    from scp.engine.start import Briefing, Started
    from scp.engine.stores import Copied, Rendered, StoredPolicy
    from scp.gate.settle import Side
    from scp.model.canonical import JsonObject
    from scp.model.change import Change
    from scp.model.entry import Entry
    from scp.model.finding import Finding
    from scp.model.proposed import Approval, Pending
    from scp.model.result import Result
    from scp.model.review import Rule
    from scp.model.stored import Purpose
    from scp.reply.stream import AnswerFilter
    from scp.store.sql.database import Database

# Besides the functions below. The types that they return are here for annotations only.
__all__ = [
    "NO_SESSION",
    "Briefing",
    "Root",
    "Route",
    "Seed",
    "Started",
    "View",
    "Waiting",
    "Workspace",
    "read_seed",
    "working_tree",
]


# Opening and starting a project


def open_project(
    location: Location,
    name: str | None = None,
    *,
    folder: Location | None = None,
    root: Root = ...,
    rules: Sequence[Rule] = (),
) -> Workspace:
    """The project at or above a folder, or the one called `name` at a database's URL."""
    store = open_store(location, name, folder=folder, root=root)
    store.rules = rules
    if store.is_apart:
        # From here on it is this project, even if another is given its name.
        store.load()
    return Workspace(store)


def place_for_project(
    location: Location, name: str | None = None, *, folder: Location | None = None
) -> Workspace:
    """Where a new project would go. Nothing is written."""
    return Workspace(new_store(location, name, folder=folder))


def create_project(
    location: Location,
    seed: Seed | None,
    *,
    name: str | None = None,
    policy: str | JsonObject | None = None,
    objective: str | None = None,
    folder: Location | None = None,
    root: Root = ...,
    rules: Sequence[Rule] = (),
    author: str | None = None,
) -> tuple[Workspace, Result]:
    """Start a project. Its first state goes through the gate too."""
    from scp.engine.create import init_project

    return init_project(
        location,
        seed,
        name=name,
        policy=policy,
        objective=objective,
        folder=folder,
        root=root,
        rules=rules,
        author=author,
    )


# Looking. None of these runs a named command.


def view(workspace: Workspace, version: int | None = None) -> View:
    """The state as a reader is served it: now, or at an earlier version."""
    now = current_view(workspace)
    if version is None:
        return now
    head = history.version(workspace.store, now.head, version)
    return now._replace(head=head, state=head.state, overlay=[], records={}, deferred=[])


def recorded(workspace: Workspace) -> View:
    """The newest version alone, without deferred proposals or a hand edit. It is all that history needs."""
    return recorded_view(workspace)


def brief(
    workspace: Workspace, *, at_once: bool = False, with_news: bool = False, agent: str | None = None
) -> Briefing:
    """What a session would be told, without opening one."""
    from scp.engine import start
    from scp.engine.news import Reader

    return start.brief(workspace, at_once=at_once, reader=Reader(agent) if with_news else None)


def search(workspace: Workspace, seen: View, text: str, *, limit: int, semantic: bool = False) -> list[Hit]:
    """Items and artifact sections, best first. `search.semantic` in the settings counts too."""
    from scp.context.search import search
    from scp.engine.relevance import source_of

    semantic = semantic or seen.config.settings.search.semantic
    return search(source_of(workspace.store, seen), text, limit=limit, semantic=semantic)


def context(
    workspace: Workspace,
    task: str | None = None,
    files: Sequence[Location] = (),
    *,
    limit: int = 5,
    budget: int | None = None,
) -> Context:
    """What bears on a task and on files, which are absolute or relative to the root. It opens no session."""
    from scp.engine import relevance

    return relevance.context(workspace, task, files, limit, budget)


def look_up(workspace: Workspace, seen: View, item_id: str) -> Found:
    """One item in full, even if it has left the state."""
    from scp.engine import lookup

    return lookup.look_up(workspace.store, seen, item_id)


def why(workspace: Workspace, seen: View, item_id: str) -> Story:
    """One item, with the entries that touched it."""
    from scp.engine import lookup

    return lookup.find_story(workspace.store, seen, item_id)


def log(workspace: Workspace, seen: View, limit: int | None = None) -> list[Entry]:
    """The journal's entries, newest first."""
    return list(workspace.store.walk(seen.head.entry.hash, limit=limit))


def compare(workspace: Workspace, seen: View, old: int, new: int) -> list[Change]:
    """The changes between two recorded versions."""
    from scp.gate.diff import diff

    later = history.version(workspace.store, seen.head, max(old, new))
    earlier = history.version(workspace.store, seen.head, min(old, new), later=later)
    return diff(earlier.state, later.state) if old <= new else diff(later.state, earlier.state)


def pending(workspace: Workspace, seen: View) -> list[Pending]:
    """The proposals that wait, as they were written."""
    return workspace.store.pending(seen.head)


def review(workspace: Workspace) -> list[Waiting]:
    """The proposals that wait, each with what approving it now would do."""
    from scp.engine import approvals

    return approvals.review(workspace)


# Sessions


def start(
    workspace: Workspace,
    task: str | None = None,
    *,
    files: Sequence[Location] = (),
    agent: str | None = None,
    budget: int | None = None,
    semantic: bool = False,
    instructions: str | None = None,
    blocks: Sequence[str] = (),
    purpose: Purpose | None = None,
    format: ReplyFormat = "json",
) -> Started:
    """Open a session. A feature gives its own `instructions`, `blocks` before the task, and a `purpose`."""
    from scp.engine import start
    from scp.engine.news import Reader

    if format not in get_args(ReplyFormat):
        raise UsageError(f"There is no format {format!r}.", fix='Give "json" or "markdown".')
    if format == "markdown":
        purpose = {**(purpose or {}), "format": format}
    # An extract is about its source alone.
    reader = None if purpose and purpose.get("kind") == "extract" else Reader(agent)
    briefing = start.brief(workspace, task, budget, files=files, semantic=semantic, reader=reader)
    return start.open_session(workspace, briefing, task, agent, instructions, blocks, purpose)


def start_for_agent(
    workspace: Workspace,
    task: str | None = None,
    *,
    files: Sequence[Location] = (),
    agent: str | None = None,
    budget: int | None = None,
    at_once: bool = False,
    conversation: str | None = None,
) -> Started:
    """Open a session for an agent that will name it in its proposals. `at_once` waits for no long indexing."""
    from scp.engine import agent_sessions
    from scp.engine.news import Reader

    reader = Reader(agent, conversation)
    return agent_sessions.start_for_agent(workspace, task, agent, budget, files, at_once, reader)


def continue_after(workspace: Workspace, result: Result, session: str, agent: str | None) -> Started:
    """The session for an agent to go on with, once a proposal of `session` is recorded."""
    from scp.engine import agent_sessions

    return agent_sessions.continue_after(workspace, result, session, agent)


def resume_for_agent(
    workspace: Workspace, session: str, conversation: str | None = None
) -> tuple[Started, list[Change]] | None:
    """A new session, and what has changed since the pack of `session`. None if that cannot be found."""
    from scp.engine import agent_sessions

    return agent_sessions.resume_for_agent(workspace, session, conversation)


def note_cut_pack(workspace: Workspace, started: Started) -> None:
    """Tell the gate that the agent was given only a part of its session's pack."""
    from scp.engine import agent_sessions

    agent_sessions.note_cut_pack(workspace, started)


def find_session(workspace: Workspace, session: str) -> SessionRecord | None:
    """A session of this project, wherever it was started."""
    from scp.engine import sessions

    # A project that was deleted has no sessions, even if another now has its name.
    workspace.store.load()
    return sessions.find_session(workspace, session)


def has_session(workspace: Workspace, session: str) -> bool:
    return sessions_of(workspace.store).get(session) is not None


def allow_caveats(workspace: Workspace, session: str, allowed: bool) -> None:
    """For a plan's last revision, of which what it still lacks is only a warning."""
    sessions = sessions_of(workspace.store)
    record = sessions.get(session)
    if record:
        sessions.update(record._replace(purpose={**record.purpose, "caveats": allowed}))


def end_session(workspace: Workspace, session: str) -> None:
    """Keep a session from being taken for that of a later reply. It can still be closed by name."""
    sessions = sessions_of(workspace.store)
    record = sessions.get(session)
    if record:
        sessions.close(record)


# Writing. Each of these ends in `commit.py`.


def close(workspace: Workspace, text: str, route: Route, session: str | None = None) -> Result:
    """Gate a model's reply, and record its proposal."""
    from scp.engine import close

    return close.close(workspace, text, route, session)


def close_file(
    workspace: Workspace,
    data: bytes,
    name: str,
    route: Route,
    session: str | None = None,
    *,
    current: bool = False,
) -> Result:
    """The same for a reply as it was saved. With `current` it is a patch on the current state, whatever it says."""
    from scp.engine import close

    return close.close_file(workspace, data, name, route, session, current=current)


def close_answer(workspace: Workspace, answer: str, route: Route) -> Result | None:
    """Gate a proposal that an agent wrote into its answer to a user. None if the answer holds none."""
    from scp.engine import close

    return close.close_answer(workspace, answer, route)


def filter_answer() -> AnswerFilter:
    """A filter that takes the proposal out of an answer while it arrives."""
    from scp.reply.stream import AnswerFilter

    return AnswerFilter()


def propose(
    workspace: Workspace,
    proposal: object,
    route: Route,
    session: str | None = None,
    *,
    seen: View | None = None,
) -> Result:
    """Gate a proposal and record it. Unless it names a session, it is against `seen`, or the current state."""
    from scp.engine import close

    return close.propose(workspace, proposal, route, session, view=seen)


def approve(
    workspace: Workspace,
    proposal_id: str,
    approval: Approval,
    *,
    agent: str | None = None,
    key: Path | None = None,
    confirm: Confirm | None = None,
) -> Result:
    """Apply a pending proposal, if `confirm` agrees. With `key` the approval is signed."""
    from scp.engine import approvals

    return approvals.approve(workspace, proposal_id, approval, agent=agent, key=key, confirm=confirm)


def reject(
    workspace: Workspace,
    proposal_id: str,
    reason: str | None = None,
    *,
    agent: str | None = None,
    keep_rest: bool = False,
) -> Result:
    """Refuse a pending proposal or, with `keep_rest`, only its protected part and what depends on that."""
    from scp.engine import approvals

    return approvals.reject(workspace, proposal_id, reason, agent=agent, keep_rest=keep_rest)


def revert(workspace: Workspace, version: int, route: Route, reason: str | None = None) -> Result:
    """Undo one version by recording its inverse."""
    from scp.engine import revert

    return revert.revert(workspace, version, route, reason)


def reconcile(workspace: Workspace, route: Route, reason: str | None = None) -> Result:
    """Put a hand edit of the state file through the gate."""
    from scp.engine import reconcile

    return reconcile.reconcile(workspace, route, reason)


def discard_edit(workspace: Workspace, agent: str | None = None) -> Result:
    """Drop a hand edit of the state file. It is saved aside."""
    from scp.engine import reconcile

    return reconcile.discard_edit(workspace, agent)


def merge(
    workspace: Workspace,
    route: Route,
    *,
    keep: Side | None = None,
    revision: str | None = None,
    key: Path | None = None,
) -> Result:
    """Join two branches' versions, and apply the deferred proposals that have reached the trunk."""
    from scp.engine.branches import merge
    from scp.engine.branches.choices import Choices

    return merge.merge(workspace, Choices(keep, revision, route.approval, key, route.dry_run, route.agent))


def upgrade(workspace: Workspace, route: Route) -> Result:
    """Move the project to the newest format, if a person has confirmed."""
    from scp.engine import upgrade

    return upgrade.upgrade(workspace, route)


def older_releases(workspace: Workspace) -> list[Finding]:
    """What else must be upgraded before the project is."""
    from scp.engine import upgrade

    return upgrade.find_older_releases(workspace)


# Stores


def render(workspace: Workspace, folder: Path) -> Rendered:
    """Write the pages again. Those of a project with no working tree go into `folder`."""
    from scp.engine import stores

    return stores.render_pages(workspace, folder)


def open_to_copy(source: str, name: str | None, folder: str) -> Workspace:
    from scp.engine import stores

    return stores.open_source(source, name, folder)


def copy(workspace: Workspace, target: str, *, name: str | None, new_name: str | None, folder: str) -> Copied:
    """Copy a whole project to a folder or a database."""
    from scp.engine import stores

    return stores.copy_to(workspace, target, name, new_name, folder)


def list_projects(location: str, folder: str) -> tuple[str, dict[str, int]]:
    """A database's address without its password, and the version of each of its projects."""
    from scp.engine import stores

    return stores.list_projects(location, folder)


def connect(url: str) -> Database:
    """A database's pool of connections, which lasts while it is held. Nothing is connected to yet."""
    from scp.store.address import parse_address
    from scp.store.sql.database import database_at

    return database_at(parse_address(url))


def project_names(database: Database, *, with_pending: bool = False) -> list[str]:
    from scp.store.sql import projects

    return projects.projects_with_pending(database) if with_pending else list(projects.projects_in(database))


def delete_project(location: str, name: str, *, folder: str | None = None, root: Root = ...) -> None:
    """Delete a project of a database, with what this machine keeps of it."""
    from scp.engine import stores

    stores.delete_project(location, name, folder, root)


def raise_if_deleted(workspace: Workspace) -> None:
    """Raise NoProjectError if the project has been deleted from its database."""
    if not workspace.is_in_files:
        with suppress(DamagedError, StoreError):
            workspace.store.load()


def forget_index(workspace: Workspace) -> None:
    """Drop the index that this process keeps in memory for a project that is apart."""
    from scp.context import in_memory

    in_memory.forget_index(workspace.local)


def read_policy(workspace: Workspace) -> StoredPolicy:
    """The policy that a database holds for the project, and who set it."""
    from scp.engine import stores

    return stores.read_policy(workspace)


def set_policy(workspace: Workspace, name: str, text: str | None, folder: Path) -> None:
    """Put a shipped policy in force or, with its `text`, a policy file."""
    from scp.engine import stores

    stores.set_policy(workspace, name, text, folder)
