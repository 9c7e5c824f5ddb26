"""Reading one decision record in the protocol's ADR-lite layout."""

import re
from collections.abc import Sequence

from scp.model.canonical import Doc
from scp.model.ids import MENTION
from scp.render.adr import NOT_RECORDED
from scp.render.markdown import unescape

RECORD_HEADING = re.compile(
    r"[#*_ ]{0,9}decision (D\d{1,9})\b[*_ ]{0,4}(?:\(([^()]{0,40})\)|[:—–-].*|$)", re.I
)
_FIELD = re.compile(
    r"[-*#_ ]{0,9}(?:(?P<context>context)|(?P<decision>decision)|(?P<alternatives>alternatives(?: considered)?)"
    r"|(?P<reasoning>reasoning|rationale)|(?P<consequences>consequences(?: ?/ ?trade-?offs)?)"
    r"|(?P<reversal_conditions>reversal conditions?)|(?P<supersedes>supersedes)|(?P<affects>affects)"
    r"|(?P<topics>topics)|(?P<status>status))[*_]{0,2}(?::[*_]{0,2}\s*|$)",
    re.IGNORECASE,
)


def read_record(lines: Sequence[str]) -> Doc:
    """The fields that the lines give, in a new decision's shape. The first line is the heading."""
    heading = RECORD_HEADING.match(lines[0])
    record: Doc = {"id": heading[1].upper()} if heading else {}
    if heading and heading[2] and any(character.isdigit() for character in heading[2]):
        record["date"] = heading[2]
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines[1:]:
        if (label := _FIELD.match(line)) and label.lastgroup and label.lastgroup not in fields:
            current = fields[label.lastgroup] = []
            line = line[label.end() :]
        if line.strip() and line.strip() != NOT_RECORDED:
            current.append(unescape(line.strip()))
    for name, parts in fields.items():
        text = "\n".join(parts)
        if name == "supersedes":
            record[name] = list(dict.fromkeys(MENTION.findall(text)))
        elif name in ("alternatives", "affects", "topics"):
            separator = r"[;\n]" if name == "alternatives" else r"[;,\n]"
            record[name] = [item for piece in re.split(separator, text) if (item := piece.strip("-* `"))]
        elif text:
            record[name] = text.lower() if name == "status" else text
    return record
