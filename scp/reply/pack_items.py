"""Turning the lines of a pack into items."""

import re

from scp.model import sections as s
from scp.model.canonical import Doc
from scp.render.markdown import unescape
from scp.reply.item_text import item_from_text
from scp.reply.pack_text import Line, PackText

_NOTHING = re.compile(r"\(?(?:none(?: yet)?|n/a|nothing|[-—–])?\.?\)?|\(\d+ more left out: [a-z ]+\)", re.I)
_DECORATED_ID = re.compile(r"^(?:\[([DIARQ]\d+)\]\([^()\s]*\)|\*\*([DIARQ]\d+)(:?)\*\*)")


def says_nothing(text: str) -> bool:
    return bool(_NOTHING.fullmatch(text.strip("*_ ")))


def undecorated(text: str) -> str:
    return _DECORATED_ID.sub(lambda match: (match[1] or match[2]) + (match[3] or ""), text.strip())


def split_inline(line: Line) -> list[str]:
    """Items that share their label's line are parted by semicolons, or by a comma before an ID."""
    if not line.inline:
        return [line.text]
    return [piece for part in re.split(r"; |, (?=A\d+\b)", line.text) if (piece := part.strip())]


def state_from_pack(pack: PackText) -> Doc:
    """A first state, in the loose form that `init` takes."""
    state = s.empty_state()
    for section, lines in pack.lists.items():
        texts = [unescape(undecorated(text)) for line in lines for text in split_inline(line)]
        texts = [text for text in texts if not says_nothing(text)]
        if section == s.OBJECTIVE:
            state["objective"] = " ".join(texts)
        else:
            state = s.with_items(state, unescape(section), [item_from_text(section, text) for text in texts])
    return state if pack.version is None else {"version": pack.version, **state}
