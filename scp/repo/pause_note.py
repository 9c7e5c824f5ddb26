"""What a pause file says, whichever form it has, and finding one."""

from pathlib import Path
from typing import NamedTuple

from scp.disk import explain_failure, inside
from scp.file_names import PAUSE_FILE
from scp.limits import MB
from scp.model import sections as s
from scp.model.entry import Entry
from scp.model.stored import StoredState

MOST_BYTES = 1 * MB
RECENT_DECISIONS = 5
"""How many decisions a note lists, however long ago they were made."""


class Note(NamedTuple):
    file: str
    next_action: str
    next_task: str = ""
    """An ID, where the form has them."""
    next_title: str = ""
    paused_at: str = ""
    phase: str = ""
    plan: str = ""
    done: list[str] = []
    remaining: list[str] = []
    decisions: list[str] = []
    blockers: list[str] = []
    context: list[str] = []
    files: list[str] = []
    tests_at_start: int | None = None
    tests_at_pause: int | None = None
    project: str = ""
    """The project's ID, in a file that we wrote."""
    version: int | None = None

    def summary(self) -> str:
        """The next step, and what was found."""
        findings = f" Found: {'; '.join(self.context)}" if self.context else ""
        return f"Next step: {self.next_action.rstrip('.')}.{findings}"


def find_notes(root: Path) -> list[Note]:
    """The project's own file or else, newest first, those that other tools keep under `.planning`."""
    paths = [root / PAUSE_FILE] if (root / PAUSE_FILE).exists() else root.glob(f".planning/**/{PAUSE_FILE}")
    notes = []
    for name in sorted(path.relative_to(root).as_posix() for path in paths):
        # Most projects have no such file, and need no YAML.
        from scp.repo.pause_reader import read_note

        with explain_failure("read", name), inside(root, name).open("rb") as file:
            notes.append(read_note(file.read(MOST_BYTES + 1), name))
    return sorted(notes, key=lambda note: note.paused_at, reverse=True)


def find_open_note(root: Path, newest: Entry, state: StoredState) -> Note | None:
    """The project's pause note, unless the work has gone past it."""
    note = next(iter(find_notes(root)), None)
    if note is None or note.project not in ("", newest.project):
        return None
    if not note.project:
        # Another tool wrote it, so only its day can be compared.
        return note if not note.paused_at or note.paused_at[:10] >= newest.date else None
    found = s.find(state, note.next_task) if note.next_task else None
    if found:
        section, _ = found
        return None if section == s.DONE else note
    return note if note.version == newest.version else None
