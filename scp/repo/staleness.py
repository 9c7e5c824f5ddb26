"""Noticing that the code has moved on while the state has not."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path

from scp.codes import Code
from scp.file_names import JOURNAL_FILE, PENDING_FOLDER
from scp.model.warnings import Reminder
from scp.repo.git import git
from scp.store.protocol import Head

_WRITTEN_BY_A_CLOSE = ("--", JOURNAL_FILE, PENDING_FOLDER)


def stale_state(root: Path | None, head: Head, limit: int) -> list[Reminder]:
    """Warn if `limit` commits have come since the last close. A fresh state costs two git calls."""
    if root is None:
        return []
    last = git(root, "rev-list", "-1", "HEAD", *_WRITTEN_BY_A_CLOSE)
    if last is None:
        return []
    commits = _count(root, f"{last}..HEAD") if last else 0
    if not last or (commits >= limit and git(root, "status", "--porcelain", *_WRITTEN_BY_A_CLOSE)):
        # No commit holds the last close, so only its time tells which commits came after it.
        commits = _count(root, f"--max-age={_seconds(head.entry.time) + 1}", "HEAD")
    if commits < limit:
        return []
    return [
        Reminder(
            Code.STALE_STATE,
            f"There are {commits:,} commits since the last close (v{head.version}, {head.entry.date}).",
            "The pack may be out of date. Compare it with `git log`, and close a session that catches up.",
        )
    ]


def _count(root: Path, *revisions: str) -> int:
    # In a monorepo, other projects' commits say nothing about this one.
    own = [] if (root / ".git").exists() else ["."]
    return int(git(root, "rev-list", "--count", "--no-merges", *revisions, "--", *own) or 0)


def _seconds(time: str) -> int:
    try:
        return int(datetime.fromisoformat(time).timestamp())
    except ValueError:
        return 0
