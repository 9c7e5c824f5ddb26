"""What git's history teaches: each commit's files, and the records that it cites or changes."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scp.context.cache import AMONG, Cache
from scp.context.citations import BEFORE_THE_PROJECT, count_citations, count_ids, name_of_file
from scp.context.marks import file_mark
from scp.context.terms import searchable
from scp.file_names import JOURNAL_FILE
from scp.progress import track
from scp.repo.git import git, git_bytes

MOST_COMMITS = 20_000
_FEW_COMMITS = 300
"""So many are read in a moment."""
_BATCH = 2_500
_MOST_FILES = 100
"""A commit with more is a sweep, and says nothing of any one file."""
_MESSAGE_CHARACTERS = 1_500
# Each option that a user's configuration could change is given.
_LOG = (
    *("-c", "log.showRoot=true", "log", "--stdin", "--no-walk=unsorted", "-z", "--name-status", "--relative"),
    *("--no-renames", "--no-show-signature", "--encoding=UTF-8", "--format=%x00%H %ct%x00%B"),
)
_COMMIT_COLUMNS = {"touches": "commit_", "citations": "commit_", "messages": "rowid", "commits": "number"}


class Commit(NamedTuple):
    hash: str
    time: int
    message: str
    changes: dict[str, str]
    """Each file, with git's letter for what happened to it."""


def update_history(cache: Cache, root: Path, *, at_once: bool) -> bool:
    """Follow git's HEAD, wherever it has moved. Returns False if that was left undone, as too long for `at_once`."""
    head = read_head(root)
    indexed = cache.note("commit")
    if head == indexed:
        return True
    gone = _list_commits(root, indexed[0], head[0]) if indexed and head and indexed[1] == head[1] else None
    since = None if gone is None else indexed[0]
    most = _FEW_COMMITS + 1 if at_once else MOST_COMMITS
    new = (_list_commits(root, head[0], since, most) if head else None) or []
    if at_once and len(new) > _FEW_COMMITS:
        return False
    with cache.database:
        cache.database.execute("BEGIN IMMEDIATE")
        if cache.note("commit") != indexed:
            return bool(cache.note("commit") == head)
        _forget(cache, gone)
        started = cache.note("started") or 0
        batches = (new[place : place + _BATCH] for place in range(0, len(new), _BATCH))
        commits = (commit for batch in batches for commit in _read_commits(root, batch))
        for commit in track(commits, "Reading git's history", len(new)):
            _add(cache, commit, started)
        cache.set_note("commit", head)
    return True


def read_head(root: Path) -> list[str] | None:
    """The commit, and a mark of how far back a shallow clone reaches. None if there is no commit."""
    lines = (git(root, "rev-parse", "--git-path", "shallow", "--verify", "--quiet", "HEAD") or "").split("\n")
    return [lines[-1], file_mark(root / lines[0])] if len(lines) > 1 else None


def _list_commits(root: Path, end: str, since: str | None, most: int = -1) -> list[str] | None:
    """Oldest first. None if git no longer has one of the two."""
    excluded = [f"^{since}"] if since else []
    listed = git(root, "rev-list", "--no-merges", "--reverse", f"--max-count={most}", end, *excluded, "--")
    return None if listed is None else listed.split()


def _read_commits(root: Path, hashes: list[str]) -> Iterator[Commit]:
    output = git_bytes(root, *_LOG, stdin="\n".join(hashes).encode()) or b""
    # A commit's fields: an empty one, its hash and time, its message, then a letter and a name for each file.
    fields = iter(output.decode(errors="replace").split("\0"))
    next(fields)
    for header in fields:
        name, _, time = header.partition(" ")
        message = next(fields, "")
        changes = {}
        for letter in fields:
            if not letter:
                break
            changes[next(fields)] = letter.strip()
        if time.isdecimal():
            yield Commit(name, int(time), message, changes)


def _add(cache: Cache, commit: Commit, started: int) -> None:
    files = [name for name in commit.changes if not name.startswith(".scp/")]
    if not files:
        return  # In a larger repository, it is another project's.
    execute = cache.database.execute
    number = execute("INSERT INTO commits VALUES (NULL, ?, ?)", (commit.hash, len(files))).lastrowid
    early = BEFORE_THE_PROJECT if commit.time < started else ""
    cited = {*count_citations(commit.message)}
    cited.update(early + name for name in count_ids(commit.message, is_code=False))
    if len(files) <= _MOST_FILES:
        folders = {f"{name.rpartition('/')[0]}/" for name in files}
        cache.database.executemany(
            "INSERT INTO touches VALUES (?, ?)", [(name, number) for name in {*files, *folders}]
        )
        # The commit that starts a project holds whatever was there.
        if commit.changes.get(JOURNAL_FILE) != "A":
            cited.update(filter(None, map(name_of_file, files)))
    if cited:
        cache.database.executemany("INSERT INTO citations VALUES (?, ?)", [(number, name) for name in cited])
        message = searchable(commit.message[:_MESSAGE_CHARACTERS])
        execute("INSERT INTO messages(rowid, text) VALUES (?, ?)", (number, message))


def _forget(cache: Cache, hashes: list[str] | None) -> None:
    """Forget these commits or, with None, all."""
    if hashes == []:
        return
    rows = cache.rows(f"SELECT number FROM commits WHERE ? OR hash IN {AMONG}", hashes is None, hashes or [])
    numbers = [number for [number] in rows]
    for table, column in _COMMIT_COLUMNS.items():
        cache.rows(f"DELETE FROM {table} WHERE {column} IN {AMONG}", numbers)
