"""Collecting every entry that belongs in the journal, whatever git or a person did to the file."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scp.codes import Code
from scp.disk import read_note, write_note
from scp.errors import DamagedError, UsageError
from scp.file_names import JOURNAL_FILE, STATE_FILE
from scp.model.finding import Finding
from scp.model.stored import StoredState
from scp.repo import branches
from scp.repo.checked import Checked, read_checked_commit
from scp.repo.merged_tree import files_changed
from scp.store.files import FileStore
from scp.store.graph import Graph
from scp.store.history import RESTORE, replay
from scp.store.journal import PADDING, links_of
from scp.store.protocol import Head
from scp.store.state_file import parse_state
from scp.text.display import count

_HARMLESS_MERGES = "harmless-merges"


@dataclass(frozen=True)
class Pick:
    """One commit that is copied without its history: the entries after `base`, up to `end`."""

    base: str
    end: str
    had: set[str]
    """The entries that this branch had before."""


@dataclass(frozen=True)
class WholeJournal:
    root: Path
    graph: Graph
    pick: Pick | None
    restored: list[str]
    checked: Checked | None
    """The last commit, if it is sound."""
    _parents: dict[str, dict[str, list[str]]]
    _heads: dict[str, Head] = field(default_factory=dict)

    def parents_at(self, revision: str) -> dict[str, list[str]]:
        """The parents of each entry that a revision's journal has."""
        if revision not in self._parents:
            self._parents[revision] = self.graph.parents_among(journal_at(self.root, revision))
        return self._parents[revision]

    def head_at(self, name: str) -> Head:
        if name not in self._heads:
            self._heads[name] = Head(self.graph[name], self._replay_to(name))
        return self._heads[name]

    def _replay_to(self, name: str) -> StoredState:
        start = self.checked.last_shared(self.graph, name) if self.checked else None
        if self.checked is None or start is None:
            return replay(self.graph.chain(name))
        since = list(self.graph.walk(name, stop=start.entry.hash))
        return replay(reversed(since), start.state, self.checked.hasher.hash)

    def notices(self) -> list[Finding]:
        number = sum(name in self.graph for name in self.restored)
        if not number:
            return []
        message = f"The journal lacked {count(number, 'line')} that git has, now put back."
        return [Finding(code=Code.LINES_RESTORED, severity="info", message=message, file=JOURNAL_FILE)]


def gather(
    store: FileStore, data: bytes, operation: branches.Operation, revision: str | None
) -> WholeJournal:
    root = store.root
    last_commit = branches.commit_of(root, "HEAD")
    checked = None
    if last_commit:
        checked = read_checked_commit(root, last_commit, files_changed(root, last_commit, staged=False))
    graph = Graph(data, checked.entries if checked else None)
    if len(graph.projects) > 1:
        raise DamagedError(
            f"{JOURNAL_FILE} holds two projects: each side ran `scp init` on its own.",
            fix=f"Keep one (git checkout BRANCH -- {JOURNAL_FILE}) and run `scp merge` again. The other stays in "
            "git's history, and `scp import` can bring in its decision records.",
            code=Code.UNRELATED_PROJECTS,
            file=JOURNAL_FILE,
        )
    restored = []
    parents = {}
    sources = list(operation.incoming)
    if last_commit and checked and checked.is_kept_in(graph):
        parents[last_commit] = checked.entries.parents
    else:
        sources.insert(0, "HEAD")
    if revision:
        sources.append(_commit(root, revision))
    for source in sources:
        lines = journal_at(root, source)
        restored += graph.restore(lines)
        parents[source] = graph.parents_among(lines)
    restored += graph.restore(_lines_dropped_by_merges(store))
    while missing := graph.missing():
        found = _restore_ancestors(root, graph, missing[0])
        if not found:
            message = f"{JOURNAL_FILE} lacks the entry {missing[0]}, and git does not have it either."
            raise DamagedError(
                message, fix=f"Fetch the branch that wrote it. Or: {RESTORE}", file=JOURNAL_FILE
            )
        restored += found
    if not graph.parents:
        raise DamagedError(f"{JOURNAL_FILE} holds no entry.", fix=RESTORE, file=JOURNAL_FILE)
    return WholeJournal(root, graph, _pick(root, graph, operation), restored, checked, parents)


def journal_at(root: Path, revision: str) -> list[bytes]:
    return [
        line.strip(PADDING) for line in (branches.file_at(root, revision, JOURNAL_FILE) or b"").split(b"\n")
    ]


def _lines_dropped_by_merges(store: FileStore) -> list[bytes]:
    """Comparing long journals is slow, so a merge commit that dropped nothing is looked at only once."""
    merges = branches.recent_merges(store.root, JOURNAL_FILE)
    harmless = set(read_note(store.local, _HARMLESS_MERGES)).intersection(merges)
    unknown = [merge for merge in merges if merge not in harmless]
    dropped = branches.lines_dropped_by(store.root, unknown, JOURNAL_FILE)
    if dropped:
        harmless.update(merge for merge, lines in dropped.items() if not lines)
        write_note(store.local, _HARMLESS_MERGES, sorted(harmless))
    return [line for lines in dropped.values() for line in lines]


def _commit(root: Path, revision: str) -> str:
    commit = branches.commit_of(root, revision)
    if commit is None or branches.file_at(root, commit, JOURNAL_FILE) is None:
        problem = "has no journal" if commit else "is no commit or branch of this repository"
        raise UsageError(f"{revision[:80]} {problem}.", fix="Name a commit whose entries were lost, or none.")
    return commit


def _restore_ancestors(root: Path, graph: Graph, name: str) -> list[str]:
    for commit in branches.last_commits_with(root, JOURNAL_FILE, f'"hash":"{name}"'):
        lines = {}
        for line in journal_at(root, commit):
            links = links_of(line)
            if links:
                own, parent = links
                lines[own] = (parent, line)
        wanted: list[bytes] = []
        cursor: str | None = name
        while cursor in lines and cursor not in graph:
            cursor, line = lines.pop(cursor)
            wanted.append(line)
        restored = graph.restore(reversed(wanted))
        if restored:
            return restored
    return []


def _pick(root: Path, graph: Graph, operation: branches.Operation) -> Pick | None:
    if operation.picked_from is None:
        return None
    base = _head_at(root, operation.picked_from)
    end = _head_at(root, operation.incoming[0])
    if base not in graph or end not in graph:
        return None
    return Pick(base, end, {links[0] for links in map(links_of, journal_at(root, "HEAD")) if links})


def _head_at(root: Path, revision: str) -> str:
    with suppress(DamagedError):
        return str(parse_state(branches.file_at(root, revision, STATE_FILE) or b"").get("head"))
    return ""
