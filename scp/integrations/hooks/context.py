"""The text that a reader starts with: a conversation, a compacted or resumed one, or a subagent."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from scp.engine import api
from scp.engine.api import Workspace
from scp.errors import ScpError
from scp.integrations.agent_session import binding_text, ids_text, pack_text, session_text, work_text
from scp.integrations.hooks.delivery import note_briefing
from scp.integrations.hooks.notes import Note, checksum
from scp.integrations.hooks.said import Said, open_said
from scp.render.describe import describe
from scp.render.prompt import news_block
from scp.text.display import clip, visible
from scp.text.templates import read_template

MOST_BYTES = 8000
"""Hosts count characters, UTF-16 units or tokens. Text within this many bytes is within all their limits."""


def starting_context(root: Path, reader: str) -> str:
    """The pack. The reader has nothing else in its context, so any item may be said again."""
    try:
        text, started = _text_that_fits(_open_project(root), reader)
    except ScpError as error:
        text, started = _explain(error), None
    _note(root, reader, text, started, is_fresh=True)
    return text


def resuming_context(root: Path, reader: str) -> str:
    """What has changed since the reader's pack. It gets a new pack only if that is unknown, or too much to list."""
    said = Said(Note(root, reader, "said").read())
    try:
        resumed = api.resume_for_agent(_open_project(root), said.session, reader)
    except ScpError as error:
        return _explain(error)
    if resumed is None:
        return starting_context(root, reader)
    started, changes = resumed
    news = [line for line in started.briefing.news if checksum(line) not in said.news]
    if not (changes or news):
        return ""
    lines = []
    if changes:
        version = started.briefing.view.head.version
        lines.append(
            f"The project's memory has changed since this conversation's pack, and is now at v{version}:"
        )
        lines += [f"- {describe(change)}" for change in changes]
    text = visible("\n".join(filter(None, [*lines, news_block(news), ids_text(started)])))
    if not _fits(text):
        return starting_context(root, reader)
    _note(root, reader, text, started, is_fresh=False)
    return text


def subagent_context(root: Path, reader: str) -> str:
    try:
        binding = binding_text(api.brief(_open_project(root), at_once=True))
        text = f"{read_template('integrations/templates/subagent.txt')}\n{binding}"
    except ScpError as error:
        text = _explain(error)
    if not _fits(text):
        text = _cut(text, "")
    _note(root, reader, text, None, is_fresh=True)
    return text


def _open_project(root: Path) -> Workspace:
    location = os.environ.get("SCP_STORE") or root
    return api.open_project(location, os.environ.get("SCP_PROJECT") or None, folder=root)


def _explain(error: ScpError) -> str:
    # An agent that hears nothing would work as if there were no invariants.
    return (
        f"This project keeps its memory in scp, which cannot be read now: {clip(visible(str(error)), 1000)}"
    )


def _note(root: Path, reader: str, text: str, started: "api.Started | None", *, is_fresh: bool) -> None:
    """The text matters more than the note of it, so no failure here holds it back."""
    with suppress(OSError, ScpError, sqlite3.Error):
        with open_said(root, reader) as said:
            if is_fresh:
                said.forget_all()
            if started:
                said.session = started.session
                said.news = [checksum(line) for line in started.briefing.news]
        note_briefing(root, reader, text)


def _text_that_fits(workspace: Workspace, reader: str) -> tuple[str, "api.Started"]:
    agent = os.environ.get("SCP_AGENT") or None
    budget = None
    while True:
        started = api.start_for_agent(
            workspace, agent=agent, budget=budget, at_once=True, conversation=reader
        )
        text = session_text(started, read_template("integrations/templates/shell.txt").strip())
        if _fits(text):
            return text, started
        budget = min(int((budget or started.briefing.view.basics.budget) * 0.7), 1500)
        if budget < 300 or not _fits(started.briefing.pack.stable):
            break
    api.note_cut_pack(workspace, started)
    essentials = [work_text(started), news_block(started.briefing.news), ids_text(started)]
    return _cut(pack_text(started), "\n".join(filter(None, essentials))), started


def _fits(text: str) -> bool:
    return len(text.encode()) <= MOST_BYTES


def _cut(text: str, essentials: str) -> str:
    """The whole lines that there is room for, a note of the cut, and then the `essentials`."""
    ending = f"\n\n{read_template('integrations/templates/cut.txt')}{essentials}"
    kept = text.encode()[: MOST_BYTES - len(ending.encode())].decode(errors="ignore")
    return kept.rpartition("\n")[0] + ending
