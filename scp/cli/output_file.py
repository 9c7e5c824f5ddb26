"""Writing the file that `-o` names."""

import os
from pathlib import Path

from scp.disk import explain_failure, replace_file
from scp.errors import UsageError
from scp.file_names import JOURNAL_FILE, SETTINGS_FILE, STATE_FILE


def write_output(name: str, text: str, root: Path | None) -> None:
    """A reader never sees half of the file. A link is followed, and a pipe or a device is written to."""
    path = Path(os.path.realpath(name))
    if root and path in (root / STATE_FILE, root / JOURNAL_FILE, root / SETTINGS_FILE):
        raise UsageError(f"{name} is one of the project's own files.", fix="Give -o another name.")
    data = text.encode(errors="backslashreplace")
    with explain_failure("write", name):
        if Path(name).exists() and not Path(name).is_file():
            Path(name).write_bytes(data)
        else:
            replace_file(path, data)


def holds_other_work(name: str, mark: str) -> bool:
    """Whether the file has content that lacks `mark` near its start, and so is not an earlier output."""
    path = Path(name)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    return bool(start.strip()) and mark.encode() not in start
