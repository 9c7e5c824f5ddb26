"""What a host sends on standard input."""

import json
import os
import sys
import threading
from contextlib import suppress

_SECONDS = 2.0
_MOST_BYTES = 64 * 1024 * 1024


class Payload:
    """A field that is missing, or of another type than documented, reads as empty."""

    def __init__(self, fields: object) -> None:
        self.fields = fields if isinstance(fields, dict) else {}

    def text(self, *names: str) -> str:
        return next(
            (value for name in names if isinstance(value := self.fields.get(name), str) and value), ""
        )

    def part(self, name: str) -> "Payload":
        return Payload(self.fields.get(name))

    @property
    def folder(self) -> str:
        roots = self.fields.get("workspace_roots")
        return self.text("cwd") or (str(roots[0]) if isinstance(roots, list) and roots else "")

    @property
    def conversation(self) -> str:
        return self.text("conversation_id", "session_id")


def read_payload() -> Payload:
    """It returns at the end of the JSON, or after two seconds, though the host keeps the pipe open."""
    if sys.stdin is None or sys.stdin.isatty():
        return Payload(None)
    try:
        descriptor = sys.stdin.fileno()
    except OSError:
        return Payload(_parsed(sys.stdin.buffer.read(_MOST_BYTES)))
    found: list[object] = []
    # Windows cannot select on a pipe. The thread avoids sys.stdin, whose lock would stall Python's exit.
    reader = threading.Thread(target=lambda: found.append(_read(descriptor)), daemon=True)
    reader.start()
    reader.join(_SECONDS)
    return Payload(found[0] if found else None)


def _read(descriptor: int) -> object:
    data = bytearray()
    with suppress(OSError):
        while len(data) <= _MOST_BYTES and (chunk := os.read(descriptor, 1024 * 1024)):
            data += chunk
            if chunk.rstrip(b"\0\r\n\t ").endswith(b"}") and (value := _parsed(bytes(data))) is not None:
                return value
    return None


def _parsed(data: bytes) -> object:
    try:
        # PowerShell adds a byte order mark, and may send UTF-16.
        return json.loads(data.decode(json.detect_encoding(data), errors="replace"))
    except (ValueError, RecursionError):
        return None
