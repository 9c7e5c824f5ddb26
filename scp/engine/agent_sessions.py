"""Sessions of an agent that has tools. It names its session in each proposal, and goes on working after one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from scp.engine.news import Reader
from scp.engine.sessions import SessionRecord, sessions_of
from scp.engine.start import Started, brief, open_session
from scp.engine.workspace import Workspace
from scp.model import sections as s
from scp.store.locations import Location

if TYPE_CHECKING:
    from scp.model.change import Change
    from scp.model.result import Result

Shown = Mapping[str, list[str]]


def start_for_agent(
    workspace: Workspace,
    task: str | None,
    agent: str | None,
    budget: int | None = None,
    files: Sequence[Location] = (),
    at_once: bool = False,
    reader: Reader | None = None,
) -> Started:
    briefing = brief(workspace, task, budget, files=files, at_once=at_once, reader=reader)
    started = open_session(workspace, briefing, task, agent)
    # Left open, the many sessions that never propose would make a bare close ambiguous.
    sessions_of(workspace.store).close(started.record)
    return started


def continue_after(workspace: Workspace, result: Result, session_id: str, agent: str | None) -> Started:
    """A session keeps its first base, where this proposal's items do not exist. So the agent gets a new one."""
    sessions = sessions_of(workspace.store)
    old = sessions.get(session_id)
    if old is None:
        return start_for_agent(workspace, None, agent)
    workspace = workspace.copy_for(workspace.acting or old.author)
    started = start_for_agent(workspace, old.task or None, old.agent or agent)
    new = started.record
    if not (result.status == "applied" and new.version == result.version == old.version + 1):
        return started

    # Nobody else wrote, so the agent knows what it was shown and what it wrote, and needs no second pack.
    sessions.close(_knowing(new, old, old.shown, result.changes))
    return started._replace(needs_pack=False)


def resume_for_agent(
    workspace: Workspace, session_id: str, conversation: str | None
) -> tuple[Started, list[Change]] | None:
    """A session for an agent that still has an earlier one's pack, and the changes that it must be told.

    None if what it saw cannot be found.
    """
    from scp.engine.seen import session_base
    from scp.gate.diff import diff

    sessions = sessions_of(workspace.store)
    old = sessions.get(session_id)
    if old is None:
        return None
    started = start_for_agent(
        workspace, old.task or None, old.agent, at_once=True, reader=Reader(old.agent, conversation)
    )
    view = started.briefing.view
    base = session_base(workspace, view, old)
    if base.is_lost:
        return None
    changes = diff(base.state, view.state)
    sessions.close(_knowing(started.record, old, base.shown or {}, changes))
    return started._replace(needs_pack=False), changes


def note_cut_pack(workspace: Workspace, started: Started) -> None:
    """No item then counts as shown, so the agent can change one only by naming it."""
    shown: dict[str, list[str]] = {section: [] for section in s.list_sections(started.briefing.view.state)}
    sessions_of(workspace.store).close(started.record._replace(shown=shown, digests=[]))


def _knowing(new: SessionRecord, old: SessionRecord, seen: Shown, changes: list[Change]) -> SessionRecord:
    """The new session, for an agent that knows what the old one was shown, and these changes."""
    shown = {section: list(keys) for section, keys in seen.items()}
    for change in changes:
        if change.after is not None and change.section in shown:
            shown[change.section].append(s.key_of(change.after))
    return new._replace(shown=shown, digests=old.having_written(changes).digests)
