"""Reading one item from a line of the pack, or from a plain string in a patch. `render/lines.py` writes such lines."""

import re
from functools import cache

from scp.model import sections as s
from scp.model.canonical import JsonObject
from scp.model.ids import MENTION
from scp.model.state import ITEM_MODELS
from scp.render.lines import DETAIL_LABELS
from scp.render.posing import unquote

LABELLED_FIELDS = {
    **{label.lower(): field for field, label in DETAIL_LABELS.items()},
    "target date": "target_date",
    "evidence": "evidence",
    "verified": "evidence",
    "unverified": "evidence",
    "status": "status",
}
"""The field that each label in brackets stands for."""
_EVIDENCE_SUMMARIES = ("verified", "unverified", "no evidence")
_DETAIL = re.compile(rf"(?: \(|[;,] (?=target|owner))({'|'.join(LABELLED_FIELDS)}): ", re.IGNORECASE)
_BARE_DONE_WHEN = re.compile(r"(?: [—–-]|[.;,]) \**done when:\** ", re.IGNORECASE)
_BETWEEN_GLOBS = re.compile(r"[,;](?![^{}]{0,200}\})|\n(?:[-*] )?|^[-*] ")
_BECAUSE = re.compile(r"(?: [—–-]{1,2}|,) because ", re.IGNORECASE)


def item_from_text(section: str, text: str) -> str | JsonObject:
    """The item that a line stands for in this section. It is not validated."""
    if s.holds_text(section):
        return unquote(text.strip())
    fields = fields_from_text(section, text)
    if "text" in fields and "id" not in fields:
        fields["text"] = unquote(fields["text"])
    return fields


def fields_from_text(section: str, text: str) -> JsonObject:
    """The fields that a line such as `A3: Add renewals (Done when: it works)` gives. Any may be missing."""
    item: JsonObject = {}
    name, text = _split_id(section, text.strip())
    if name:
        item["id"] = name
    text, details = _split_details(section, text)
    item |= details
    if section in s.ACTIONS and "done_when" not in item and _BARE_DONE_WHEN.search(text):
        text, item["done_when"] = _BARE_DONE_WHEN.split(text, maxsplit=1)
    if section == s.DECISIONS and _BECAUSE.search(text):
        text, item["rationale"] = _BECAUSE.split(text, maxsplit=1)
    if text:
        item[s.text_key_in(section)] = text
    return item


def notes_as_text(item: JsonObject) -> JsonObject:
    """Format 1 has no notes, so there "(Notes: …)" is a part of an action's text."""
    if "notes" not in item or "text" not in item:
        return item
    rest = {field: value for field, value in item.items() if field != "notes"}
    notes = f" (Notes: {item['notes']})"
    return {**rest, "text": item["text"].removesuffix(notes) + notes}


def _split_id(section: str, text: str) -> tuple[str | None, str]:
    letter = s.ID_PREFIX.get(section)
    if letter is None:
        return None, text
    named = re.match(rf"({letter}(?:0|[1-9][0-9]{{0,8}}))(?::\s*|\s[—–-]\s|$)", text)
    if named is None:
        return None, text
    return named[1], text[named.end() :]


def _split_details(section: str, text: str) -> tuple[str, JsonObject]:
    """The text before the brackets that end the line, and the fields in them."""
    own_fields = readable_fields(section)
    marks = [mark for mark in _DETAIL.finditer(text) if LABELLED_FIELDS[mark[1].lower()] in own_fields]
    if not marks or not marks[0][0].startswith(" (") or not text.endswith((")", ").")):
        return text, {}
    ends = [mark.start() for mark in marks[1:]]
    ends.append(len(text.rstrip(".")))
    details: JsonObject = {}
    for mark, end in zip(marks, ends, strict=True):
        value = text[mark.end() : end].removesuffix(")")
        add_detail(details, LABELLED_FIELDS[mark[1].lower()], value)
    return text[: marks[0].start()], details


@cache
def readable_fields(section: str) -> frozenset[str]:
    if section == s.DECISIONS:
        # The pack does not show a decision's topics, so such words are part of its text.
        return frozenset({"status"})
    return frozenset(ITEM_MODELS[section].model_fields)


def split_globs(text: str) -> list[str]:
    """The globs of a list in prose. The comma of `*.{c,h}` parts none."""
    globs = [glob.strip("` ") for glob in _BETWEEN_GLOBS.split(text)]
    return [glob for glob in globs if glob]


def add_detail(details: JsonObject, field: str, value: str) -> None:
    if field == "depends_on":
        details[field] = MENTION.findall(value)
    elif field == "status":
        details[field], _, successor = value.lower().partition(" by ")
        if successor:
            details["superseded_by"] = successor.upper()
    elif field == "paths":
        details[field] = split_globs(value)
    elif field == "kind":
        details[field] = re.sub("[ -]", "_", value.lower())
    elif field in ("evidence", "topics"):
        if value not in _EVIDENCE_SUMMARIES:
            details.setdefault(field, []).extend(value.split(", "))
    else:
        details[field] = value
