"""Gemini CLI has no event after it compresses a conversation, so each model request is looked at instead."""

import zlib
from pathlib import Path

from scp.integrations.hooks.notes import Note
from scp.integrations.hooks.payload import Payload

_SUMMARY = "<state_snapshot>"


def request_with_pack(root: Path, payload: Payload) -> dict[str, object] | None:
    """The request with the pack after the summary that replaced the history, if there is one."""
    request = payload.part("llm_request").fields
    messages = request["messages"] if isinstance(request.get("messages"), list) else []
    # The summary leads the history, after the host's own opening message at most.
    texts = [Payload(message).text("content") for message in messages[:3]]
    place = next((place for place, text in enumerate(texts) if _SUMMARY in text), None)
    if place is None:
        return None
    note, summary = (
        Note(root, payload.conversation, "pack"),
        zlib.crc32(texts[place].encode(errors="replace")),
    )
    # The host does not keep the change, so each later request gets the same text, and its cache still hits.
    if (known := note.read()).fields.get("summary") == summary:
        pack = known.text("pack")
    else:
        from scp.integrations.hooks.context import starting_context

        note.write(summary=summary, pack=(pack := starting_context(root)))
    messages[place]["content"] += f"\n\n{pack}"
    return {"hookSpecificOutput": {"hookEventName": "BeforeModel", "llm_request": request}}
