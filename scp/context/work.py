"""What someone is about to do: a request, and the files in hand."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from scp.text.display import without_surrogates

_MOST_CHARACTERS = 4000
_MOST_BYTES = 200_000


class Work(NamedTuple):
    request: str
    files: list[str]
    """Relative to the root, with forward slashes. They need not exist."""
    root: Path | None
    nearby: Sequence[str] = ()
    """The files of a folder or a pattern that holds too many to have in hand, sorted. Only declared globs count."""


def describe_work(root: Path | None, request: str, files: Iterable[str | os.PathLike[str]]) -> Work:
    """A file that lies outside the project is left out."""
    names = filter(None, (project_path(root, file) for file in files))
    return Work(without_surrogates(request[:_MOST_CHARACTERS]), list(dict.fromkeys(names)), root)


def project_path(root: Path | None, file: str | os.PathLike[str]) -> str | None:
    """The file's name in the project, or None if it is not inside. A relative one starts at the root."""
    name = without_surrogates(os.fspath(file)).replace("\\", "/").replace("\0", "")
    path = Path(os.path.normpath(name))
    if root:
        path = Path(os.path.normpath(root / path))
        if not path.is_relative_to(root):
            # The root is a real path, and the caller may have come by a symlink.
            path = Path(os.path.realpath(path))
        if path.is_relative_to(root):
            path = path.relative_to(root)
    if path.is_absolute() or path.parts[:1] in ((), ("..",)):
        return None
    return path.as_posix()


def read_start(root: Path | None, file: str) -> str:
    """Enough of a file to see what it cites and defines. It is empty unless that is a text inside the project."""
    if root is None:
        return ""
    try:
        path = Path(os.path.realpath(root / file))
        if not (path.is_file() and path.is_relative_to(root)):
            return ""
        with path.open("rb") as opened:
            data = opened.read(_MOST_BYTES)
    except OSError:
        return ""
    text = data.decode(json.detect_encoding(data), errors="replace")
    return "" if "\0" in text else text
