"""Text made safe and short to show."""

import re
from typing import Any

from scp.text.invisible import escape_invisible, spell

# Controls, direction overrides and lone surrogates: each can hide or forge what a reader sees.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PASSWORDS = r"(?i)(:/+[^:/\s]*:)\S*(?=@)|(password\s*=\s*)(?:'[^']*'|\S+)"
TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
"""What a terminal takes for a colour or a move of its cursor."""


def as_typed(line: str) -> str:
    """A line without what copying adds: a terminal's colour codes and a web page's no-break spaces."""
    return TERMINAL_CODE.sub("", line).replace("\xa0", " ")


def visible(text: str) -> str:
    """Spell out the characters that a terminal would act on, and those that a reader would not see."""
    return escape_invisible(escape_controls(text))


def one_line(text: str) -> str:
    return escape_invisible(stored_line(text))


def escape_controls(text: str) -> str:
    """The part of `visible` that stored values and the pages of format 1 are made with. It never changes."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda match: spell(match[0]), text)


def stored_line(text: str) -> str:
    """`one_line` for a value that is stored, or for a page of format 1. It never changes."""
    return escape_controls(" ".join(text.split()))


def visible_values(value: object) -> Any:
    """A JSON value with each of its strings made visible."""
    if isinstance(value, dict):
        return {key: visible_values(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [visible_values(part) for part in value]
    return visible(value) if isinstance(value, str) else value


def visible_json(data: bytes) -> bytes:
    """The same JSON, in which a person or an agent who opens the file sees every character."""
    return escape_invisible(data.decode()).encode()


def without_passwords(text: str) -> str:
    """Hide the passwords in a message that repeats what someone typed."""
    return re.sub(_PASSWORDS, lambda match: f"{match[1] or match[2]}***", text)


def without_surrogates(text: str) -> str:
    """Put "?" for what UTF-8 cannot hold: a stray byte of an argument or a file's name, or half a character."""
    return text.encode(errors="replace").decode()


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
