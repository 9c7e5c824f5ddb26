"""A journal's entries in memory, by hash. A line that was checked before is parsed only if it is asked for."""

from collections.abc import Iterable, Iterator, Mapping

from scp.model.entry import Entry
from scp.progress import track
from scp.store.journal import Links, Survey, damaged_line, parents_of

_HASH = slice(len('{"hash":"'), len('{"hash":"') + 64)


class Entries(Mapping[str, Entry]):
    def __init__(self) -> None:
        self.survey = Survey()
        self.parents = self.survey.parents
        self.lines: dict[str, bytes] = {}
        self.projects: set[str] = set()
        self._read: dict[str, Entry | Links] = {}
        self._descents: dict[str, list[str]] = {}

    def __getitem__(self, name: str) -> Entry:
        entry = self._read[name]
        if isinstance(entry, Links):
            line = self.lines[name]
            try:
                entry = Entry.parse(line.decode())
            except ValueError as error:
                raise damaged_line(line, self.survey.line_numbers.get(name), error) from None
            self._read[name] = entry
        return entry

    def __contains__(self, name: object) -> bool:
        return name in self.lines

    def __iter__(self) -> Iterator[str]:
        return iter(self.lines)

    def __len__(self) -> int:
        return len(self.lines)

    def name_of(self, line: bytes) -> str | None:
        """The hash of the entry that has this very line. It finds only lines that start with their hash."""
        name = line[_HASH].decode(errors="replace")
        return name if self.lines.get(name) == line else None

    def parents_among(self, lines: Iterable[bytes]) -> dict[str, list[str]]:
        """The parents of each entry among another journal's lines, unchecked."""
        parents = {}
        for line in lines:
            name = self.name_of(line)
            links = (name, self.parents[name]) if name else parents_of(line)
            if links:
                parents[links[0]] = links[1]
        return parents

    def add(self, entry: Entry) -> None:
        self.keep(entry, entry.line.encode())

    def add_line(self, line: bytes, number: int, checked: "Entries | None") -> str:
        """Check a line, unless `checked` has the very same. Returns its hash, or raises ValueError."""
        if checked is not None:
            name = checked.name_of(line)
            if name:
                self.keep(checked._read[name], checked.lines[name], number)
                return name
        entry = Entry.parse(line.decode())
        self.keep(entry, line, number)
        return entry.hash

    def keep(self, entry: Entry | Links, line: bytes, number: int | None = None) -> None:
        self.survey.add(entry, number)
        self._descents.clear()
        # After a git merge a line may be there twice, and then the redacted one counts.
        if entry.digest or entry.hash not in self.survey.altered:
            self.lines[entry.hash] = line
            self._read[entry.hash] = entry
        if not isinstance(entry, Links):
            self.projects.add(entry.project)

    def line_of_descent(self, end: str) -> list[str]:
        """Hashes along first parents, oldest first. The list is shared: never change it."""
        if end not in self._descents:
            self._descents[end] = list(self._ancestry(end))[::-1]
        return self._descents[end]

    def walk(
        self, start: str, *, mentioning: str | None = None, stop: str | None = None, limit: int | None = None
    ) -> Iterator[Entry]:
        needle = (mentioning or "").encode()
        for passed, name in enumerate(track(self._ancestry(start), "Reading the journal's entries")):
            if name == stop or passed == limit:
                return
            if needle in self.lines[name]:
                yield self[name]

    def chain(self, end: str) -> Iterator[Entry]:
        return (self[name] for name in self.line_of_descent(end))

    def has_settled(self, proposal_id: str, end: str | None = None) -> bool:
        """Whether an entry applies, refuses or merges the proposal. With `end`, one on the way to that entry."""
        needle = proposal_id.encode()
        for name in self if end is None else self._ancestry(end):
            # A line that may spell the ID with escapes is always parsed.
            if not isinstance(self._read[name], Links) or needle in self.lines[name]:
                entry = self[name]
                if proposal_id in (entry.id, *(str(part.get("id")) for part in entry.merged)):
                    return True
        return False

    def _ancestry(self, name: str) -> Iterator[str]:
        while name in self.parents:
            yield name
            if not self.parents[name]:
                return
            name = self.parents[name][0]
