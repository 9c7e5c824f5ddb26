"""Taking work up again: from a pause file if there is one, and otherwise from the state."""

from pathlib import Path

from scp.codes import Code
from scp.disk import explain_failure, save_aside
from scp.engine.view import View, current_view
from scp.engine.workspace import Workspace
from scp.errors import DamagedError, InputError
from scp.file_names import PAUSE_FILE, STATE_FILE
from scp.handoffs.pause.briefing import Briefing
from scp.handoffs.pause.drift import compare_test_counts, update_note
from scp.handoffs.pause.next_step import note_from_state, standing
from scp.handoffs.pause.passing_tests import Count, count_tests
from scp.handoffs.pause.work_start import WorkStart, save_start
from scp.model.finding import Finding
from scp.model.warnings import warning
from scp.repo.git import git
from scp.repo.pause_note import Note, find_notes
from scp.store.files import FileStore
from scp.text.display import count


def resume(
    workspace: Workspace, note: Note | None = None, *, run_tests: bool = True, clear: bool = False
) -> Briefing:
    """Say where to go on. With no `note` the project's pause file is read, and `clear` then moves it away."""
    view, findings = _recover_view(workspace)
    root = workspace.store.root
    found = find_notes(root) if root and not note else []
    if found:
        note = found[0]
    if note and note.project not in ("", view.head.entry.project):
        message = f"{note.file} is another project's."
        fix = "Resume it in its own project, or remove it."
        raise InputError(message, fix=fix, code=Code.FOREIGN_PROJECT, file=note.file)
    if len(found) > 1:
        message = f"This is the newest of {len(found)} pause files. Another is {found[1].file}."
        findings.append(warning(Code.SEVERAL_PAUSE_FILES, message, "To resume another, name it."))
    settings = view.config.settings
    has_tests = settings.test_command in settings.commands or (note and note.tests_at_pause is not None)
    tests = count_tests(root, settings) if root and run_tests and has_tests else Count()
    findings += tests.findings
    waiting = workspace.store.pending(view.head)
    if waiting:
        message = f"Waiting, and not in the state: {count(len(waiting), 'proposal')}."
        findings.append(warning(Code.PENDING_LEFT_OUT, message, "scp review"))
    commit = git(root, "rev-parse", "HEAD") if root else None
    start = WorkStart(version=view.head.version, commit=commit, passing=tests.passing)
    save_start(workspace.store.local, start)
    if note is None:
        return Briefing(standing(view.state), note_from_state(view.state), tests.passing, findings)
    current, drift = update_note(note, view.state, root)
    if root and clear and found:
        findings.append(_move_away(note, root, workspace.store.local))
    findings = [*compare_test_counts(note, tests.passing), *drift, *findings]
    return Briefing("paused", current, tests.passing, findings)


def _recover_view(workspace: Workspace) -> tuple[View, list[Finding]]:
    """Rebuild an unreadable state file. A newer format or a git conflict is left for its own command."""
    store = workspace.store
    notices = []
    try:
        view = current_view(workspace)
    except (DamagedError, InputError) as error:
        is_unreadable = error.file == STATE_FILE and error.code in (DamagedError.code, InputError.code)
        if not (is_unreadable and isinstance(store, FileStore)):
            raise
        head, copy = store.restore_state_file()
        message = f"{error.message} v{head.version} is rebuilt from the journal; the file is kept in {copy}."
        notices.append(warning(Code.RECOVERED, message))
        view = current_view(workspace)
    return view, [*notices, *view.findings]


def _move_away(note: Note, root: Path, local: Path) -> Finding:
    with explain_failure("remove", note.file):
        copy = save_aside(local, PAUSE_FILE, (root / note.file).read_bytes())
        (root / note.file).unlink()
    return Finding(code=Code.SAVED_ASIDE, severity="info", message=f"{note.file} is now {copy}.")
