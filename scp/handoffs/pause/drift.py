"""What has changed since a pause. The file is a view of the past, so where they differ the state wins."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from scp.codes import Code
from scp.disk import read_file
from scp.errors import StoreError
from scp.file_names import STATE_FILE
from scp.handoffs.pause.next_step import note_from_state
from scp.model import sections as s
from scp.model.finding import Finding
from scp.model.stored import StoredState
from scp.model.warnings import warning
from scp.render.lines import item_line
from scp.repo.pause_note import Note
from scp.text.display import one_line


def update_note(note: Note, state: StoredState, root: Path | None) -> tuple[Note, list[Finding]]:
    """Bring a note up to date with the state, and say what has changed."""
    findings = []
    today = note_from_state(state)
    why = _why_not_next(note, state, root)
    if why:
        message = f"The next task, {note.next_task}, {why}. The plan may have been revised since the pause."
        findings.append(warning(Code.TASK_LEFT_PLAN, message))
    if not note.project:
        # Another tool wrote it, so its IDs are not the state's.
        return note._replace(blockers=list(dict.fromkeys([*note.blockers, *today.blockers]))), findings
    if why:
        note = note._replace(
            next_task=today.next_task, next_title=today.next_title, next_action=today.next_action
        )
    outdated = dict(_find_outdated(note, state))
    findings += [warning(Code.CHANGED_SINCE_PAUSE, message) for message in outdated.values()]
    if note.version != state["version"]:
        message = f"The project was at v{note.version} at the pause, and is at v{state['version']}."
        findings.append(warning(Code.CHANGED_SINCE_PAUSE, message, f"`scp diff {note.version}` shows how."))
    # The state gives today's line for each blocker that has an ID.
    unnamed = [line for line in note.blockers if not s.find(state, _id_in(line))]
    blockers = list(dict.fromkeys([*today.blockers, *unnamed]))
    decisions = [line for line in note.decisions if line not in outdated]
    decisions += _successor_lines(outdated, state)
    return note._replace(blockers=blockers, decisions=decisions), findings


def compare_test_counts(note: Note, passing: int | None) -> Iterator[Finding]:
    if passing is not None and note.tests_at_pause not in (None, passing):
        message = f"Test count changed since pause ({note.tests_at_pause} → {passing})."
        yield warning(Code.TEST_COUNT_CHANGED, message, "See `git log`.")


def _why_not_next(note: Note, state: StoredState, root: Path | None) -> str | None:
    task = note.next_task
    if not task:
        return None
    for section in s.ACTIONS:
        if any(task in (action.get("id"), one_line(action["text"])) for action in s.actions(state, section)):
            return {s.DONE: "is already done", s.BLOCKED: "is now blocked"}.get(section)
    if root and not note.project and note.plan != STATE_FILE:
        with suppress(StoreError, ValueError):
            plan = (read_file(root, note.plan) or b"").decode(errors="replace")
            if re.search(rf"(?<!\w){re.escape(task)}(?!\w)", plan):
                return None
    return "is not in the plan"


def _find_outdated(note: Note, state: StoredState) -> Iterator[tuple[str, str]]:
    """Each line of the note that no longer holds, and why."""
    decisions = {decision["id"]: decision for decision in state["decisions"]}
    for line in note.decisions:
        decision = decisions.get(_id_in(line))
        if decision and decision["status"] != "accepted":
            successor = f" by {decision['superseded_by']}" if "superseded_by" in decision else ""
            yield line, f"{decision['id']} is now {decision['status']}{successor}."
    for line in note.blockers:
        found = s.find(state, _id_in(line))
        if found and found[0] != s.BLOCKED:
            yield line, f"{_id_in(line)} is no longer blocked."


def _successor_lines(outdated: Iterable[str], state: StoredState) -> list[str]:
    names = set(map(_id_in, outdated))
    successors = {decision.get("superseded_by") for decision in state["decisions"] if decision["id"] in names}
    return [
        item_line(s.DECISIONS, decision) for decision in s.in_force(state) if decision["id"] in successors
    ]


def _id_in(line: str) -> str:
    """What starts the line, which is its item's ID if that has one."""
    return line.partition(": ")[0]
