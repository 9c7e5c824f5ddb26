"""Noticing that an item's files have moved on since it was last recorded or confirmed. Only commits count.

An item may be stale if its `paths` took in files then, and one of these holds now:
- they take in none;
- those files have lost or gained half as many lines as they had, whitespace aside;
- those files have had ten commits for each of them.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from scp.file_names import JOURNAL_FILE
from scp.model import sections as s
from scp.model.entry import Entry
from scp.model.stored import StoredChange, StoredDraft, StoredState
from scp.repo.git import git, git_names
from scp.text.globs import plain_starts, select

_SHARE_OF_LINES = 0.5
_FEWEST_LINES = 10
"""Less is a small edit, however small the file."""
_COMMITS_A_FILE = 10
_MOST_FILES = 200
"""Of more files, an even sample is measured."""
_LITERAL = "--literal-pathspecs"


class Since(NamedTuple):
    """When an item was last known to hold."""

    time: str
    commit: str | None


def find_scoped(state: StoredState) -> dict[str, list[str]]:
    """The `paths` of each item in force that has any."""
    items = [*state["invariants"], *s.in_force(state), *state.get("lessons", [])]
    return {item["id"]: item["paths"] for item in items if "paths" in item}


def since_of(draft: StoredDraft, time: str) -> dict[str, Since]:
    """For each item that the draft records, edits or confirms."""
    changes = [change for change in draft.get("changes", []) if change["section"] in s.ID_PREFIX]
    changed = [change["key"] for change in changes if not _only_reorders(change)]
    confirmed = {one["id"]: Since(time, one.get("commit")) for one in draft.get("confirmations", [])}
    return dict.fromkeys(changed, Since(time, None)) | confirmed


def _only_reorders(change: StoredChange) -> bool:
    return change.get("origin") == change["section"] and change.get("before") == change.get("after")


def find_since(newest_first: Iterable[Entry], names: Iterable[str]) -> dict[str, Since]:
    """For each of these items that the entries speak of. It reads no further than it must."""
    missing = set(names)
    found = {}
    for entry in newest_first:
        known = since_of(entry.stored_draft, entry.time)
        if entry.state:
            known = dict.fromkeys(missing, Since(entry.time, None))
        for name in missing & known.keys():
            found[name] = known[name]
            missing.remove(name)
        if not missing:
            break
    return found


def judge_files(root: Path, paths: Sequence[str], since: Since) -> str | None:
    """Why the item may be stale, in a few words. None if it is not, or if git cannot tell."""
    base = _find_base(root, paths, since)
    if base is None:
        return None
    files = _list_files(root, base, paths)
    if not _list_files(root, "HEAD", paths):
        # A commit that was only guessed at may be the very one that deleted them.
        existed = files or (base != since.commit and _list_files(root, f"{base}^", paths))
        return "its files are gone" if existed else None
    if not files:
        return None
    sample = files[:: len(files) // _MOST_FILES + 1]
    changed = _count_changed_lines(root, base, sample)
    if changed >= _FEWEST_LINES:
        lines = _count_lines(root, base, sample)
        if changed >= lines * _SHARE_OF_LINES:
            return "its files have changed much"
    most = _COMMITS_A_FILE * len(sample)
    counting = ("rev-list", "--count", "--no-merges", f"--max-count={most}", f"{base}..HEAD")
    if git(root, _LITERAL, *counting, "--", *sample) == str(most):
        return "its files have changed often"
    return None


def _find_base(root: Path, paths: Sequence[str], since: Since) -> str | None:
    """The commit to compare with. None if nothing that matters was committed since."""
    if since.commit and git(root, "merge-base", "--is-ancestor", since.commit, "HEAD") is not None:
        return since.commit
    # The item came with work that was not committed yet, or a squash has replaced its commit.
    try:
        seconds = int(datetime.fromisoformat(since.time).timestamp())
    except ValueError:
        return None
    listing = ("rev-list", "--first-parent", f"--max-age={seconds}", "HEAD")
    later = (git(root, _LITERAL, *listing, "--", JOURNAL_FILE, *plain_starts(paths)) or "").split()
    return later[-1] if later else None


def _list_files(root: Path, commit: str, paths: Sequence[str]) -> list[str]:
    listing = ("ls-tree", "-r", "-z", "--name-only", commit)
    names = git_names(root, _LITERAL, *listing, "--", *plain_starts(paths)) or []
    return sorted({name for glob in paths for name in select(glob, names)})


def _count_changed_lines(root: Path, base: str, files: list[str]) -> int:
    """The lines that were added or those that were removed, whichever are more."""
    comparing = ("diff-tree", "-r", "-z", "-w", "--numstat", "--no-renames", base, "HEAD")
    rows = [row.split("\t") for row in git_names(root, _LITERAL, *comparing, "--", *files) or []]
    # A binary file has dashes in place of numbers.
    counts = [(int(row[0]), int(row[1])) for row in rows if row[0].isdecimal()]
    return max(sum(added for added, _ in counts), sum(removed for _, removed in counts))


def _count_lines(root: Path, commit: str, files: list[str]) -> int:
    counts = git(root, _LITERAL, "grep", "-I", "-h", "-c", "--no-color", "-e", "", commit, "--", *files)
    return sum(map(int, (counts or "").split()))
