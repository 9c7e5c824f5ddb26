"""Which files the checks' patterns have to read. Whatever several checks need is worked out once."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice

from scp.errors import StoreError
from scp.repo.needles import find_needles
from scp.repo.patterns import FILE_BYTES
from scp.repo.tree import Tree, WorkingTree
from scp.text.globs import each_selected, plain_starts


class CodeFiles:
    def __init__(
        self, tree: Tree, own_files: Collection[str], patterns: Iterable[str], globs: list[str]
    ) -> None:
        self._tree = tree
        self._names = [name for name in tree.names if name not in own_files and not name.startswith(".scp/")]
        self._needles = {pattern: find_needles(pattern) for pattern in patterns}
        self._sizes: dict[str, int | StoreError | None] = {}
        self._selected: dict[tuple[str, bool], list[str]] = {}
        self._with_needles = self._names
        needles = set().union(*self._needles.values())
        if needles and isinstance(tree, WorkingTree):
            ruled_out = tree.without(needles, plain_starts(globs), FILE_BYTES)
            self._with_needles = [name for name in self._names if name not in ruled_out]

    def to_read(self, glob: str, pattern: str, only: Collection[str] | None) -> list[str]:
        """The glob's files in which the pattern may match. With `only`, just those among these."""
        if only is not None:
            return list(each_selected(glob, sorted(self._name_set.intersection(only))))
        has_needles = bool(self._needles[pattern])
        if (glob, has_needles) not in self._selected:
            names = self._with_needles if has_needles else self._names
            self._selected[glob, has_needles] = list(each_selected(glob, names))
        return self._selected[glob, has_needles]

    def first_of(self, glob: str, most: int) -> list[str]:
        """The first files that the glob takes in, whatever they hold."""
        return list(islice(self._existing(each_selected(glob, self._names)), most))

    def size(self, name: str) -> int | StoreError | None:
        """None if there is no such file, and the error if it cannot be reached."""
        if name not in self._sizes:
            try:
                self._sizes[name] = self._tree.size(name)
            except StoreError as error:
                self._sizes[name] = error
        return self._sizes[name]

    @cached_property
    def _name_set(self) -> set[str]:
        return set(self._names)

    def _existing(self, names: Iterable[str]) -> Iterator[str]:
        return (name for name in names if isinstance(self.size(name), int))
