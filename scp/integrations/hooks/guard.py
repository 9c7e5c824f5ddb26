"""Looking at a tool call before it runs. This stops mistakes; `scp check` in CI stands against the rest."""

import os
import re
from pathlib import Path

from scp.integrations.hooks.payload import Payload
from scp.integrations.hooks.places import is_ours, project_root

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$", re.MULTILINE)
_WRITES = re.compile(r"write|edit|replace|delete|patch", re.IGNORECASE)
_PATH_FIELDS = ("file_path", "path", "notebook_path", "target_file")


def inspect_call(payload: Payload, cwd: Path) -> tuple[str | None, bool]:
    """The name of a file of ours that the call would write, and whether it would approve a proposal."""
    tool, given = payload.text("tool_name"), payload.part("tool_input")
    cwd = cwd / given.text("dir_path", "working_directory", "workdir", "cwd")
    command = given.text("command", "cmd", "input", "patch")
    written, approves = [], False
    if "apply_patch" in tool or "apply_patch" in command:
        written += [cwd / name for name in _PATCHED.findall(command)]
    if _WRITES.search(tool):
        written += [cwd / name] if (name := given.text(*_PATH_FIELDS)) else []
    elif command:
        from scp.integrations.hooks.shell import effects

        files, approves_in = effects(command, cwd)
        written += files
        approves = bool(approves_in) and any(map(project_root, [cwd, *approves_in]))
    ours = next((path for path in written if "\0" not in str(path) and is_ours(path)), None)
    return (Path(os.path.normpath(ours)).name if ours else None), approves
