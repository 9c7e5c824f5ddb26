"""Finding the project to judge, even if it is damaged or a branch has deleted it."""

from pathlib import Path

from scp.errors import DamagedError, InputError, NoProjectError
from scp.repo.git import git
from scp.repo.merge_base import find_base
from scp.store.files import FileStore
from scp.store.journal import JOURNAL_FILE
from scp.store.opening import open_store
from scp.store.protocol import Store
from scp.store.state_file import STATE_FILE


def store_to_judge(folder: Path, name: str | None = None, base: str | None = None) -> Store:
    """A project that the base keeps in files is judged there, whatever the branch's settings say."""
    places = _places(folder.resolve())
    if base is not None:
        existing = next(place for place in places if place.is_dir())
        commit = find_base(existing, base).commit
        top = Path(git(existing, "rev-parse", "--show-toplevel") or existing)
        for place in places:
            journal = (
                (place / JOURNAL_FILE).relative_to(top).as_posix() if place.is_relative_to(top) else None
            )
            if journal and git(top, "cat-file", "-e", f"{commit}:{journal}") is not None:
                if not place.is_dir():
                    fix = "Restore it. If it moved, point -C at its new folder."
                    raise NoProjectError(f"This branch deletes {folder}.", fix=fix, code="project_deleted")
                return FileStore(place)
            if (place / JOURNAL_FILE).exists():
                break
    try:
        return open_store(folder, name, folder=folder)
    except (NoProjectError, DamagedError, InputError):
        for place in places if folder.is_dir() else ():
            if (place / JOURNAL_FILE).exists() or (place / STATE_FILE).exists():
                return FileStore(place)
        raise


def _places(start: Path) -> list[Path]:
    """The folder and those above it, as far as the top of its checkout."""
    places = [start, *start.parents]
    top = next((n for n, place in enumerate(places) if (place / ".git").exists()), len(places))
    return places[: top + 1]
