"""Running git. It is optional, so its absence is an answer and not an error."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scp.codes import Code
from scp.errors import ScpError

if TYPE_CHECKING:
    from subprocess import CompletedProcess

# A git hook inherits these, and they would point git away from the folder that we name.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_QUIETLY = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}


def outside_a_hook() -> dict[str, str]:
    """The environment for a child process."""
    return {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}


def index_being_committed() -> dict[str, str]:
    """`git commit -a` and `git commit FILE` stage into an index of their own, and name it to the hook."""
    index = os.environ.get("GIT_INDEX_FILE")
    return {"GIT_INDEX_FILE": str(Path(index).absolute())} if index else {}


def git_bytes(
    root: Path, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] = {}
) -> bytes | None:
    """Git's output, or None if it failed or is not installed. `variables` are added to its environment."""
    done = _run(root, arguments, stdin, dict(variables))
    return done.stdout if done and done.returncode == 0 else None


def stop_if_refused(root: Path) -> None:
    """Raise if there is a repository that git will not work in, as when another user owns it.

    Call it where git's silence would otherwise be taken for "there is no repository".
    """
    done = _run(root, ["rev-parse", "--git-dir"], b"", {"LC_ALL": "C"}, wants_errors=True)
    if done is None or done.returncode == 0 or b"not a git repository" in done.stderr:
        return
    said = done.stderr.decode(errors="replace").strip()
    cause, _, _ = said.removeprefix("fatal: ").partition("\n")
    fix = "Run `git status` there, and mend what it says."
    if "safe.directory" in said:
        fix = f"If you trust its owner, run `{said.splitlines()[-1].strip()}`."
    raise ScpError(f"Git refuses this repository: {cause}.", fix=fix, code=Code.GIT_REFUSED)


def _run(
    root: Path,
    arguments: Sequence[str],
    stdin: bytes,
    variables: dict[str, str],
    *,
    wants_errors: bool = False,
) -> "CompletedProcess[bytes] | None":
    from subprocess import DEVNULL, PIPE, run

    environment = outside_a_hook() | _QUIETLY | variables
    # With only one pipe, Python reads a long output in one piece.
    source = None if stdin else DEVNULL
    errors = PIPE if wants_errors else DEVNULL
    command = ["git", *arguments]
    try:
        return run(
            command, cwd=root, env=environment, input=stdin or None, stdin=source, stdout=PIPE, stderr=errors
        )
    except (OSError, ValueError):
        return None


def git(root: Path, *arguments: str, stdin: str = "") -> str | None:
    """Git's output as text, without its last line break."""
    output = git_bytes(root, *arguments, stdin=stdin.encode())
    return None if output is None else output.decode(errors="replace").rstrip("\n")


def git_names(root: Path, *arguments: str, variables: Mapping[str, str] = {}) -> list[str] | None:
    """The records that a command prints with -z."""
    output = git_bytes(root, *arguments, variables=variables)
    return None if output is None else _split_names(output)


def git_names_at_once(root: Path, *commands: Sequence[str]) -> list[list[str] | None]:
    """`git_names` for each command. They run side by side."""
    from subprocess import DEVNULL, PIPE, Popen

    environment = outside_a_hook() | _QUIETLY
    with suppress(OSError, ValueError), ExitStack() as stack:
        running = []
        for arguments in commands:
            process = Popen(
                ["git", *arguments], cwd=root, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL
            )
            running.append(stack.enter_context(process))
        ended = [(process.communicate()[0], process.returncode) for process in running]
        return [None if failed else _split_names(output) for output, failed in ended]
    return [None for _ in commands]


def _split_names(output: bytes) -> list[str]:
    return [name for name in os.fsdecode(output).split("\0") if name]


def prefix(root: Path | None) -> str:
    """The folder's path in its repository, ending in a slash. It is empty at the top and outside git."""
    if root is None:
        return ""
    return git(root, "rev-parse", "--show-prefix") or ""


def author(root: Path | None) -> str:
    """The name that this person's entries are recorded under."""
    name = os.environ.get("SCP_AUTHOR") or git(root or Path(), "config", "user.name")
    return name or os.environ.get("USER") or os.environ.get("USERNAME") or "unknown"
