"""What has happened since the last closeout. Every session is told at its start, a line for each matter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scp.engine.conversations import Conversation, last_closeout, list_conversations
from scp.engine.view import View
from scp.engine.workspace import Workspace
from scp.errors import ScpError
from scp.file_names import LOCAL_FOLDER, PAUSE_FILE
from scp.model.entry import Entry
from scp.model.warnings import Reminder
from scp.render.budget import weight
from scp.render.describe import describe
from scp.repo.handoff_files import PENDING, list_handoffs, read_handoff
from scp.repo.pause_note import find_open_note
from scp.repo.uncovered import MOST_COMMITS, Uncovered, find_uncovered
from scp.store import history
from scp.text.display import clip, count, one_line

if TYPE_CHECKING:
    from scp.model.proposed import Pending

BUDGET = 450
"""In tokens, for all the lines."""
_MOST_OF_A_KIND = 2
_MOST_NAMED = 6
"""Commits, files or changes in one line."""
_ENTRIES_BACK = 20
_LONGEST_NAME = 48
_LONGEST_DETAIL = 600


class Reader(NamedTuple):
    agent: str | None = None
    conversation: str | None = None
    """Its own, which is no news to it."""


class _Matter:
    def __init__(self, lead: str, detail: str = "") -> None:
        self.lead = lead
        """Our own words, with the way to the rest."""
        self.detail = detail
        """Other people's words. They are shortened until all matters fit."""

    def line(self) -> str:
        return f"{self.lead}: {self.detail}" if self.detail else f"{self.lead}."


def gather_news(
    workspace: Workspace,
    view: View,
    pending: Sequence[Pending],
    instructions: Sequence[Reminder],
    reader: Reader,
) -> list[str]:
    """The lines. Proposals that wait are not among them, since they have a block of their own.

    `instructions` has a finding for each imported instruction file that has changed.
    """
    kinds = [list(_refusals(workspace, view, pending)), list(_instructions(instructions))]
    root = workspace.root
    if root and _is_worked_in(workspace, root):
        recorded_at = int(datetime.fromisoformat(view.head.entry.time).timestamp()) * 10**9
        uncovered = find_uncovered(root, view.basics, last_closeout(root), recorded_at)
        kinds += [
            list(_pauses(root, view)),
            list(_handoffs(workspace, root, view, reader.agent)),
            list(_conversations(root, uncovered, reader.conversation)),
            list(_code(uncovered, view)),
        ]
    # The first of each kind has room before the second of any.
    matters = [kind[place] for place in range(_MOST_OF_A_KIND) for kind in kinds if place < len(kind)]
    return _fit(matters, view)


def _is_worked_in(workspace: Workspace, root: Path) -> bool:
    """A service that opens a database has a working tree too, which is none of its users' business."""
    return workspace.is_in_files or (root / "scp.toml").exists() or (root / LOCAL_FOLDER / "hooks").exists()


def _refusals(workspace: Workspace, view: View, pending: Sequence[Pending]) -> Iterator[_Matter]:
    """A person's own commands after a refusal do not hide it, since no session has heard of it then."""
    store, head = workspace.store, view.head.entry.hash
    proposals: list[Entry | Pending] = [proposal for proposal in reversed(pending) if proposal.deferred]
    if any(store.walk(head, mentioning='"refusal":', limit=_ENTRIES_BACK)):
        proposals += store.walk(head, limit=_ENTRIES_BACK)
    for proposal in proposals:
        refusal = proposal.refusal
        if refusal:
            from scp.model.change import Change

            changes = map(Change.model_validate, refusal.refused.get("changes", [])[:_MOST_NAMED])
            held = "; ".join(describe(change) for change in changes)
            lead = f"{_name(refusal.by)} refused {proposal.id}, so none of it is recorded"
            yield _Matter(lead, f'"{refusal.reason or "no reason given"}". It held: {held}')
        elif (proposal.session or proposal.via == "close") and not proposal.approval:
            return


def _instructions(findings: Sequence[Reminder]) -> Iterator[_Matter]:
    if findings:
        lead = (
            f"Rules in the pack may be out of date, since {count(len(findings), 'imported instruction file')} "
            "changed or went (`scp-continuity check` tells which rules)"
        )
        yield _Matter(lead, "; ".join(str(finding.file) for finding in findings[:_MOST_NAMED]))


def _pauses(root: Path, view: View) -> Iterator[_Matter]:
    try:
        note = find_open_note(root, view.head.entry, view.state)
    except ScpError as error:
        yield _Matter(f"Work was paused, but {PAUSE_FILE} cannot be read", error.message)
        return
    if note:
        age = "" if note.version in (None, view.head.version) else f" at v{note.version}"
        yield _Matter(f"Work was paused{age} (`scp-continuity session resume` tells all)", note.summary())


def _handoffs(workspace: Workspace, root: Path, view: View, agent: str | None) -> Iterator[_Matter]:
    """An agent with no name learns only for whom a handoff waits."""
    for file in list_handoffs(root, view.basics.handoffs_root, PENDING):
        handoff = read_handoff(root, file)
        if handoff is None or handoff.project != view.head.entry.project:
            continue
        if agent and agent.strip().lower() != handoff.addressee:
            continue
        if not history.is_absorbed(workspace.store, view.head, handoff.id, handoff.addressee):
            addressee = _name(handoff.addressee)
            command = f'scp-continuity savepoint absorb --agent "{addressee}"'
            lead = f"A handoff from {_name(handoff.sender)} waits for {addressee} (`{command}` previews it)"
            yield _Matter(lead, "; ".join(handoff.notes) if agent else "")


def _conversations(root: Path, uncovered: Uncovered, own: str | None) -> Iterator[_Matter]:
    others = [seen for seen in list_conversations(root) if not seen.is_covered and seen.id != own]
    worked = [seen for seen in others if seen.stage != "started"]
    if not worked and (uncovered.commits or uncovered.files):
        # An older set-up has no hook that sees a turn begin.
        worked = others[:1]
    for conversation in worked:
        yield _Matter(_describe_conversation(conversation))


def _describe_conversation(conversation: Conversation) -> str:
    moment = datetime.fromtimestamp(conversation.active_at / 10**9, UTC)
    text = (
        f"A {_name(conversation.host)} conversation, last active {moment:%Y-%m-%d %H:%M} UTC, "
        "ended without a closeout or is still going on"
    )
    if conversation.transcript and conversation.transcript.exists():
        command = f"scp-continuity extract --conversation {_name(conversation.id)}"
        text += f". `{command}` recovers what was said in it"
    return text


def _code(uncovered: Uncovered, view: View) -> Iterator[_Matter]:
    commits, files = uncovered
    parts = []
    if commits:
        more = " or more" if len(commits) == MOST_COMMITS else ""
        subjects = [
            f"{commit.id} {clip(_mask(commit.subject, view), 80)}" for commit in commits[: _MOST_NAMED + 1]
        ]
        parts.append((count(len(commits), "commit") + more, subjects))
    if files:
        parts.append((count(len(files), "uncommitted file"), files))
    for what, names in parts:
        ending = "; …" if len(names) > _MOST_NAMED else ""
        yield _Matter(f"No closeout covers {what}", "; ".join(names[:_MOST_NAMED]) + ending)


def _fit(matters: list[_Matter], view: View) -> list[str]:
    while len(matters) > 1 and sum(weight(matter.lead) for matter in matters) > 0.7 * BUDGET:
        matters.pop()
    for matter in matters:
        matter.detail = clip(one_line(_mask(matter.detail, view)), _LONGEST_DETAIL)
    while sum(weight(matter.line()) for matter in matters) > BUDGET:
        longest = max(matters, key=lambda matter: weight(matter.detail))
        if not longest.detail:
            break
        room = len(longest.detail) * 4 // 5
        longest.detail = clip(longest.detail, room) if room > 10 else ""
    return [matter.line() for matter in matters]


def _mask(text: str, view: View) -> str:
    """A commit's subject or a file has not been through the gate, and this goes to a model's provider."""
    from scp.gate.rules.secrets import without_credentials

    return without_credentials(text[: 10 * _LONGEST_DETAIL], view.basics)


def _name(text: str) -> str:
    return clip(one_line(text), _LONGEST_NAME)
