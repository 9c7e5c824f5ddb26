"""The journal file: one entry a line, in any order, appended to, and altered only by a redaction."""

import json
import os
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from scp.codes import Code
from scp.disk import explain_failure
from scp.errors import DamagedError
from scp.file_names import JOURNAL_FILE
from scp.model.entry import Entry
from scp.progress import track
from scp.store.history import RESTORE

CONFLICT_MARK = re.compile(rb"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
PADDING = b" \t\r\n" + BOM_UTF8
"""What a checkout or an editor may put around a line."""
FORKED = "The journal is forked: two branches have written to it."
UNNAMED = "it was altered, and no redaction says so"
UNREDACTED = "The journal has a line as it was before a redaction."
ORPHAN_FIX = f"After a cherry-pick or a rebase, run `scp merge`. If lines were deleted: {RESTORE}"

_LINKS = re.compile(
    rb'\{"hash":"([0-9a-f]{64})","parents":\[(?:"([0-9a-f]{64})")?(?:,"([0-9a-f]{64})")?\]'
    rb'(?:,"format":2,"digest":"([0-9a-f]{64})","redacted":)?'
)
_CACHED_LINE = 64 * 1024
_FIRST_BLOCK = 64 * 1024
_LARGE_BLOCK = 1024 * 1024


class Links(NamedTuple):
    """An entry's place in the journal, which the start of its line gives."""

    hash: str
    parents: list[str]
    digest: str | None


class Survey:
    """The shape of a whole journal, every line of which was checked against its hash, now or earlier."""

    def __init__(self) -> None:
        self.parents: dict[str, list[str]] = {}
        self.line_numbers: dict[str, int] = {}
        self.torn = b""
        """A last line that was never finished."""
        self.redactions: dict[str, Entry] = {}
        self.altered: dict[str, str] = {}
        """The digest of each line that says it was redacted."""
        self._in_two_forms: list[str] = []

    def add(self, entry: Entry | Links, line_number: int | None = None) -> None:
        if entry.hash in self.parents and self.altered.get(entry.hash) != entry.digest:
            self._in_two_forms.append(entry.hash)
        self.parents[entry.hash] = entry.parents
        if line_number:
            self.line_numbers.setdefault(entry.hash, line_number)
        if not isinstance(entry, Links) and entry.redaction:
            self.redactions[entry.hash] = entry
        if entry.digest:
            self.altered[entry.hash] = entry.digest

    @property
    def unnamed(self) -> list[str]:
        """The altered lines whose content no redaction names."""
        named = self._named()
        return [name for name, digest in self.altered.items() if (name, digest) not in named]

    @property
    def unredacted(self) -> list[str]:
        """The lines that git has brought back as they were before a redaction."""
        originals = [name for name, _ in self._named() if name in self.parents and name not in self.altered]
        return [*self._in_two_forms, *sorted(originals)]

    def _named(self) -> set[tuple[str, str]]:
        redactions = [entry.redaction for entry in self.redactions.values() if entry.redaction]
        return {pair for redaction in redactions for pair in redaction.lines.items()}

    @property
    def tips(self) -> list[str]:
        return tips_of(self.parents)

    @property
    def orphans(self) -> list[str]:
        """The entries that follow one that the journal lacks."""
        return [name for name, parents in self.parents.items() if parents and parents[0] not in self.parents]


def tips_of(parents: dict[str, list[str]]) -> list[str]:
    """The entries that no other follows."""
    followed = {parent for own in parents.values() for parent in own}
    return [name for name in parents if name not in followed]


def needs_merge(problem: str, file: str, line: int | None = None) -> DamagedError:
    return DamagedError(problem, fix="Run `scp merge`.", code=Code.NEEDS_MERGE, file=file, line=line)


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def survey(self, is_checked: Callable[[bytes], bool] = lambda _: False) -> Survey:
        """Read every line, and check each that is not checked already."""
        survey = Survey()
        with explain_failure("read", JOURNAL_FILE), self.path.open("rb") as file:
            for number, raw in enumerate(track(file, "Checking the journal's lines"), 1):
                line = raw.strip(PADDING)
                if not line:
                    continue
                try:
                    entry = read_checked_line(line) if is_checked(line) else Entry.parse(line.decode())
                except ValueError as error:
                    if not raw.endswith(b"\n") and not is_json(line):
                        survey.torn = raw
                        break
                    raise damaged_line(line, number, error) from None
                survey.add(entry, number)
        return survey

    def size(self) -> int:
        with suppress(OSError):
            return self.path.stat().st_size
        return 0

    def checksum(self) -> int:
        total = 0
        with explain_failure("read", JOURNAL_FILE), self.path.open("rb") as file:
            while block := file.read(_LARGE_BLOCK):
                total = zlib.crc32(block, total)
        return total

    def walk(
        self, start: str, *, mentioning: str | None = None, stop: str | None = None, limit: int | None = None
    ) -> Iterator[Entry]:
        needle = (mentioning or "").encode()
        for passed, (name, line) in enumerate(track(self._ancestry(start), "Reading the journal's entries")):
            if name == stop or passed == limit:
                return
            if needle in line:
                yield _read_entry(line)

    def chain(self, end: str) -> Iterator[Entry]:
        for _, line in track(list(self._ancestry(end))[::-1], "Reading the journal's entries"):
            yield _read_entry(line)

    def append(self, entry: Entry) -> bytes:
        """Write a line and wait for the disk: this is the commit. Returns the bytes that were added."""
        with explain_failure("write", JOURNAL_FILE), self.path.open("a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 1, 0))
            last_byte = file.read(1)
            data = entry.line.encode() + b"\n"
            if last_byte not in (b"", b"\n"):
                data = b"\n" + data
            try:
                written = 0
                while written < len(data):
                    written += file.write(data[written:])
                os.fsync(file.fileno())
            except BaseException:
                # The caller will hear of a failure, so the line must not count later.
                with suppress(OSError):
                    file.truncate(size)
                raise
        return data

    def cut(self, torn: bytes) -> None:
        """Take an unfinished last line off the file."""
        with explain_failure("write", JOURNAL_FILE):
            os.truncate(self.path, self.path.stat().st_size - len(torn))

    def _ancestry(self, start: str) -> Iterator[tuple[str, bytes]]:
        """Hashes and lines along first parents, reading from the end only as far as it must."""
        read: dict[str, tuple[str | None, bytes]] = {}
        wanted: str | None = start
        for line in self._lines_backwards():
            links = links_of(line)
            if links is not None:
                name, parent = links
                read.setdefault(name, (parent, line))
            # After a git merge, an entry may stand before its parent.
            while wanted in read:
                parent, wanted_line = read.pop(wanted)
                yield wanted, wanted_line
                wanted = parent
            if wanted is None:
                return
        raise DamagedError(f"{JOURNAL_FILE} lacks the entry {wanted}.", fix=RESTORE, file=JOURNAL_FILE)

    def _lines_backwards(self) -> Iterator[bytes]:
        with explain_failure("read", JOURNAL_FILE), self.path.open("rb") as file:
            place = file.seek(0, os.SEEK_END)
            size = _FIRST_BLOCK
            partial_line = b""
            while place:
                size = min(size, place)
                place -= size
                file.seek(place)
                partial_line, *lines = (file.read(size) + partial_line).split(b"\n")
                for line in reversed(lines):
                    yield line.strip(PADDING)
                # Blocks grow with a very long line, so that it is not copied again and again.
                size = min(size * 2, max(len(partial_line), _LARGE_BLOCK))
            yield partial_line.strip(PADDING)


def links_of(line: bytes) -> tuple[str, str | None] | None:
    """A line's hash and its first parent, unchecked. None if it is no entry."""
    found = parents_of(line)
    if found is None:
        return None
    name, parents = found
    return name, parents[0] if parents else None


def parents_of(line: bytes) -> tuple[str, list[str]] | None:
    """A line's hash and its parents, unchecked. None if it is no entry."""
    with suppress(ValueError):
        entry = _skim(line) or Entry.parse(line.decode())
        return entry.hash, entry.parents
    return None


def numbered_lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    """A journal's lines that are not blank, without their padding."""
    for number, raw in enumerate(track(data.split(b"\n"), "Checking the journal's lines"), 1):
        line = raw.strip(PADDING)
        if line:
            yield number, line


def read_checked_line(line: bytes) -> Entry | Links:
    """Of a line that was checked before, only its links if they tell enough."""
    links = _skim(line)
    if links is None or not links.parents:
        return Entry.parse(line.decode())
    # A survey needs whole redactions. With escapes, a line can say anything in words that no search finds.
    mark = b'"redaction"' if links.digest else b'"redact'
    if mark in line or b"\\u00" in line:
        return Entry.parse(line.decode())
    return links


def _skim(line: bytes) -> Links | None:
    match = _LINKS.match(line)
    if match is None:
        return None
    name, first, second, digest = match.groups()
    parents = [parent.decode() for parent in (first, second) if parent]
    return Links(name.decode(), parents, digest.decode() if digest else None)


def parse_entry(line: str, *, is_surveyed: bool = False) -> Entry:
    """`Entry.parse` with a cache, since a long-lived process reads the newest entries at each close."""
    if len(line) < _CACHED_LINE:
        return _parse_short_entry(line, is_surveyed=is_surveyed)
    return Entry.parse(line, is_surveyed=is_surveyed)


_parse_short_entry = lru_cache(maxsize=256)(Entry.parse)


def _read_entry(line: bytes) -> Entry:
    """A store finds its tip before it walks, and that surveys every line."""
    try:
        return parse_entry(line.decode(), is_surveyed=True)
    except ValueError as error:
        raise damaged_line(line, None, error) from None


def is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def describe_damage(error: ValueError) -> str:
    """Say why a line is no entry."""
    if isinstance(error, json.JSONDecodeError | UnicodeError):
        return "it is not JSON"
    return str(error)


def damaged_line(line: bytes, number: int | None, error: ValueError) -> DamagedError:
    """The error for a line that is no entry."""
    if CONFLICT_MARK.match(line):
        return needs_merge(f"{JOURNAL_FILE} has a git conflict at line {number}.", JOURNAL_FILE, number)
    place = f"{JOURNAL_FILE}, line {number}," if number else f"An entry of {JOURNAL_FILE}"
    message = f"{place} is damaged: {describe_damage(error)}."
    return DamagedError(message, fix=RESTORE, file=JOURNAL_FILE, line=number)
