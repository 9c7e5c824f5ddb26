"""The commits and changed files that no closeout covers."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scp.config.basics import Basics
from scp.disk import modified_at
from scp.file_names import JOURNAL_FILE, PAUSE_FILE, PENDING_FOLDER
from scp.repo.changed_files import changed_files, is_touched_since
from scp.repo.git import git, git_bytes
from scp.repo.work_files import is_work

MOST_COMMITS = 50
_SECOND = 10**9


class Commit(NamedTuple):
    id: str
    subject: str
    files: list[str]


class Uncovered(NamedTuple):
    commits: list[Commit]
    """The newest first, of the last MOST_COMMITS."""
    files: list[str]
    """Not committed yet, the latest first."""


def find_uncovered(root: Path, basics: Basics, closed_at: int, recorded_at: int) -> Uncovered:
    """`closed_at` is this working tree's last closeout, or 0, and `recorded_at` the newest entry's whole second.

    Both are in nanoseconds. Work is often committed after its closeout, so a commit counts only if one of its
    files was written later.
    """
    journal_at = modified_at(root / JOURNAL_FILE)
    since = closed_at or journal_at or recorded_at + _SECOND

    def is_new_work(name: str) -> bool:
        is_handoff = name == PAUSE_FILE or Path(name).is_relative_to(basics.handoffs_root)
        return not is_handoff and is_work(name, basics) and is_touched_since(root, name, since)

    revisions = [f"--max-age={(closed_at or recorded_at) // _SECOND}", "HEAD"]
    if journal_at > closed_at:
        # Git may have brought the journal, and with it new times for the files that were committed beside it.
        last = git(root, "rev-list", "-1", "HEAD", "--", JOURNAL_FILE, PENDING_FOLDER)
        if last:
            revisions.append(f"^{last}")
    commits = [commit for commit in _read_commits(root, revisions) if any(map(is_new_work, commit.files))]
    files = sorted(filter(is_new_work, changed_files(root, "")), key=lambda name: -modified_at(root / name))
    return Uncovered(commits, files)


def _read_commits(root: Path, revisions: list[str]) -> Iterator[Commit]:
    options = ["--no-merges", "--no-renames", "--no-show-signature", "--relative", "--name-only", "-z"]
    layout = "--format=%x00/%h %s"
    listing = git_bytes(root, "log", f"-{MOST_COMMITS}", *options, layout, *revisions, "--", ".") or b""
    # No file's name starts with a slash.
    for record in listing.split(b"\0/")[1:]:
        heading, *names = record.split(b"\0")
        name, _, subject = heading.decode(errors="replace").partition(" ")
        yield Commit(name, subject, [os.fsdecode(file.lstrip(b"\n")) for file in names if file])
