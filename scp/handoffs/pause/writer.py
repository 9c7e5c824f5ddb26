"""Writing the pause file from the state, the journal, git and the test command."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import takewhile
from pathlib import Path
from typing import TypedDict, TypeVar

import yaml

from scp.codes import Code
from scp.disk import explain_failure, inside, read_file, replace_file, save_aside
from scp.engine.view import View, current_view
from scp.engine.workspace import Workspace
from scp.errors import InputError, ScpError
from scp.file_names import PAUSE_FILE, STATE_FILE
from scp.handoffs.pause.next_step import next_step
from scp.handoffs.pause.passing_tests import Count, count_tests
from scp.handoffs.pause.work_start import WorkStart, load_start
from scp.handoffs.refusals import RefusedError, secret_warnings, working_tree
from scp.model import sections as s
from scp.model.agenda import next_task, open_actions
from scp.model.finding import Finding
from scp.model.stored import StoredAction, StoredState
from scp.model.warnings import warning
from scp.render.lines import item_line
from scp.render.posing import quote_if_posing
from scp.repo.git import git
from scp.repo.pause_note import MOST_BYTES, RECENT_DECISIONS, Note
from scp.repo.pause_reader import read_note
from scp.text.display import clip, one_line

T = TypeVar("T")

_TITLE = "# Continue here\n\nWritten by `scp session pause`. `scp session resume` takes it up.\n\n"
_MOST_LISTED = 100


class Context(TypedDict):
    files_modified: list[str]
    key_findings: list[str]
    next_action: str


class Fields(TypedDict):
    """The file's YAML, in its order."""

    session_id: str
    paused_at: str
    scp: Mapping[str, object]
    phase: str
    plan: str
    position: Mapping[str, str]
    progress: dict[str, object]
    decisions: list[str]
    blockers: list[str]
    context: Context


@dataclass(frozen=True)
class Pause:
    fields: Fields
    commit: str | None
    findings: list[Finding]


def pause(
    workspace: Workspace,
    *,
    next_action: str | None = None,
    key_findings: Sequence[str] = (),
    baseline: int | None = None,
    run_tests: bool = True,
    commit: bool = False,
) -> Pause:
    """Write the pause file. The one that was there is kept in the local folder."""
    view = current_view(workspace)
    root = working_tree(workspace)
    old = read_file(root, PAUSE_FILE)
    earlier = _read_own_note(old, view)
    start = load_start(workspace.store.local) or _start_after(earlier)
    tests = count_tests(root, view.config.settings) if run_tests else Count()
    fields = _gather_fields(workspace, view, start, root)
    fields["progress"]["test_baseline"] = _format_count(start.passing if baseline is None else baseline)
    fields["progress"]["test_current"] = _format_count(tests.passing)
    context = fields["context"]
    context["key_findings"] = [*filter(None, map(one_line, key_findings)), *context["key_findings"]]
    context["next_action"] = one_line(next_action or "") or context["next_action"]
    findings = [*view.findings, *tests.findings, *secret_warnings(fields, PAUSE_FILE, view.config.policy)]
    data = _encode(fields)
    with explain_failure("write", PAUSE_FILE):
        if old is not None:
            copy = save_aside(workspace.store.local, PAUSE_FILE, old)
            if earlier is None:
                message = f"The {PAUSE_FILE} that was here is kept in {copy}."
                findings.append(warning(Code.SAVED_ASIDE, message))
        replace_file(inside(root, PAUSE_FILE), data)
    commit_id = _commit(root, fields["session_id"]) if commit else None
    return Pause(fields, commit_id, findings)


def _read_own_note(data: bytes | None, view: View) -> Note | None:
    try:
        note = read_note(data or b"", PAUSE_FILE)
    except InputError:
        return None
    return note if note.project == view.head.entry.project else None


def _start_after(earlier: Note | None) -> WorkStart:
    """With no resume on record, the work began at the last pause."""
    if earlier is None:
        return WorkStart()
    return WorkStart(version=earlier.version, passing=earlier.tests_at_pause)


def _encode(fields: Fields) -> bytes:
    body = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=MOST_BYTES)
    data = f"{_TITLE}```yaml\n{body}```\n".encode()
    if len(data) > MOST_BYTES:
        raise RefusedError(f"{PAUSE_FILE} would be larger than 1 MB.", fix="Say less.", code=Code.TOO_LARGE)
    return data


def _gather_fields(workspace: Workspace, view: View, start: WorkStart, root: Path) -> Fields:
    state = view.state
    arrived, notes = _read_news(workspace, view, start.version or 0)
    in_force = s.in_force(state)
    recent = {decision["id"] for decision in in_force[-RECENT_DECISIONS:]}
    decided = [item for item in in_force if item["id"] in recent or (s.DECISIONS, item["id"]) in arrived]
    finished = [action for action in s.actions(state, s.DONE) if (s.DONE, s.key_of(action)) in arrived]
    blocked = s.actions(state, s.BLOCKED)
    new_risks = [item_line(s.RISKS, risk) for risk in state["risks"] if (s.RISKS, risk["id"]) in arrived]
    task = next_task(state)
    subject = task["text"] if task else state["name"]
    slug = re.sub(r"\W+", "-", clip(subject, 40).casefold()).strip("-")
    return {
        "session_id": f"{workspace.today()}-{slug or 'pause'}",
        "paused_at": workspace.now(),
        "scp": {
            "format": view.state["format"],
            "project": view.head.entry.project,
            "version": view.head.version,
        },
        "phase": one_line(task.get("phase", "none")) if task else "none",
        "plan": STATE_FILE if (root / STATE_FILE).exists() else "the project's database",
        "position": _position(state, task),
        "progress": {
            "tasks_done": [{**_task(action), "status": "done"} for action in finished[-_MOST_LISTED:]],
            "tasks_remaining": _shorten([_task(action) for action in (*open_actions(state), *blocked)]),
        },
        "decisions": [item_line(s.DECISIONS, decision) for decision in decided[-_MOST_LISTED:]],
        "blockers": _shorten([item_line(s.BLOCKED, action) for action in blocked]),
        "context": {
            "files_modified": _shorten(_changed_files(root, start.commit)),
            "key_findings": [*new_risks, *notes][-_MOST_LISTED:],
            "next_action": next_step(state),
        },
    }


def _read_news(workspace: Workspace, view: View, since: int) -> tuple[set[tuple[str, str]], list[str]]:
    """The section and key of each item that entered a list after that version, and the journal's notes."""
    walk = workspace.store.walk(view.head.entry.hash, limit=10 * _MOST_LISTED)
    entries = list(takewhile(lambda entry: entry.version > since, walk))
    changes = [*view.overlay, *(change for entry in entries for change in entry.changes)]
    notes = [quote_if_posing(one_line(note)) for entry in reversed(entries) for note in entry.notes]
    arrived = {(change.section, change.key) for change in changes if change.enters(change.section)}
    return arrived, notes


def _position(state: StoredState, task: StoredAction | None) -> dict[str, str]:
    done = s.actions(state, s.DONE)
    return {
        "last_completed_task": one_line(s.key_of(done[-1])) if done else "none",
        "next_task": one_line(s.key_of(task)) if task else "none",
        "wave": str(_wave(state, task)) if task else "none",
    }


def _task(action: StoredAction) -> dict[str, str | None]:
    return {"id": action.get("id"), "title": one_line(action["text"])}


def _shorten(found: Sequence[T]) -> list[T | str]:
    if len(found) <= _MOST_LISTED:
        return [*found]
    return [*found[:_MOST_LISTED], f"and {len(found) - _MOST_LISTED:,} more"]


def _format_count(passing: int | None) -> str:
    return "not measured" if passing is None else f"{passing} passing"


def _wave(state: StoredState, task: StoredAction) -> int:
    """One more than the longest chain of actions that the task depends on."""
    actions = [action for section in s.ACTIONS for action in s.actions(state, section)]
    graph = {action["id"]: action.get("depends_on", []) for action in actions if "id" in action}
    waves: dict[str, int] = {}
    for name in TopologicalSorter(graph).static_order():
        waves[name] = 1 + max((waves[other] for other in graph.get(name, ())), default=0)
    return waves.get(task.get("id", ""), 1)


def _changed_files(root: Path, since: str | None) -> list[str]:
    commit = since if since and re.fullmatch(r"[0-9a-f]{40,64}", since) else "HEAD"
    listings = (
        git(root, "diff", "--name-only", "--relative", "-z", commit, "--")
        or git(root, "diff", "--name-only", "--relative", "-z", "--cached"),
        git(root, "ls-files", "--others", "--exclude-standard", "-z"),
    )
    names = {name for listing in listings for name in (listing or "").split("\0")}
    return [one_line(name) for name in sorted(names - {"", PAUSE_FILE}) if not name.startswith(".scp/")]


def _commit(root: Path, session: str) -> str | None:
    """Only the pause file: whatever else is staged stays staged."""
    steps = (("add", "--", PAUSE_FILE), ("commit", "-m", f"Pause work: {session}", "--", PAUSE_FILE))
    if any(git(root, *step) is None for step in steps):
        raise ScpError(
            f"{PAUSE_FILE} is written, but git did not commit it.",
            fix=f"Run `git add {PAUSE_FILE} && git commit {PAUSE_FILE}` to see why.",
            code=Code.COMMIT_FAILED,
        )
    return git(root, "rev-parse", "HEAD")
