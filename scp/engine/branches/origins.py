"""Work that was begun on another branch's version, where an ID may have named another item."""

from dataclasses import replace

from scp.engine.branches.lineage import find_merged_version, origins, steps_of
from scp.engine.submission import Submission
from scp.file_names import JOURNAL_FILE
from scp.model.proposed import Origin
from scp.model.stored import StoredState
from scp.store.files import FileStore
from scp.store.graph import Graph
from scp.store.history import WholePast, replay
from scp.store.protocol import Head


def trace_origins(store: WholePast, head: Head, submission: Submission) -> Submission:
    """A proposal that waited while its branch was merged still means that branch's items."""
    name = submission.written_on
    if name is None:
        return submission
    if any(entry.hash == name for entry in store.walk(head.entry.hash, mentioning=name)):
        return submission
    merged = find_merged_version(store, head, name)
    borrowed = merged[1] if merged else origins_in_git(store, head, name)
    return replace(submission, borrowed={**borrowed, **submission.borrowed})


def origins_in_git(store: WholePast, head: Head, name: str) -> dict[str, Origin]:
    """The IDs that another branch had given out by its entry `name`. None are known if it was never committed."""
    graph = _journal_in_git(store, name)
    if name not in graph:
        return {}
    ours = {entry.hash for entry in store.walk(head.entry.hash)}
    theirs = (graph[other] for other in graph.line_of_descent(name) if other not in ours)
    return origins(step for entry in theirs for step in steps_of(entry))


def state_in_git(store: WholePast, name: str) -> StoredState | None:
    """The state at another branch's entry `name`, if that was ever committed."""
    graph = _journal_in_git(store, name)
    if name not in graph:
        return None
    return replay(graph.chain(name))


def _journal_in_git(store: WholePast, name: str) -> Graph:
    graph = Graph(b"")
    if isinstance(store, FileStore):
        from scp.repo import branches

        for commit in branches.last_commits_with(store.root, JOURNAL_FILE, f'"hash":"{name}"'):
            graph.restore((branches.file_at(store.root, commit, JOURNAL_FILE) or b"").split(b"\n"))
    return graph
