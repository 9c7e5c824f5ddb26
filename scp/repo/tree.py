"""A project's files as they are on disk, as they are staged, or as a commit holds them."""

import os
import posixpath
import stat
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from scp.codes import Code
from scp.disk import explain_failure, inside
from scp.errors import StoreError
from scp.repo.git import git_bytes, git_names, index_being_committed, stop_if_refused
from scp.repo.needles import files_without

_LINK = "120000"
_SUBMODULE = "160000"
_BATCH_BYTES = 32 << 20
_BATCH_SIZES = 300
_MOST_LINKS = 20


class Tree(Protocol):
    """Names are relative to the project. No symlink is followed out of it."""

    @property
    def names(self) -> list[str]:
        """Every file but those that git ignores."""

    def under(self, folder: str) -> list[str]:
        """The files directly in a folder."""

    def size(self, name: str) -> int | None:
        """None if there is no such file."""

    def read(self, name: str) -> bytes | None: ...

    def read_each(self, names: Iterable[str]) -> Iterator[tuple[str, bytes | None]]: ...


class WorkingTree:
    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def names(self) -> list[str]:
        listed = git_names(self._root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted(set(listed or self._walk()))

    def under(self, folder: str) -> list[str]:
        with explain_failure("read", folder):
            place = inside(self._root, folder)
            found = [file.name for file in os.scandir(place) if not file.is_dir()] if place.is_dir() else []
        return sorted(posixpath.normpath(f"{folder}/{name}") for name in found)

    def size(self, name: str) -> int | None:
        with explain_failure("read", name):
            try:
                status = inside(self._root, name).stat()
            except (FileNotFoundError, NotADirectoryError):
                return None
        return status.st_size if stat.S_ISREG(status.st_mode) else None

    def read(self, name: str) -> bytes | None:
        with explain_failure("read", name):
            return None if self.size(name) is None else (self._root / name).read_bytes()

    def read_each(self, names: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        return ((name, self.read(name)) for name in names)

    def without(self, needles: Iterable[str], folders: Sequence[str], most_bytes: int) -> set[str]:
        """Files of at most this size that surely hold none of the needles. None of them is read here."""
        small = set()
        start = f"{self._root}/"
        for name in files_without(self._root, needles, folders):
            # `suppress` would cost as much as the call, for each of many thousand files.
            try:
                size = os.lstat(start + name).st_size
            except OSError:
                continue
            if size <= most_bytes:
                small.add(name)
        return small

    def _walk(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self._root):
            folders[:] = [name for name in folders if name != ".git"]
            yield from (Path(folder, name).relative_to(self._root).as_posix() for name in files)


class _Object(NamedTuple):
    mode: str
    hash: str


class GitTree:
    def __init__(self, root: Path, objects: dict[str, _Object]) -> None:
        self._root = root
        self._objects = {name: found for name, found in objects.items() if found.mode != _SUBMODULE}
        self._sizes: dict[str, int] = {}

    @classmethod
    def of_commit(cls, root: Path, commit: str, folder: str) -> "GitTree":
        """`folder` is the project's path from the top of the repository, ending in a slash."""
        only = [f":(literal){folder}"] if folder else []
        records = git_names(root, "ls-tree", "-r", "-z", "--full-tree", commit, "--", *only)
        objects = {}
        for (mode, _, blob), name in _split_records(records, commit):
            objects[name.removeprefix(folder)] = _Object(mode, blob)
        return cls(root, objects)

    @classmethod
    def of_index(cls, root: Path) -> "GitTree":
        records = git_names(root, "ls-files", "-z", "--stage", variables=index_being_committed())
        if records is None:
            stop_if_refused(root)
        objects = {}
        for (mode, blob, stage), name in _split_records(records, "the index"):
            if stage != "0":
                fix = "Settle the conflicts (`scp merge` settles the project's own), then stage the files."
                raise StoreError(f"{name} has a git conflict.", fix=fix, code=Code.NEEDS_MERGE, file=name)
            objects[name] = _Object(mode, blob)
        return cls(root, objects)

    @cached_property
    def names(self) -> list[str]:
        return sorted(self._objects)

    @property
    def plain_files(self) -> set[str]:
        """Those that are no symlinks."""
        return {name for name, found in self._objects.items() if found.mode != _LINK}

    def differences(self, other: "GitTree") -> set[str]:
        """The files that only one of the trees has, or that they have in different versions."""
        return {name for name, _ in self._objects.items() ^ other._objects.items()}

    def under(self, folder: str) -> list[str]:
        real = self._follow_links(folder)
        start = "" if real == "." else f"{real}/"
        found = [name.removeprefix(start) for name in self.names if name.startswith(start)]
        return [posixpath.normpath(f"{folder}/{name}") for name in found if "/" not in name]

    def size(self, name: str) -> int | None:
        real = self._follow_links(name)
        if real not in self._objects:
            return None
        if real not in self._sizes:
            self._measure_from(real)
        return self._sizes[real]

    def read(self, name: str) -> bytes | None:
        blob = self._blob(name)
        if blob is None:
            return None
        data = git_bytes(self._root, "cat-file", "blob", blob)
        if data is None:
            raise _unreadable(blob)
        return data

    def read_each(self, names: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        batch: dict[str, str] = {}
        size = 0
        for name in names:
            blob = self._blob(name)
            if blob is None:
                yield name, None
                continue
            batch[name] = blob
            size += self.size(name) or 0
            if size > _BATCH_BYTES:
                yield from zip(batch, self._contents(list(batch.values())), strict=True)
                batch = {}
                size = 0
        yield from zip(batch, self._contents(list(batch.values())), strict=True)

    def _measure_from(self, name: str) -> None:
        """Ask for the size of this file and of the next ones. Asking for all would slow a small commit."""
        start = bisect_left(self.names, name)
        names = self.names[start : start + _BATCH_SIZES]
        output = self._cat_file("--batch-check", [self._objects[name].hash for name in names])
        # A row is "HASH TYPE SIZE", or "HASH missing".
        rows = [line.split() for line in output.decode().splitlines()]
        sizes = {row[0]: int(row[2]) for row in rows if len(row) == 3}
        self._sizes.update({name: sizes.get(self._objects[name].hash, 0) for name in names})

    def _blob(self, name: str) -> str | None:
        found = self._objects.get(self._follow_links(name))
        return found.hash if found else None

    def _follow_links(self, name: str) -> str:
        path = posixpath.normpath(name)
        for _ in range(_MOST_LINKS):
            if path.partition("/")[0] in ("", ".."):
                break
            link = self._first_link(path)
            if link is None:
                return path
            [target] = self._contents([self._objects[link].hash])
            linked = posixpath.join(posixpath.dirname(link), os.fsdecode(target))
            path = posixpath.normpath(linked + path.removeprefix(link))
        fix = "Make it a file inside the project."
        raise StoreError(f"{name} leads outside the project.", fix=fix, file=name)

    def _first_link(self, path: str) -> str | None:
        """The shortest start of the path that is a symlink."""
        parts = path.split("/")
        for length in range(1, len(parts) + 1):
            start = "/".join(parts[:length])
            if start in self._objects and self._objects[start].mode == _LINK:
                return start
        return None

    def _contents(self, blobs: list[str]) -> list[bytes]:
        # Git prints "HASH TYPE SIZE" and then the bytes, each followed by a line break.
        output = self._cat_file("--batch", blobs)
        contents = []
        place = 0
        for blob in blobs:
            start = output.find(b"\n", place) + 1
            header = output[place:start].split()
            if len(header) != 3:
                raise _unreadable(blob)
            end = start + int(header[2])
            contents.append(output[start:end])
            place = end + 1
        return contents

    def _cat_file(self, option: str, blobs: list[str]) -> bytes:
        if not blobs:
            return b""
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        return git_bytes(self._root, "cat-file", option, stdin=asked) or b""


def folders_with(tree: Tree, file: str) -> set[str]:
    """The folders that hold a file of this name. The top is the empty text."""
    ending = f"/{file}"
    return {
        name.removesuffix(file).rstrip("/") for name in tree.names if name == file or name.endswith(ending)
    }


def _unreadable(blob: str) -> StoreError:
    return StoreError(f"Git cannot read the object {blob}.", fix="Fetch again, or run `git fsck`.")


def _split_records(records: list[str] | None, source: str) -> Iterator[tuple[list[str], str]]:
    """The three columns that git prints for each file, and the file's name."""
    if records is None:
        fix = "Run this inside a git repository, with git installed."
        raise StoreError(f"Git cannot list the files of {source}.", fix=fix, code=Code.NO_GIT)
    for record in records:
        columns, _, name = record.partition("\t")
        yield columns.split(), name
