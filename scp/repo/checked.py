"""A commit whose project is taken as checked, so that a check or a merge works only through what is new.

It comes from git and never from a local cache. A plain `scp check` and `scp audit` take nothing as checked.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from scp.config.load import load_config
from scp.config.settings import Paths
from scp.errors import DamagedError, ScpError
from scp.file_names import JOURNAL_FILE, STATE_FILE
from scp.model.state_hasher import StateHasher
from scp.model.stored import StoredState
from scp.repo.git import prefix
from scp.repo.tree import GitTree
from scp.store import history
from scp.store.entries import Entries
from scp.store.journal import numbered_lines, read_checked_line
from scp.store.pages import Rendered
from scp.store.protocol import Head


@dataclass(frozen=True)
class Checked:
    entries: Entries
    head: Head
    paths: Paths
    unchanged: set[str]
    """The commit's files that are still as it has them."""
    hasher: StateHasher
    """It has seen the commit's state, and so is quick with those that come from it."""

    def is_kept_in(self, entries: Entries) -> bool:
        """Whether a journal has every line of the commit's, unaltered."""
        return self.entries.lines.items() <= entries.lines.items()

    def last_shared(self, entries: Entries, end: str) -> Head | None:
        """The commit's newest version on the way to `end`. None if its journal cannot serve as a start."""
        if not self.is_kept_in(entries):
            return None
        line = set(entries.line_of_descent(end))
        shared = [name for name in self._descent if name in line]
        if not shared:
            return None
        if shared[-1] == self.head.entry.hash:
            return self.head
        # A change can replay well and still not record enough to be undone.
        with suppress(DamagedError):
            earlier = history.head_at(self.entries, self.head, shared[-1])
            if earlier and self.hasher.hash(earlier.state) == earlier.entry.state_hash:
                return earlier
        return None

    def rendered(self, entries: Entries, end: str) -> Rendered | None:
        """What the commit's pages still say about the version `end`."""
        descent = entries.line_of_descent(end)
        if not self.is_kept_in(entries) or descent[0] != self._descent[0]:
            return None
        only_on_one_side = set(self._descent) ^ set(descent)
        differing = [entries[name] for name in only_on_one_side]
        return Rendered(self.paths, self.unchanged, differing, entries[self._descent[0]].version)

    @property
    def _descent(self) -> list[str]:
        return self.entries.line_of_descent(self.head.entry.hash)


def read_checked_commit(root: Path, commit: str, changed: Collection[str]) -> Checked | None:
    return read_checked(GitTree.of_commit(root, commit, prefix(root)), changed, Entries())


def read_checked(tree: GitTree, changed: Collection[str], entries: Entries) -> Checked | None:
    """Fill `entries` with the commit's journal. None unless that is one history, which its state file agrees with."""
    hasher = StateHasher()
    try:
        for number, line in numbered_lines(tree.read(JOURNAL_FILE) or b""):
            entries.keep(read_checked_line(line), line, number)
        survey = entries.survey
        tips = survey.tips
        if len(tips) != 1 or survey.orphans or survey.unredacted or survey.unnamed:
            return None
        tip = entries[tips[0]]
        # Its hash is compared below, which says more than the strict reader could.
        state = json.loads(tree.read(STATE_FILE) or b"")
        if (
            not isinstance(state, dict)
            or state.get("head") != tip.hash
            or hasher.hash(state) != tip.state_hash
        ):
            return None
        paths = load_config(tree.read).settings.paths
    except (ValueError, RecursionError, ScpError):
        return None
    head = Head(tip, cast(StoredState, state))
    return Checked(entries, head, paths, tree.plain_files.difference(changed), hasher)
