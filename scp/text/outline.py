"""A file that people wrote, as its front matter and a flat list of blocks, and the words that a reader sees.

An imported record's `source_hash` is made from these blocks, so what they hold for a given text must not change.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from scp.text.commonmark import Block, parse, parse_inline
from scp.text.display import TERMINAL_CODE

_FRONT_MATTER = re.compile(
    r"\s*+(?:<!--(?s:.){0,4000}?-->\s*+)?(---|\+\+\+)[ \t]*\n\s*+(?=[\w\"#])"
    r"((?s:.){0,20000}?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)"
)
_SETTING = re.compile(r"^([^\W\d][\w -]{0,40}?)[ \t]*[:=][ \t]*(.*)$", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_STRUCK = re.compile(r"~~+[^~]{1,500}~~+|<(s|del|strike)>.{0,500}?</\1>", re.DOTALL | re.IGNORECASE)
_TAG = re.compile(
    r"<!--|</?(?:a|b|i|u|p|br|em|strong|span|div|img|su[bp]|font|mark|code|small|ins|kbd)\b", re.I
)
_ODD_SPACES = "\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f"
_ZERO_WIDTH = "\u200b\u2060\ufeff"
_MARKUP = re.compile(r"[*_\[<\\&`]")
_DUNDER = re.compile(r"(`[^`]*`)|\b__[a-z]+__\b")
_LONGEST_INLINE = 5_000
_LONGEST_COLOUR = 23


@dataclass(frozen=True)
class Outline:
    lines: list[str]
    front_matter: dict[str, str]
    blocks: list[Block]


def read_outline(text: str) -> Outline:
    """Read a document leniently: HTML counts as the headings, text and tables that it shows, without comments."""
    text = tidy(text)
    front_matter, body = _split_front_matter(text)
    blocks: list[Block] = []
    for block in parse(body).blocks:
        if block.kind == "html":
            blocks += _read_html(block)
        else:
            blocks.append(block)
    return Outline(text.split("\n"), front_matter, blocks)


def tidy(text: str) -> str:
    """Take out what pasting leaves behind and no reader sees: odd spaces, colour codes, split accents."""
    text = unicodedata.normalize("NFC", text)
    for space in _ODD_SPACES:
        text = text.replace(space, " ")
    text = TERMINAL_CODE.sub(_drop_colour, text)
    for mark in _ZERO_WIDTH:
        text = text.replace(mark, "")
    return text


@lru_cache(maxsize=4096)  # A reader looks at the same heading many times.
def plain(inline: str, *, links: bool = False) -> str:
    """The words that a reader sees, on one line. Code keeps its backticks, and struck-out text is gone."""
    inline = _STRUCK.sub("", inline)
    if len(inline) > _LONGEST_INLINE or not _MARKUP.search(inline):
        return " ".join(inline.split())
    parts = []
    target = ""
    # A name such as __init__ is not emphasis.
    inline = _DUNDER.sub(lambda match: match[1] or match[0].replace("_", r"\_"), inline)
    for token in parse_inline(inline):
        if token.type == "code_inline":
            parts.append(f"{token.markup}{token.content}{token.markup}")
        elif token.type in ("softbreak", "hardbreak") or token.content.lower().startswith("<br"):
            parts.append(" ")
        elif token.type == "link_open" and links:
            target = str(token.attrs["href"])
            parts.append("[")
        elif token.type == "link_close" and links:
            parts.append(f"]({target})")
        elif token.type == "text" or (token.type == "html_inline" and not _TAG.match(token.content)):
            parts.append(token.content)
    return " ".join("".join(parts).split())


def words(text: str) -> str:
    """A label without its case, numbering, punctuation and emoji, for looking it up."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"['’]", "", text[:200]).casefold()))


def _drop_colour(code: re.Match[str]) -> str:
    """Stored hashes cover a record's cursor codes and its very long colour codes, so those stay."""
    is_colour = code[0].endswith("m") and len(code[0]) <= _LONGEST_COLOUR
    return "" if is_colour else code[0]


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The body keeps its line numbers."""
    match = _FRONT_MATTER.match(text)
    if not match or not _SETTING.search(match[2]):
        return {}, text
    settings = _read_yaml(match[2]) if match[1] == "---" else None
    if settings is None:
        settings = {key: value.strip().strip("\"'") for key, value in _SETTING.findall(match[2])}
    return settings, "\n" * match[0].count("\n") + text[match.end() :]


def _read_yaml(text: str) -> dict[str, str] | None:
    """Each key's text, or its list of texts on one line. None if it is no YAML mapping."""
    import yaml

    try:
        # This loader leaves every value as the text that was typed.
        loaded = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    if not isinstance(loaded, dict):
        return None
    settings = {}
    for key, value in loaded.items():
        parts = value if isinstance(value, list) else [value]
        settings[key] = ", ".join(part for part in parts if isinstance(part, str))
    return settings


def _read_html(block: Block) -> Iterator[Block]:
    markup = _COMMENT.sub("", block.text)
    heading = re.search(r"<h([1-6])[^<>]*+>(.{0,500}?)</h", markup, re.DOTALL | re.IGNORECASE)
    if heading:
        yield Block("heading", _strip_tags(heading[2]), block.start, block.end, int(heading[1]))
        markup = markup.replace(heading[0], "<h")
    rest, *rows = re.split(r"(?i)<tr\b[^<>]*+>", markup)
    shown = _strip_tags(rest)
    if shown:
        yield Block("paragraph", shown, block.start, block.end)
    for place, row in enumerate(rows):
        cells = tuple(map(_strip_tags, re.split(r"(?i)<t[dh]\b[^<>]*+>", row)[1:]))
        yield Block("row", " | ".join(cells), block.start, block.end, place, cells=cells)


def _strip_tags(markup: str) -> str:
    return html.unescape(re.sub(r"<[^<>]*+>", "", _STRUCK.sub("", markup))).strip()
