"""Files that git ignores: none is served to a model, and the project cannot be shared without some."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scp.codes import Code
from scp.disk import inside
from scp.errors import StoreError
from scp.file_names import JOURNAL_FILE, STATE_FILE
from scp.model.warnings import warning
from scp.repo.git import git, git_names

if TYPE_CHECKING:
    from scp.model.finding import Finding


def warn_if_ignored(root: Path, more: Iterable[str] = ()) -> list[Finding]:
    """A warning for the journal, the state and each of `more`, if `git add` would pass it over."""
    asked = "".join(f"{name}\0" for name in (JOURNAL_FILE, STATE_FILE, *more))
    ignored = git(root, "check-ignore", "-z", "--stdin", stdin=asked) or ""
    return [
        warning(
            Code.IGNORED_BY_GIT,
            f"Git ignores {name}, so no other clone will have it.",
            f"Narrow the rule that `git check-ignore -v {name}` names, or run `git add --force {name}`.",
            file=name,
        )
        for name in ignored.split("\0")
        if name
    ]


def find_servable(root: Path, names: Sequence[str]) -> list[str]:
    """The names but for those of files that git ignores or that lie outside the root, symlinks followed."""
    places = {}
    for name in names:
        with suppress(StoreError, ValueError):
            places[name] = inside(root, name).relative_to(root).as_posix()
    # A file that does not exist yet stays, so that its arrival is noticed.
    existing = {place for place in places.values() if os.path.isfile(root / place)}  # noqa: PTH113 - It never raises.
    hidden = _find_hidden(root, existing) if existing else set()
    return [name for name, place in places.items() if place not in hidden]


def _find_hidden(root: Path, files: set[str]) -> set[str]:
    """Those that git does not list. If it refuses the repository, that is all of them."""
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return set()
    for options in (["--cached", "--others", "--exclude-standard"], ["--recurse-submodules"]):
        if files:
            listed = git_names(root, "--literal-pathspecs", "ls-files", "-z", *options, "--", *files)
            files = files.difference(listed or ())
    return files
