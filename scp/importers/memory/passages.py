"""A memory file as passages: what stands under each heading, a paragraph, list item or table row at a time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from textwrap import dedent
from typing import Literal

from scp.text.commonmark import Block, parse
from scp.text.outline import plain, read_outline

_TICK = re.compile(r"(?:\[(?P<box>[ xX])\]|(?P<tick>[✓✔✅☑]))\ufe0f?\s*")
_TAG = re.compile(r"^<(/?)([a-z]+(?:_[a-z]+)+|blockers|context|objective|decisions)>[ \t]*$", re.MULTILINE)
COLONS = (":", "：")
_NUMBER = re.compile(r"[\s>]*\d+[.)]")
_EMPHASIS = re.compile(
    r"(?P<code>`{1,3}+).{1,500}?(?P=code)|\\."
    r"|(?<![\w/*])(?P<stars>\*{2,3})(?P<bold>[^\s*/][^\s*]*/|(?:[^\s*/].{0,500}?|/[^*]{0,200}?)?[^\s/])(?P=stars)(?![\w/*])"
    r"|(?<![\w/*])\*(?P<italic>[^\s*/._-](?:[^*]{0,500}?(?:[^\s*/._-]|\w\.))?)\*(?![\w/*])|\*",
    re.ASCII | re.DOTALL,
)
LONGEST_PARAGRAPH = 2_500
"""A longer one is pasted data, and no rule is looked for in it."""
_RULE_LEVEL = 2
_LABEL_LEVEL = 7
"""A label heads its list as if it were a heading below all others."""


@dataclass
class Piece:
    kind: Literal["paragraph", "item", "row"]
    own_text: str
    line: int
    ticked: bool | None = None
    lead_in: "Piece | None" = None
    """The paragraph that introduces its list."""
    nested: list["Piece"] = field(default_factory=list)
    """The further paragraphs and the lists inside an item."""
    columns: dict[str, str] = field(default_factory=dict)
    code: str = ""
    """The block of code that follows it."""
    is_numbered: bool = False

    @property
    def text(self) -> str:
        return join_list(self.own_text, [piece.text for piece in self.nested])

    @property
    def innermost(self) -> "Piece":
        """The last piece in it, or itself."""
        return self.nested[-1].innermost if self.nested else self

    @property
    def is_cut(self) -> bool:
        """Whether it runs on into code, without which it means little."""
        runs_on = bool(self.code) and self.own_text.endswith(COLONS)
        return runs_on or any(piece.is_cut for piece in self.nested)


@dataclass
class Passage:
    headings: tuple[str, ...]
    """From the outermost to its own."""
    line: int
    pieces: list[Piece] = field(default_factory=list)
    has_code: bool = False
    is_titled: bool = False
    """Whether its first heading is the title of the whole file."""


def join_list(lead: str, parts: list[str]) -> str:
    """One line for a list and what introduces it. Only punctuation is added."""
    for number, part in enumerate(parts):
        if not lead.endswith(tuple(".:;!?。：；")):
            lead += ";" if number else ":"
        lead += f" {part}"
    return lead


def read_passages(text: str, is_a_heading: Callable[[str], bool]) -> Iterator[Passage]:
    """Split a file at its headings, and at labels such as "Next steps:" that `is_a_heading` knows."""
    # Pause files mark their sections with tags.
    text = _TAG.sub(lambda tag: "***" if tag[1] else f"## {tag[2].replace('_', ' ')}", text)
    trail: dict[int, str] = {}
    current = Passage((), 1)
    columns: list[str] = []
    outline = read_outline(text)
    blocks = [part for block in outline.blocks for part in _read_loosely(block, outline.lines)]
    levels = [block.level for block in blocks if block.kind == "heading"]
    has_title = bool(levels) and levels[0] < min(levels[1:], default=2)
    for block in blocks:
        said = _read_words(block.text) if block.kind != "code" else ""
        is_prose = block.kind == "paragraph" and not block.level
        is_a_label = is_prose and len(said) < 60 and is_a_heading(said)
        ends_a_label = is_prose and _LABEL_LEVEL in trail and current.pieces
        heads = block.kind == "heading" or is_a_label
        if heads or block.kind == "rule" or ends_a_label:
            yield current
            level = {"heading": block.level, "rule": _RULE_LEVEL}.get(block.kind, _LABEL_LEVEL)
            trail = {above: heading for above, heading in trail.items() if above < level}
            if heads:
                trail[level] = said.rstrip(":：")
            current = Passage(
                tuple(trail.values()), block.start + 1, is_titled=has_title and levels[0] in trail
            )
        if block.kind == "code":
            current.has_code = True
            if current.pieces:
                current.pieces[-1].innermost.code += block.text
        elif block.kind == "row" and block.level == 0:
            columns = [plain(cell).casefold() for cell in block.cells]
        elif block.kind == "row":
            current.pieces.append(_read_row(block, columns))
        elif said and not heads:
            _add_paragraph(current.pieces, block, said, outline.lines[block.start])
    yield current


def _read_words(inline: str) -> str:
    """As `plain`, but an asterisk that does not enclose whole words stays, so that src/**/gen/** does."""
    return plain(_escape_globs(inline) if len(inline) < LONGEST_PARAGRAPH else inline)


def _escape_globs(inline: str) -> str:
    def replace_mark(mark: re.Match[str]) -> str:
        inside = mark["bold"] or mark["italic"]
        if inside:
            return _escape_globs(inside)
        return r"\*" if mark[0] == "*" else mark[0]

    return _EMPHASIS.sub(replace_mark, inline)


def _read_loosely(block: Block, file_lines: list[str]) -> list[Block]:
    """Many a .cursorrules is not quite Markdown: its lists are indented like code, or it has a rule on each line."""
    if block.kind == "code" and not block.level and file_lines[block.start].startswith(("    ", "\t")):
        inner = parse(dedent(block.text)).blocks
        if any(part.opens_item for part in inner):
            return [part._replace(start=block.start + part.start) for part in inner]
    lines = block.text.split("\n")
    if block.kind != "paragraph" or block.level or len(lines) < 2:
        return [block]
    if not all(re.match(r"\s*(?:[•*✅❌]+ ?)?[A-Z]", line) for line in lines):
        return [block]
    return [
        block._replace(text=line.strip().lstrip("• "), start=block.start + place)
        for place, line in enumerate(lines)
    ]


def _read_row(block: Block, columns: list[str]) -> Piece:
    cells = [_read_words(cell) for cell in block.cells]
    text = " — ".join(filter(None, cells))
    return Piece("row", text, block.start + 1, columns=dict(zip(columns, cells, strict=False)))


def _add_paragraph(pieces: list[Piece], block: Block, said: str, line: str) -> None:
    last = pieces[-1] if pieces else None
    is_numbered = bool(_NUMBER.match(line))
    if not block.level:
        pieces.append(Piece("paragraph", said, block.start + 1))
    elif last and last.kind == "item" and not (block.opens_item and block.level == 1):
        for _ in range(block.level - (2 if block.opens_item else 1)):
            last = last.nested[-1] if last.nested else last
        kind: Literal["item", "paragraph"] = "item" if block.opens_item else "paragraph"
        last.nested.append(Piece(kind, said, block.start + 1, is_numbered=is_numbered))
    else:
        item = Piece("item", said, block.start + 1, lead_in=_lead_in_after(last), is_numbered=is_numbered)
        mark = _TICK.match(said)
        if mark:
            item.own_text = said[mark.end() :]
            item.ticked = mark["box"] != " "
        pieces.append(item)


def _lead_in_after(last: Piece | None) -> Piece | None:
    """What introduces a list item that follows this piece."""
    if last is None:
        return None
    if last.kind == "paragraph" and last.text.endswith(COLONS) and not last.is_cut:
        return last
    return last.lead_in
