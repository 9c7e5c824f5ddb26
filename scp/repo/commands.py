"""Running a command that `scp.toml` names. Nothing else is ever run."""

import os
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scp.config.settings import Settings
from scp.repo.git import outside_a_hook

_KEPT_BYTES = 64 * 1024


@dataclass(frozen=True)
class Run:
    problem: str | None
    """How it failed, as in "exited with 1". None if it passed."""
    output: str = ""
    """The end of what it printed."""


def run_named(root: Path, settings: Settings, name: str) -> Run:
    import subprocess
    import tempfile

    if not (command := settings.commands.get(name)):
        return Run("is not defined under [commands] in scp.toml")
    # A file, unlike a pipe, is not held open by a child that outlives the command.
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=root,
                env=outside_a_hook(),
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
