"""Answering a host's hook. One runs before each tool call, so all that is heavy is imported late.

Hosts read exit 2, and some read any code above 1, as an order to block the user. A hook exits 0 or 1.
"""

import json
import os
import sys
from pathlib import Path

from scp.integrations.hooks import dialects
from scp.integrations.hooks.payload import Payload, read_payload
from scp.integrations.hooks.places import project_root

HOSTS = ("claude", "codex", "gemini", "cursor")
EVENTS = ("start", "tool", "stop", "model")


def main(arguments: list[str]) -> int:
    folder = "."
    if "-C" in arguments[:-1]:
        place = arguments.index("-C")
        folder, arguments = arguments[place + 1], [*arguments[:place], *arguments[place + 2 :]]
    words = [word for word in arguments if word != "--json"]
    if len(words) != 2 or words[0] not in HOSTS or words[1] not in EVENTS:
        print(f"usage: scp hook {'|'.join(HOSTS)} {'|'.join(EVENTS)}", file=sys.stderr)
        return 1
    try:
        if (reply := answer(words[0], words[1], read_payload(), folder)) or "--json" in arguments:
            print(json.dumps(reply or {}), flush=True)
    except Exception as error:
        if os.environ.get("SCP_DEBUG"):
            raise
        print(f"scp hook: {type(error).__name__}: {error}", file=sys.stderr)
    return 0


def answer(host: str, event: str, payload: Payload, folder: str) -> dict[str, object] | None:
    """None leaves the host to do what it would have done."""
    cwd = Path(folder, payload.folder)
    root = project_root(cwd)
    if host == "claude" and payload.text("cursor_version"):
        # Cursor runs Claude Code's hooks beside its own.
        if root and _cursor_has_its_own(root):
            return None
        host = "cursor"
    if event == "tool":
        from scp.integrations.hooks.guard import inspect_call

        file, approves = inspect_call(payload, cwd)
        return dialects.object_to(host, file) if file or approves else None
    if root is None:
        return None
    if event == "stop":
        from scp.integrations.hooks.closeout import closeout_request

        request = closeout_request(root, payload)
        return dialects.keep_working(host, request) if request else None
    if event == "model":
        from scp.integrations.hooks.compression import request_with_pack

        return request_with_pack(root, payload)
    from scp.integrations.hooks.closeout import note_start
    from scp.integrations.hooks.context import starting_context

    text = starting_context(root)
    note_start(root, payload)
    return dialects.inject(host, text)


def _cursor_has_its_own(root: Path) -> bool:
    try:
        return b"scp-continuity hook cursor" in (root / ".cursor" / "hooks.json").read_bytes()
    except OSError:
        return False
