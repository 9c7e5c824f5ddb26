"""Text as people save it, and text made safe to show."""

import codecs
import re

from scp.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Controls, direction overrides and lone surrogates: each can hide or forge what a reader sees.
_HIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FILLERS = frozenset({"the", "and", "are", "for", "not", "with", "must", "add", "use", "only"})


def decode(data: bytes, name: str) -> str:
    """Read UTF-8, UTF-16 or UTF-32 with any line ending. Any other encoding would be a guess."""
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2] and len(data) % 2 == 0:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name} is not UTF-8 text: line {line} has the byte 0x{data[error.start]:02x}.",
            fix="Save it as UTF-8.",
            file=name,
            line=line,
        ) from None
    if "\0" in text:
        raise InputError(f"{name} is a binary file.", fix="Give a text file, saved as UTF-8.", file=name)
    return clean_newlines(text)


def clean_newlines(text: str) -> str:
    text = text.lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def as_typed(line: str) -> str:
    """A line without what copying adds: a terminal's colour codes and a web page's no-break spaces."""
    return _COLOUR.sub("", line).replace("\xa0", " ")


def visible(text: str) -> str:
    """Spell out the characters that a terminal or an editor would act on."""
    if text.isprintable():
        return text
    return _HIDDEN.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def stems(text: str) -> set[str]:
    """The starts of its longer words: enough to tell whether two texts are about one thing."""
    return {word[:5] for word in re.findall(r"\w{3,}|\w*\d\w*", text.casefold())} - _FILLERS
