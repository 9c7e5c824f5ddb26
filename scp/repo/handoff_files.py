"""Glancing at the handoffs in the savepoint folders. Nothing here checks a file, so nothing is applied from it."""

import json
from pathlib import Path
from typing import NamedTuple

from scp.disk import inside
from scp.errors import ScpError
from scp.limits import MB
from scp.model.canonical import JsonObject

HANDOFFS = "_HANDOFFS"
PENDING, APPROVED = "pending", "approved"
FENCE = "```json scp-savepoint"
_MOST_BYTES = 8 * MB


class Handoff(NamedTuple):
    id: str
    project: str
    sender: str
    addressee: str
    notes: list[str]
    """Never the restricted ones."""


def list_handoffs(root: Path, handoffs_root: str, folder: str) -> list[str]:
    """The files that are PENDING or APPROVED, by their paths from the root."""
    place = root / handoffs_root.replace("\\", "/") / HANDOFFS / folder
    return sorted(path.relative_to(root).as_posix() for path in place.glob("[!.]*") if path.is_file())


def read_handoff(root: Path, name: str) -> Handoff | None:
    """None for a file that is no handoff."""
    try:
        with inside(root, name).open("rb") as file:
            fields = skim_block(file.read(_MOST_BYTES))
        names = [str(fields[key]) for key in ("id", "project", "agent", "handoff_to")]
        return Handoff._make([*names, list(map(str, fields.get("notes", [])))])
    except (ScpError, OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def skim_block(data: bytes) -> JsonObject:
    """The fields of a savepoint's block that come before its state. Raises ValueError if it has none."""
    start = data.index(b"\n", data.index(f"\n{FENCE}".encode()) + 1)
    opening = data[start : data.index(b'\n "state": ', start)].rstrip(b",\r")
    fields: JsonObject = json.loads(opening + b"}")
    return fields
