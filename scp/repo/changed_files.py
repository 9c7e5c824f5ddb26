"""Which of a project's files have changed since a commit, or since a moment. The hooks use this at every turn."""

import os
from contextlib import suppress
from pathlib import Path

from scp.disk import modified_at
from scp.file_names import STATE_FILE
from scp.repo.git import git_bytes, git_names, git_names_at_once

_DIFF = ("diff", "--relative", "--no-renames", "-z")


def changed_files(root: Path, commit: str) -> list[str]:
    """The files that differ from `commit`, committed since or not. A commit alone changes no file."""
    comparing = [*_DIFF, "--name-only", "--end-of-options", commit or "HEAD", "--"]
    listing = ["ls-files", "-zo", "--exclude-standard"]
    tracked, others = git_names_at_once(root, comparing, listing)
    if tracked is None:
        # With no commit to compare with, every file is new.
        others = git_names(root, *listing, "-c")
    names = [*(tracked or []), *(others or [])]
    return [name for name in names if name != STATE_FILE and not name.startswith(".scp/")]


def changed_lines(root: Path, commit: str) -> dict[str, int]:
    """How many lines were added or removed in each tracked text file that differs from `commit`."""
    listing = git_bytes(root, *_DIFF, "--numstat", "--end-of-options", commit or "HEAD", "--") or b""
    counts = {}
    for record in filter(None, listing.split(b"\0")):
        added, removed, name = record.split(b"\t", 2)
        if added.isdigit():
            counts[os.fsdecode(name)] = int(added) + int(removed)
    return counts


def is_touched_since(root: Path, name: str, moment: int) -> bool:
    """Whether the file was written or deleted after a moment, which is in nanoseconds."""
    path = root / name
    edited_at = modified_at(path)
    if edited_at:
        return edited_at >= moment
    # A deleted file has no time, but deleting it touched its folder. Recording a version touches folders too,
    # and ends by writing the state.
    with suppress(OSError):
        moment = max(moment, (root / STATE_FILE).stat().st_ctime_ns)
    return next(filter(None, map(modified_at, path.parents)), 0) > moment
