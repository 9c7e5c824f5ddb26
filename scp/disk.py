"""Reading and replacing files safely."""

import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scp.errors import StoreError

_FIXES = {
    "ENOSPC": "Free some disk space, then try again.",
    "EDQUOT": "Free some disk space, then try again.",
    "EROFS": "The disk is read-only; work on a writable copy.",
    "EACCES": "Check the permissions, then try again.",
}
_SCRATCH = re.compile(r"\..+\.scp-[0-9a-f]{8}\.tmp")
_IS_WINDOWS = os.name == "nt"


@contextmanager
def explain_failure(action: str, name: str) -> Iterator[None]:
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
    with explain_failure("read", name):
        try:
            return inside(root, name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None


def modified_at(path: Path) -> int:
    """In nanoseconds by the disk's own clock, and 0 for a file that is not there."""
    try:
        return path.lstat().st_mtime_ns
    except OSError:
        return 0


def replace_file(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace a file whole or not at all, keeping its mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name[:80]}.scp-{os.urandom(4).hex()}.tmp")
    try:
        with scratch.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            scratch.chmod(stat.S_IMODE(path.stat().st_mode))
        _move(scratch, path)
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise
    if durable:
        _sync_folder(path.parent)


def sweep_scratch(*folders: Path) -> None:
    """Remove what a killed writer left half written, so that nobody commits it. Call it under the lock."""
    for folder in folders:
        with suppress(OSError):
            for path in folder.glob(".*.tmp"):
                if _SCRATCH.fullmatch(path.name):
                    path.unlink()


def _move(scratch: Path, path: Path) -> None:
    # Windows refuses to replace a file while a reader has it open.
    for _ in range(100 if _IS_WINDOWS else 0):
        with suppress(PermissionError):
            scratch.replace(path)
            return
        time.sleep(0.02)
    scratch.replace(path)


def _sync_folder(folder: Path) -> None:
    """Make a new name outlast a power cut, on the systems that can open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def local_folder(path: Path) -> Path:
    """Make the folder for what stays on this machine. It ignores itself."""
    if not (path / ".gitignore").exists():
        replace_file(path / ".gitignore", b"*\n")
    return path


def read_note(local: Path, name: str) -> list[str]:
    """The words of a local note. A note only saves work, so one that cannot be read is empty."""
    with suppress(OSError, ValueError):
        return (local / name).read_text(encoding="ascii").split()
    return []


def write_note(local: Path, name: str, words: Iterable[str]) -> None:
    with suppress(OSError):
        replace_file(local_folder(local) / name, f"{' '.join(words)}\n".encode())


def save_aside(local: Path, name: str, data: bytes) -> Path:
    """Keep a copy of something that is about to be replaced."""
    copy = local_folder(local) / "saved" / f"{os.urandom(3).hex()}-{Path(name).name}"
    replace_file(copy, data, durable=True)
    return copy
