"""Reading and replacing files safely."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scp.errors import StoreError

_FIXES = {
    "ENOSPC": "Free some disk space, then try again.",
    "EDQUOT": "Free some disk space, then try again.",
    "EROFS": "The disk is read-only; work on a writable copy.",
    "EACCES": "Check the permissions, then try again.",
}


@contextmanager
def reporting(action: str, name: str) -> Iterator[None]:
    """Turn an OSError into an error that names the file and the fix."""
    try:
        yield
    except OSError as error:
        from errno import errorcode

        fix = _FIXES.get(errorcode.get(error.errno or 0, ""), "Check the file and the disk, then try again.")
        raise StoreError(f"Cannot {action} {name}: {error.strerror or error}.", fix=fix, file=name) from None


def inside(root: Path, name: str) -> Path:
    """The real place of a project's file. A symlink is followed, but never out of the project."""
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        raise StoreError(
            f"{name} leads outside the project.", fix="Make it a file inside the project.", file=name
        )
    return path


def read_file(root: Path, name: str) -> bytes | None:
    """None if there is no such file."""
    with reporting("read", name):
        try:
            return inside(root, name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None


def replace_file(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace a file whole or not at all, keeping its mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name[:80]}.{os.urandom(4).hex()}.tmp")
    try:
        with scratch.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            scratch.chmod(stat.S_IMODE(path.stat().st_mode))
        scratch.replace(path)
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise


def local_folder(path: Path) -> Path:
    """Make the folder for what stays on this machine. It ignores itself."""
    if not (path / ".gitignore").exists():
        replace_file(path / ".gitignore", b"*\n")
    return path


def save_aside(local: Path, name: str, data: bytes) -> Path:
    """Keep a copy of something that is about to be replaced."""
    copy = local_folder(local) / "saved" / f"{os.urandom(3).hex()}-{Path(name).name}"
    replace_file(copy, data, durable=True)
    return copy
