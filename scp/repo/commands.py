"""Running a command that `scp.toml` names. Nothing else is ever run."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scp.config.settings import Settings
from scp.repo.git import outside_a_hook

_KEPT_BYTES = 64 * 1024


class Run(NamedTuple):
    problem: str | None
    """How it failed, as in "exited with 1". None if it passed."""
    output: str = ""
    """The end of what it printed."""


class Commands:
    """The named commands of one write. Each runs at most once, and none after `stop`."""

    def __init__(self, root: Path | None, settings: Settings, *, only_looks: bool = False) -> None:
        self.root = root
        self.settings = settings
        self.only_looks = only_looks
        self.skipped: list[str] = []
        """The commands that were asked for and not run."""
        self._may_run = not only_looks
        self._runs: dict[str, Run] = {}

    def run(self, name: str) -> Run | None:
        """How the command ended. None if it has not run, and may not."""
        if self.root is None:
            return None
        if name not in self._runs:
            if self._may_run or name not in self.settings.commands:
                self._runs[name] = run_named(self.root, self.settings, name)
            elif name not in self.skipped:
                self.skipped.append(name)
        return self._runs.get(name)

    def stop(self) -> None:
        """A command can take minutes, so none starts while the lock is held."""
        self._may_run = False


def _users_environment() -> dict[str, str]:
    """pre-commit puts the Python that it installed us in first on PATH, and that lacks the project's packages."""
    variables = outside_a_hook()
    ours = variables.get("VIRTUAL_ENV")
    if ours and variables.get("PRE_COMMIT") and any(Path(ours).glob(".install_state_v*")):
        del variables["VIRTUAL_ENV"]
        folders = variables.get("PATH", "").split(os.pathsep)
        variables["PATH"] = os.pathsep.join(folder for folder in folders if Path(folder).parent != Path(ours))
    return variables


def run_named(root: Path, settings: Settings, name: str) -> Run:
    import subprocess
    import tempfile

    command = settings.commands.get(name)
    if not command:
        return Run("is not defined under [commands] in scp.toml")
    # A file, unlike a pipe, is not held open by a child that outlives the command.
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=root,
                env=_users_environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Run(f"could not start ({error})")
        try:
            code = process.wait(settings.command_timeout)
            problem = f"exited with {code}" if code else None
        except subprocess.TimeoutExpired:
            problem = f"was stopped after {settings.command_timeout:g} seconds"
        finally:
            if process.poll() is None:
                if sys.platform != "win32":
                    with suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)
                process.kill()
                process.wait()
        output.seek(max(output.seek(0, os.SEEK_END) - _KEPT_BYTES, 0))
        return Run(problem, output.read().decode(errors="replace"))
