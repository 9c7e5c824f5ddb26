"""Reading JSON with comments, and changing it in place so that its layout stays and an undo restores every byte."""

import json
import re
from dataclasses import dataclass, field

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\]|\\.)*+"|[\w.+-]+')
_WAS_EMPTY = " "
"""Follows what we put into an empty list or object of the user's, so that taking it out leaves that one there."""


@dataclass
class _Member:
    lead: str
    """The spaces and comments before it."""
    label: str
    """An object's key, with its colon."""
    key: str | None
    node: "_Node"
    trail: str = ""
    """What stands between it and its comma."""


@dataclass
class _Node:
    text: str
    value: object
    members: list[_Member] = field(default_factory=list)
    tail: str = ""
    """What stands between the last member and the closing bracket."""


def read_json(text: str) -> object:
    """Comments and a last comma are allowed, as most hosts allow them."""
    return _parse_all(text)[1].value


def write_json(text: str, value: object) -> str | None:
    """The text, changed to hold this value. A list or object that only held our entries goes; None if all did."""
    start, node = _parse_all(text)
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    changed = _rewrite(node, value, "", indented[1] if indented else "  ")
    above, below = text[:start], text[start + len(node.text) :]
    if changed is None and not (above + below).strip():
        return None
    return above + (changed or "{}") + below


def _parse_all(text: str) -> tuple[int, _Node]:
    start = _skip(text, 0)
    node = _parse(text, start)
    end = _skip(text, start + len(node.text))
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return start, node


def _skip(text: str, place: int) -> int:
    gap = _GAP.match(text, place)
    return gap.end() if gap else place


def _parse(text: str, start: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        scalar = _SCALAR.match(text, start)
        if not scalar:
            raise json.JSONDecodeError("Expecting value", text, start)
        return _Node(scalar[0], json.JSONDecoder().raw_decode(text[: scalar.end()], start)[0])
    members: list[_Member] = []
    end = place = start + 1
    while not text.startswith(closer, _skip(text, place)):
        if members:
            if text[place - 1] != ",":
                raise json.JSONDecodeError("Expecting a comma", text, place)
            members[-1].trail = text[end : place - 1]
        member = _parse_member(text, place, has_key=closer == "}")
        members.append(member)
        end = place + len(member.lead + member.label + member.node.text)
        place = _skip(text, end)
        if text.startswith(",", place):
            place += 1
    place = _skip(text, place)
    value: object = [member.node.value for member in members]
    if closer == "}":
        fields = {member.key: member.node.value for member in members}
        if len(fields) < len(members):
            raise json.JSONDecodeError("A key is given twice", text, start)
        value = fields
    return _Node(text[start : place + 1], value, members, text[end:place])


def _parse_member(text: str, place: int, *, has_key: bool) -> _Member:
    start = _skip(text, place)
    if not has_key:
        return _Member(text[place:start], "", None, _parse(text, start))
    key = _parse(text, start)
    colon = _skip(text, start + len(key.text))
    if not isinstance(key.value, str) or not text.startswith(":", colon):
        raise json.JSONDecodeError("Expecting a key and a colon", text, start)
    value_start = _skip(text, colon + 1)
    return _Member(text[place:start], text[start:value_start], key.value, _parse(text, value_start))


def _rewrite(node: _Node, value: object, margin: str, step: str) -> str | None:
    """`margin` is the indentation of the line where the node starts, and `step` that of one level."""
    if value == node.value:
        return node.text
    if type(value) is not type(node.value) or not isinstance(value, (dict, list)):
        return _dump(value, margin, step)
    new_values, additions = _match(node, value)
    lead = f"\n{margin}{step}"
    if node.members and "\n" in node.members[-1].lead:
        lead = "\n" + re.split(r"\S", node.members[-1].lead.rpartition("\n")[2])[0]
    parts = []
    comments = ""
    for place, member in enumerate(node.members):
        text = _rewrite(member.node, new_values[place], lead[1:], step) if place in new_values else None
        if text is not None:
            parts.append(comments + member.lead + member.label + text + member.trail)
            comments = ""
        elif (member.lead + member.trail).strip():
            comments += member.lead + member.trail
    parts += [lead + label + _dump(added, lead[1:], step) for label, added in additions]
    tail = comments + node.tail
    if not node.members:
        tail = _WAS_EMPTY + tail
    elif not parts:
        if not node.tail.startswith(_WAS_EMPTY) and not comments and not node.tail.strip(" \t\n,"):
            return None
        tail = comments + node.tail.removeprefix(",").removeprefix(_WAS_EMPTY)
    return node.text[0] + ",".join(parts) + tail + node.text[-1]


def _match(
    node: _Node, value: dict[str, object] | list[object]
) -> tuple[dict[int, object], list[tuple[str, object]]]:
    """The new value of each member that stays, by its place, and the label and value of each new one."""
    if isinstance(value, dict):
        keys = [member.key for member in node.members]
        staying = {place: value[key] for place, key in enumerate(keys) if key is not None and key in value}
        return staying, [(f"{json.dumps(key)}: ", added) for key, added in value.items() if key not in keys]
    staying = {}
    left = list(value)
    for place, member in enumerate(node.members):
        has_shrunk = len(left) < len(node.members) - place
        if left and (not has_shrunk or _is_part_of(left[0], member.node.value)):
            staying[place] = left.pop(0)
    return staying, [("", added) for added in left]


def _is_part_of(new: object, old: object) -> bool:
    """Whether it is the same, but for items that its lists have lost."""
    if isinstance(new, dict) and isinstance(old, dict):
        return new.keys() == old.keys() and all(_is_part_of(new[key], old[key]) for key in new)
    if isinstance(new, list) and isinstance(old, list):
        return all(item in old for item in new)
    return new == old


def _dump(value: object, margin: str, step: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{margin}")
