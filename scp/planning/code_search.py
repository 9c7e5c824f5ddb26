"""Reading lines of code, and finding those that share words with a text. A shared word proves nothing."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property

from scp.config.policy import Policy
from scp.context.terms import TOKENIZER, match_expression, query_words, searchable
from scp.gate.rules.secrets import credentials, without_credentials
from scp.planning.tree import Tree, is_test
from scp.text.display import clip, one_line
from scp.text.words import stop_words

PASSAGE_LINES = 40
_MOST_PASSAGES = 200


@dataclass(frozen=True)
class Citation:
    """A line that was read from the working tree just now."""

    file: str
    line: int
    quote: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.quote}"


def all_words(text: str) -> list[str]:
    """Its words as the project's search reads them, each once, and without numbers."""
    # The search reads only the start of a query, so each line is one.
    words = dict.fromkeys(word for line in text.splitlines() for word in query_words(line))
    return [word for word in words if not word.isdigit()]


def telling_words(text: str) -> list[str]:
    """Without those that any task and any code has, such as "add"."""
    return [word for word in all_words(text) if word not in stop_words("code")]


class CodeSearch:
    def __init__(self, tree: Tree, policy: Policy) -> None:
        self.tree = tree
        self.policy = policy
        self.lines = cache(self._read_lines)

    def _read_lines(self, path: str) -> list[str]:
        """The file without its credentials. One that spans lines leaves them blank, so that the numbers hold."""
        text = self.tree.text(path)
        for _, match in credentials(text, self.policy):
            if "\n" in match[0]:
                text = text.replace(match[0], "[redacted]" + "\n" * match[0].count("\n"))
        return without_credentials(text, self.policy).split("\n")

    def cite(self, path: str, line: int) -> Citation | None:
        """None if the line is blank or not there."""
        lines = self.lines(path)
        quote = one_line(lines[line - 1][:1000]) if 1 <= line <= len(lines) else ""
        return Citation(path, line, clip(quote, 120)) if quote else None

    def matches(self, text: str, first: Collection[str]) -> list[tuple[str, int]]:
        """The file and the best line of each passage that shares words with the text.

        Those of the files in `first` lead, and tests come last. Within each group the best comes first.
        """
        query = (
            "SELECT file, start, highlight(code, 3, char(1), '') FROM code "
            "WHERE code MATCH ? ORDER BY rank LIMIT ?"
        )
        expression = match_expression(" ".join(telling_words(text))) or '""'
        found = []
        for file, start, marked in self._index.execute(query, (expression, _MOST_PASSAGES)):
            hits = [line.count("\x01") for line in marked.split("\n")]
            found.append((file, start + hits.index(max(hits)) + 1))
        return sorted(found, key=lambda match: (match[0] not in first, is_test(match[0])))

    def places(self, text: str, most: int, first: Collection[str] = ()) -> list[Citation]:
        """The best line of each of the best files."""
        best: dict[str, int] = {}
        for file, line in self.matches(text, first):
            best.setdefault(file, line)
        return list(filter(None, (self.cite(file, best[file]) for file in list(best)[:most])))

    @cached_property
    def _index(self) -> sqlite3.Connection:
        database = sqlite3.connect(":memory:")
        columns = f'file UNINDEXED, start UNINDEXED, name, text, tokenize="{TOKENIZER}"'
        database.execute(f"CREATE VIRTUAL TABLE code USING fts5({columns})")
        for path, text in self.tree.sources.items():
            lines = searchable(text).split("\n")
            name = searchable(path.rpartition("/")[2])
            rows = (
                (path, start, name, "\n".join(lines[start : start + PASSAGE_LINES]))
                for start in range(0, len(lines), PASSAGE_LINES)
            )
            database.executemany("INSERT INTO code VALUES (?, ?, ?, ?)", rows)
        return database
