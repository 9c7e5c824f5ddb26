"""Starting a session: assembling its prompt, and noting what it was shown."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from scp import events
from scp.codes import Code
from scp.disk import read_file
from scp.engine.news import Reader, gather_news
from scp.engine.relevance import read_project, relevant_block, relevant_to, stale_block
from scp.engine.scopes import find_required
from scp.engine.sessions import SessionRecord, item_digest, sessions_of
from scp.engine.view import View
from scp.engine.workspace import Workspace, new_id
from scp.errors import DamagedError, StoreError, UsageError
from scp.model import sections as s
from scp.model.stored import Item, Purpose, StoredState
from scp.model.warnings import Reminder, as_findings, warning, warning_from
from scp.render.budget import Pack, fit_pack, weight
from scp.render.merit import Focus
from scp.render.oversize import advise_on_size
from scp.render.prompt import Prompt, bootstrap_prompt, markdown_prompt, news_block, pending_block
from scp.render.tokens import estimate_tokens
from scp.repo.instruction_files import find_changed_instructions
from scp.repo.staleness import stale_state
from scp.store.locations import Location
from scp.text.display import clip, without_surrogates

if TYPE_CHECKING:
    from scp.model.finding import Finding


class Briefing(NamedTuple):
    """All that a session is told about the project."""

    view: View
    pack: Pack
    blocks: list[str]
    """What follows the pack: retrieved text, the news and pending proposals."""
    decisions: list[str]
    """The IDs retrieved for the task, best first."""
    warnings: list[Finding | Reminder]
    news: list[str]
    """What has happened since the last closeout. One of the blocks holds these lines."""

    @property
    def findings(self) -> list[Finding]:
        return as_findings(self.warnings)


class ShownTokens(TypedDict):
    pack: int
    prompt: int


class ShownSession(TypedDict):
    session: str
    version: int
    prompt: str
    pack: str
    tokens: ShownTokens
    decisions: list[str]
    omitted: dict[str, int]


class Started(NamedTuple):
    record: SessionRecord
    briefing: Briefing
    prompt: Prompt
    warnings: list[Finding | Reminder]
    needs_pack: bool = True
    """False if the agent knows all of it from its last session."""

    @property
    def findings(self) -> list[Finding]:
        return as_findings(self.warnings)

    @property
    def session(self) -> str:
        return self.record.id

    def stored(self) -> ShownSession:
        pack = self.briefing.pack
        prompt = self.prompt.text
        return {
            "session": self.session,
            "version": self.briefing.view.head.version,
            "prompt": prompt,
            "pack": pack.text,
            "tokens": {"pack": estimate_tokens(pack.text), "prompt": estimate_tokens(prompt)},
            "decisions": self.briefing.decisions,
            "omitted": pack.omitted,
        }


def brief(
    workspace: Workspace,
    task: str | None = None,
    budget: int | None = None,
    *,
    files: Sequence[Location] = (),
    at_once: bool = False,
    semantic: bool = False,
    reader: Reader | None = None,
) -> Briefing:
    """It opens no session. Only a `reader` is told the news, which takes git."""
    if budget is not None and budget < 1:
        raise UsageError("The budget must be a positive number of tokens.")
    view, source = read_project(workspace)
    budget = budget or view.basics.budget
    warnings: list[Finding | Reminder] = list(view.findings)
    warnings += stale_state(workspace.root, view.head, view.basics.stale_commits)
    instructions = []
    if workspace.root:
        instructions = find_changed_instructions(partial(read_file, workspace.root), view.state)
    warnings += instructions
    try:
        proposals = workspace.store.pending(view.head)
    except DamagedError as error:
        proposals = []
        warnings.append(warning_from(error))
    relevant = relevant_to(source, task, files, at_once=at_once, semantic=semantic)
    required = find_required(workspace.root, view.with_inherited, relevant.files)
    pack = fit_pack(
        view.with_inherited, budget, Focus(relevant.preferred, required, relevant.gists, relevant.citations)
    )
    warnings += _warn_of_size(view.state, pack, budget, required)
    pending = pending_block([proposal for proposal in proposals if not proposal.deferred])
    stale = stale_block(relevant, pack)
    retrieved = relevant_block(relevant, pack, view.basics.search_budget - weight(pending + stale))
    news = gather_news(workspace, view, proposals, instructions, reader) if reader else []
    blocks = [retrieved, stale, news_block(news), pending]
    return Briefing(view, pack, blocks, relevant.decisions, [*warnings, *relevant.findings], news)


def open_session(
    workspace: Workspace,
    briefing: Briefing,
    task: str | None,
    agent: str | None,
    instructions: str | None = None,
    blocks: Sequence[str] = (),
    purpose: Purpose | None = None,
) -> Started:
    """Note what the session is shown, and make its prompt. `instructions` replace the rules and the reply format."""
    view = briefing.view
    session = SessionRecord(
        id=new_id("s", 8),
        base=view.head.entry.hash,
        version=view.head.version,
        started_ns=time.time_ns(),
        agent=agent and without_surrogates(agent),
        author=workspace.acting,
        task=task and without_surrogates(task),
        shown=briefing.pack.shown,
        overlay=view.overlay,
        borrowed=view.borrowed,
        purpose=purpose or {},
        digests=[item_digest(item) for item in _items_in(briefing)],
    )
    warnings = list(briefing.warnings)
    try:
        sessions_of(workspace.store).save(session)
    except (OSError, StoreError) as error:
        message = f"The session cannot be noted: {error}"
        fix = "Make the project writable before you close the session."
        warnings.append(warning(Code.SESSION_NOT_SAVED, message, fix))
    blocks = [*briefing.blocks, *blocks]
    if session.purpose.get("format") == "markdown":
        prompt = markdown_prompt(view.state, briefing.pack, blocks, view.free_ids(), session.id, task)
    else:
        prompt = bootstrap_prompt(
            view.state, briefing.pack, blocks, view.free_ids(), session.id, task, instructions
        )
    events.emit("session.started", project=workspace.name, session=session.id, version=session.version)
    return Started(session, briefing, prompt, warnings)


def _warn_of_size(state: StoredState, pack: Pack, budget: int, required: list[str]) -> Iterator[Reminder]:
    size = estimate_tokens(pack.text)
    if size <= budget:
        return
    message = (
        f"The pack takes about {size} tokens, past its budget of {budget}: objective, scope, hard constraints, "
        "invariants and the work in hand are never cut."
    )
    if required:
        names = clip(", ".join(required), 60)
        message += (
            f" Those with paths are in it because they govern a file in hand, or match no file: {names}."
        )
    yield Reminder(Code.OVER_BUDGET, message, advise_on_size(state))


def _items_in(briefing: Briefing) -> Iterator[Item]:
    yield briefing.view.state["objective"]
    for section, items in briefing.pack.selection.items():
        if section != s.OBJECTIVE:
            yield from items
