"""The files that are people's work, as opposed to the project's memory and to tools' caches."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from scp.config.basics import Basics
from scp.errors import InputError
from scp.file_names import STATE_FILE
from scp.limits import MB
from scp.text.encoding import decode

if TYPE_CHECKING:
    from scp.config.settings import Paths

LARGEST_FILE = 1 * MB
NEVER_SOURCE = frozenset(
    {".git", ".scp", ".venv", ".tox", "node_modules", "__pycache__"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}
)


def is_work(path: str, paths: Paths | Basics) -> bool:
    if path in (STATE_FILE, paths.pack, paths.changelog) or path.startswith(
        paths.decisions.rstrip("/") + "/"
    ):
        return False
    return NEVER_SOURCE.isdisjoint(path.split("/"))


def read_text(root: Path, path: str) -> str | None:
    """None for a file that is missing, binary, too large or outside the project."""
    try:
        real = Path(os.path.realpath(root / path))
        if not real.is_file() or not real.is_relative_to(root) or real.stat().st_size > LARGEST_FILE:
            return None
        data = real.read_bytes()
    except (OSError, ValueError):
        return None
    try:
        return decode(data, path)
    except InputError:
        if b"\0" in data:
            return None
        # Names and imports are ASCII in any older encoding too.
        return data.decode(errors="replace").replace("\r\n", "\n")
