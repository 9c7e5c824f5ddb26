"""Reading and writing `project_state.json`."""

import json

from scp.errors import DamagedError
from scp.file_names import STATE_FILE
from scp.model.canonical import JsonObject, loads
from scp.model.entry import refuse_newer
from scp.model.stored import StoredState
from scp.store.journal import CONFLICT_MARK, needs_merge
from scp.text.display import visible_json
from scp.text.encoding import decode

DISCARD = "Correct it, or run `scp reconcile --discard` to save it aside and restore the recorded version."


def state_bytes(state: StoredState) -> bytes:
    from pydantic_core import to_json

    # The standard library indents in pure Python, which is slow for a large state.
    data = to_json(state, indent=2) + b"\n"
    return data if state["format"] == 1 else visible_json(data)


def parse_state(data: bytes, name: str = STATE_FILE, fix: str = DISCARD) -> JsonObject:
    """Read a stored JSON object, in a format that this release knows. Its shape is not checked."""
    try:
        document = loads(decode(data, name))
        if not isinstance(document, dict):
            raise ValueError("it is not a JSON object")
    except json.JSONDecodeError as error:
        if CONFLICT_MARK.search(data):
            raise needs_merge(f"{name} has a git conflict.", name, error.lineno) from None
        message = f"{name}, line {error.lineno}, column {error.colno}, is not valid JSON: {error.msg}."
        raise DamagedError(message, fix=fix, file=name, line=error.lineno) from None
    except ValueError as error:
        raise DamagedError(f"{name} cannot be read: {error}.", fix=fix, file=name) from None
    refuse_newer(document, name)
    return document
