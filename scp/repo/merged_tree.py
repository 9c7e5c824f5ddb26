"""A branch's files as they would be once it is merged with a base that has moved on. Nothing is written."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from scp.codes import Code
from scp.errors import StoreError
from scp.file_names import JOURNAL_FILE, STATE_FILE
from scp.repo.git import git_bytes, git_names, index_being_committed
from scp.repo.tree import GitTree, Tree


def files_changed(root: Path, commit: str, *, staged: bool) -> set[str]:
    """The project's files that differ from the commit's in the index or, unless `staged`, have been edited since."""
    diff = ("diff", "--name-only", "--no-renames", "--relative", "-z")
    changed = _list(root, *diff, "--cached", commit, "--")
    if staged:
        return changed
    # Just after a checkout, git would hash these long files again to tell what the index has told.
    known = [f":(exclude){name}" for name in changed & {JOURNAL_FILE, STATE_FILE}]
    changed |= _list(root, *diff, "--", *known)
    return changed | _list(root, "ls-files", "-z", "--others", "--exclude-standard")


def _list(root: Path, *command: str) -> set[str]:
    names = git_names(root, *command, variables=index_being_committed())
    if names is None:
        # With no names, every file would pass for unchanged.
        fix = "Run `git diff` to see why."
        raise StoreError("Git cannot say which files have changed.", fix=fix, code=Code.NO_GIT)
    return set(names)


def files_renamed(root: Path, commit: str) -> dict[str, str]:
    """The new name of each file that was renamed since the commit, by its old one."""
    options = ("--name-status", "--find-renames", "--diff-filter=R", "--relative", "-z")
    records = git_names(root, "diff", *options, commit, "--") or []
    return dict(zip(records[1::3], records[2::3], strict=True))


class MergedTree:
    """A `Tree`. Where git would stop in a conflict, the branch's file stands."""

    def __init__(self, root: Path, ours: Tree, changed: set[str], base: GitTree, theirs: GitTree) -> None:
        self._root = root
        self._ours = ours
        self._base = base
        self._theirs = theirs
        their_changes = theirs.differences(base)
        self._only_theirs = their_changes - changed
        self.changed_by_both = their_changes & changed

    @cached_property
    def names(self) -> list[str]:
        return self._choose(self._ours.names, self._theirs.names)

    def under(self, folder: str) -> list[str]:
        return self._choose(self._ours.under(folder), self._theirs.under(folder))

    def size(self, name: str) -> int | None:
        return self._theirs.size(name) if name in self._only_theirs else self._ours.size(name)

    def read(self, name: str) -> bytes | None:
        if name in self._only_theirs:
            return self._theirs.read(name)
        return self._merge(name, self._ours.read(name))

    def read_each(self, names: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        wanted = list(names)
        for name, data in self._ours.read_each(name for name in wanted if name not in self._only_theirs):
            yield name, self._merge(name, data)
        yield from self._theirs.read_each(name for name in wanted if name in self._only_theirs)

    def _choose(self, ours: list[str], theirs: list[str]) -> list[str]:
        return sorted((set(ours) - self._only_theirs) | (set(theirs) & self._only_theirs))

    def _merge(self, name: str, ours: bytes | None) -> bytes | None:
        if name not in self.changed_by_both or ours is None:
            return ours
        import tempfile

        sides = {"ours": ours, "base": self._base.read(name), "theirs": self._theirs.read(name)}
        with tempfile.TemporaryDirectory() as folder:
            for side, data in sides.items():
                Path(folder, side).write_bytes(data or b"")
            merged = git_bytes(
                self._root, "merge-file", "--stdout", *(str(Path(folder, side)) for side in sides)
            )
        return ours if merged is None else merged
