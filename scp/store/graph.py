"""A journal held in memory while it is merged: it may be forked, conflicted, or short of lines that git has."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from scp.model.entry import Entry
from scp.progress import track
from scp.store.entries import Entries
from scp.store.journal import PADDING, damaged_line, is_json, links_of, numbered_lines, tips_of

_MARKER = re.compile(rb"(?:<{7}|>{7}|={7}|\|{7})(?: |$)")


class Graph(Entries):
    def __init__(self, data: bytes, checked: Entries | None = None) -> None:
        """Every line but the `checked` ones is checked. Git's conflict markers are dropped, which keeps both sides."""
        super().__init__()
        self.torn = b""
        self._kept: list[tuple[str, bytes]] = []
        lines = data.split(b"\n")
        for number, raw in enumerate(track(lines, "Checking the journal's lines"), 1):
            line = raw.strip(PADDING)
            if not line or _MARKER.match(line):
                continue
            try:
                name = self.add_line(line, number, checked)
            except ValueError as error:
                if number < len(lines) or is_json(line):
                    raise damaged_line(line, number, error) from None
                self.torn = raw
            else:
                self._kept.append((name, raw.removesuffix(b"\r")))

    def data(self) -> bytes:
        """The journal as a file."""
        return b"\n".join([*(line for _, line in self._kept), b""])

    def has_lines_of(self, data: bytes) -> bool:
        """Whether a file holds just these lines in this order, a torn one aside."""
        lines = [line for _, line in numbered_lines(data.removesuffix(self.torn))]
        return lines == [line.strip(PADDING) for _, line in self._kept]

    def add(self, entry: Entry) -> None:
        super().add(entry)
        self._kept.append((entry.hash, entry.line.encode()))

    def restore(self, lines: Iterable[bytes]) -> list[str]:
        """Take in this project's entries among lines from git. Returns those that were missing."""
        restored = []
        projects = set(self.projects)
        for raw in lines:
            line = raw.strip(PADDING)
            links = None if self.name_of(line) else links_of(line)
            if links is None or links[0] in self:
                continue
            try:
                entry = Entry.parse(line.decode())
            except ValueError:
                continue
            if entry.project in projects or not projects:
                self.add(entry)
                restored.append(entry.hash)
        return restored

    def drop(self, names: Collection[str]) -> None:
        self._kept = [(name, line) for name, line in self._kept if name not in names]
        self._descents.clear()
        for name in names:
            del self.parents[name], self.lines[name], self._read[name]
            self.survey.redactions.pop(name, None)
            self.survey.altered.pop(name, None)

    def replace(self, altered: Mapping[str, Entry]) -> None:
        """Take these redacted entries, and keep only one form of each entry."""
        for entry in altered.values():
            self.add(entry)
        self._kept = [(name, self.lines[name]) for name in dict(self._kept)]

    def tips(self) -> list[str]:
        return tips_of(self.parents)

    def missing(self) -> list[str]:
        """The entries that others follow and that the journal lacks."""
        return [parents[0] for parents in self.parents.values() if parents and parents[0] not in self]

    def ancestors(self, *ends: str) -> set[str]:
        """These entries and all that they follow, by either parent."""
        return _reach(ends, self.parents) & self.parents.keys()

    def descendants(self, start: str) -> set[str]:
        """This entry and all that follow it, by either parent."""
        children = defaultdict(list)
        for name, parents in self.parents.items():
            for parent in parents:
                children[parent].append(name)
        return _reach([start], children)


def _reach(starts: Iterable[str], links: Mapping[str, list[str]]) -> set[str]:
    found = set()
    waiting = list(starts)
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += links.get(name, [])
    return found
