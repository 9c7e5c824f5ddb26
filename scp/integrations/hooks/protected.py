"""The files that say what an agent may do: `scp.toml`, the policy, and our hooks in a host and in git.

An agent's change to one is held for a person. It may change the rest of a host's settings.
"""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

from scp.integrations.hooks.effects import Effects
from scp.integrations.hooks.payload import Payload, ToolCall
from scp.integrations.hooks.places import project_root
from scp.integrations.hosts import load_hosts
from scp.integrations.hosts.host import PROGRAM

_SETTINGS = "scp.toml"
_OURS = f"{PROGRAM} hook"
_SWITCHES = ("disableAllHooks", "hooksConfig")
"""The settings with which Claude Code and Gemini CLI turn hooks off."""
_CODEX_SETTINGS = ".codex/config.toml"
_CODEX_SWITCH = r"""\b(?:codex_)?hooks["']?\s*=\s*false"""
_COMMIT_HOOKS = ("pre-commit", "lefthook")
"""One of these is in the name of each file that `scp install git` may add its marked lines to."""


def protected_file_written(call: ToolCall, effects: Effects) -> str | None:
    """The file's path in its project."""
    # A folder that a file is copied into is listed with that file, and does not change itself.
    targets = {path.parent for path in effects.written if os.path.isdir(path.parent)}  # noqa: PTH112
    for written in [path for path in effects.written if path not in targets]:
        as_written = Path(os.path.realpath(written.parent), written.name)
        for path in dict.fromkeys([as_written, Path(os.path.realpath(written))]):
            root = project_root(path.parent)
            if root is None or not Path(os.path.normpath(path)).is_relative_to(root):
                continue
            name = Path(os.path.normpath(path)).relative_to(root).as_posix()
            if (
                name.lower() == _SETTINGS
                or _is_policy(root, name)
                or _changes_hooks(root, name, call, effects)
            ):
                return name
    return None


def _is_policy(root: Path, name: str) -> bool:
    """Whether it is the policy file, or a folder that holds that."""
    settings = _read(root / _SETTINGS)
    # Most writes are to other files, and need not wait for the parser.
    if not name.strip(".") or Path(name).name.lower() not in settings.lower():
        return False
    import tomllib

    try:
        policy = tomllib.loads(settings).get("policy")
    except ValueError:
        return False
    return isinstance(policy, str) and Path(policy.replace("\\", "/").lower()).is_relative_to(name.lower())


def _changes_hooks(root: Path, name: str, call: ToolCall, effects: Effects) -> bool:
    if any(word in Path(name).name for word in _COMMIT_HOOKS) and _marked_lines(_read(root / name)):
        return _changes_part(root / name, call, effects, _marked_lines)
    if name.lower() == _CODEX_SETTINGS:
        return _changes_part(root / name, call, effects, lambda text: re.findall(_CODEX_SWITCH, text))
    if not name.startswith("."):
        return False
    files = [file for host in load_hosts() for file in (host.hooks_file, host.local_hooks_file) if file]
    if any(file.startswith(f"{name.lower()}/") and PROGRAM in _read(root / file) for file in files):
        return True
    if name.lower() not in files:
        return False
    if not effects.is_edit and any(switch in call.command for switch in _SWITCHES):
        return True
    return _changes_part(root / name, call, effects, _our_part)


def _changes_part(path: Path, call: ToolCall, effects: Effects, part_of: Callable[[str], object]) -> bool:
    before = _read(path)
    if not effects.is_edit:
        # What a shell command will write is not known.
        return PROGRAM in before
    from scp.integrations.hooks.edits import texts_after

    texts = texts_after(call, lambda file: _read(effects.folder / file))
    for file, after in texts.items():
        if (effects.folder / file).resolve() == path.resolve():
            return part_of(after or "") != part_of(before)
    return PROGRAM in before


def _our_part(text: str) -> list[object]:
    """All of a host's settings that decides whether our hooks run."""
    from scp.text.json_text import read_json

    try:
        settings = Payload(read_json(text))
    except (ValueError, RecursionError):
        return [text] if PROGRAM in text else []
    part: list[object] = [settings.fields[switch] for switch in _SWITCHES if settings.fields.get(switch)]
    if _OURS in text:
        # A first comment or a last comma makes some hosts drop the whole file.
        part.append(_is_strict_json(text))
    hooks = settings.part("hooks")
    for event in sorted(hooks.fields):
        for entry in map(Payload, hooks.items(event)):
            for handler in entry.items("hooks") or [entry.fields]:
                if _OURS in str(handler):
                    part.append([event, entry.text("matcher"), handler])
    return part


def _is_strict_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _marked_lines(text: str) -> list[str]:
    return re.findall(r"# >>> scp check .*?# <<< scp check ", text, re.DOTALL)


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return ""
