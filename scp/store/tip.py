"""Finding the journal's newest entry without reading the whole journal each time.

A local note says which entry was the only tip when the file last looked as it does now. Once git or an
editor has changed the file, it is surveyed again, and the lines that the last survey did not see are checked.
"""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scp.codes import Code
from scp.disk import explain_failure, read_note, write_note
from scp.errors import DamagedError, StoreError
from scp.file_names import JOURNAL_FILE
from scp.model.entry import Entry
from scp.store.history import RESTORE
from scp.store.journal import (
    FORKED,
    ORPHAN_FIX,
    UNNAMED,
    UNREDACTED,
    Journal,
    Survey,
    damaged_line,
    needs_merge,
)

_CHECKED_LINES = "checked-lines"


class Tip(NamedTuple):
    hash: str
    torn: bytes = b""
    """A last line that was never finished."""


class _Note(NamedTuple):
    file_status: str
    """The journal's size, times and inode, with slashes between."""
    checksum: int
    tip: str


class TipFinder:
    def __init__(self, journal: Journal, local: Path) -> None:
        self._journal = journal
        self._local = local

    def find(self) -> Tip:
        file_status = self._file_status()
        note = self._read_note()
        if file_status == note.file_status:
            return Tip(note.tip)
        # A checkout may have touched the file and left its bytes as they were.
        checksum = self._journal.checksum()
        is_unchanged = _size(file_status) == _size(note.file_status) and checksum == note.checksum
        tip = Tip(note.tip) if is_unchanged else self._survey()
        if not tip.torn and file_status == self._file_status():
            self._write_note(_Note(file_status, checksum, tip.hash))
        return tip

    def append(self, entry: Entry) -> None:
        """Append to the journal, and keep the note current if it was."""
        note = self._read_note()
        was_current = note.file_status == self._file_status()
        added = self._journal.append(entry)
        if was_current:
            checksum = zlib.crc32(added, note.checksum)
            with suppress(StoreError):
                self._write_note(_Note(self._file_status(), checksum, entry.hash))

    def _survey(self) -> Tip:
        survey = self._survey_new_lines()
        orphans = survey.orphans
        if orphans:
            line = survey.line_numbers[orphans[0]]
            message = f"{JOURNAL_FILE}, line {line}, follows an entry that the journal lacks."
            raise DamagedError(message, fix=ORPHAN_FIX, code=Code.NEEDS_MERGE, file=JOURNAL_FILE, line=line)
        tips = survey.tips
        if not tips:
            raise DamagedError(f"{JOURNAL_FILE} holds no entry.", fix=RESTORE, file=JOURNAL_FILE)
        if len(tips) > 1:
            raise needs_merge(FORKED, JOURNAL_FILE)
        for name in survey.unredacted:
            raise needs_merge(UNREDACTED, JOURNAL_FILE, survey.line_numbers[name])
        for name in survey.unnamed:
            raise damaged_line(b"", survey.line_numbers[name], ValueError(UNNAMED))
        return Tip(tips[0], survey.torn)

    def _survey_new_lines(self) -> Survey:
        known = set(read_note(self._local, _CHECKED_LINES))
        checksums = []

        def is_checked(line: bytes) -> bool:
            checksums.append(f"{zlib.crc32(line):08x}")
            return checksums[-1] in known

        survey = self._journal.survey(is_checked)
        if not survey.torn:
            write_note(self._local, _CHECKED_LINES, checksums)
        return survey

    def _file_status(self) -> str:
        with explain_failure("read", JOURNAL_FILE):
            status = self._journal.path.stat()
        return f"{status.st_size}/{status.st_mtime_ns}/{status.st_ctime_ns}/{status.st_ino}"

    def _read_note(self) -> _Note:
        with suppress(ValueError):
            file_status, checksum, tip = read_note(self._local, "tip")
            if len(tip) == 64:
                return _Note(file_status, int(checksum), tip)
        return _Note("", 0, "")

    def _write_note(self, note: _Note) -> None:
        write_note(self._local, "tip", map(str, note))


def _size(file_status: str) -> str:
    return file_status.partition("/")[0]
