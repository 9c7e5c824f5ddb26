"""The Markdown reader: a text's blocks as CommonMark has them, with tables. Only this file sets up the parser.

The parser is slow to import, so `scp/reply/` reads a reply line by line instead.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LinkTargets = dict[str, object]
"""What lines such as `[name]: address` define, in the parser's own form."""
_UNDERLINE_END = re.compile(r"[=-][ \t]*+[\r\n]")


class Block(NamedTuple):
    """A piece of a document that holds no other."""

    kind: Literal["heading", "paragraph", "row", "code", "html", "rule"]
    text: str
    """Its inline Markdown, without the marks that make it a heading, a list item or a quotation."""
    start: int
    end: int
    """It spans `lines[start:end]`."""
    level: int = 0
    """A heading's level, how many lists a paragraph is in, or a row's place in its table."""
    opens_item: bool = False
    cells: tuple[str, ...] = ()


GroupKind = Literal["bullet", "numbered", "quotation", "table", "single"]


class Group(NamedTuple):
    """An outermost list item, quotation or table with all the blocks in it, or a single block that is in none."""

    kind: GroupKind
    start: int
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    groups: list[Group]
    link_targets: LinkTargets

    @property
    def blocks(self) -> list[Block]:
        return [block for group in self.groups for block in group.blocks]


def parse(text: str) -> Document:
    """Find a text's blocks. Their inline Markdown is left for `parse_inline`, since most of it is never needed."""
    link_targets: LinkTargets = {}
    tokens = _block_parser(_UNDERLINE_END.search(f"{text}\n") is not None).parse(text, link_targets)
    starts = [place for place, token in enumerate(tokens) if _opens_a_group(token)]
    groups = [_read_group(tokens[start:end]) for start, end in pairwise([*starts, len(tokens)])]
    return Document(groups, link_targets)


def parse_inline(
    text: str, link_targets: LinkTargets | None = None, *, strikethrough: bool = False
) -> list["Token"]:
    """Split a block's text into words, code, links, images and marks of emphasis."""
    return _inline_parser(strikethrough).parseInline(text, link_targets)[0].children or []


def _new_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")


@cache
def _block_parser(has_underlines: bool) -> "MarkdownIt":
    parser = _new_parser().enable("table").disable(["inline", "text_join"])
    # Looking for an underlined heading reads each paragraph a second time.
    return parser if has_underlines else parser.disable("lheading")


@cache
def _inline_parser(strikethrough: bool) -> "MarkdownIt":
    parser = _new_parser()
    return parser.enable("strikethrough") if strikethrough else parser


def _opens_a_group(token: "Token") -> bool:
    if token.type == "list_item_open":
        return token.level == 1
    return token.level == 0 and token.nesting >= 0 and not token.type.endswith("list_open")


def _read_group(tokens: list["Token"]) -> Group:
    first = tokens[0]
    kind: GroupKind = "single"
    if first.type == "list_item_open":
        kind = "numbered" if first.markup in (".", ")") else "bullet"
    elif first.type == "blockquote_open":
        kind = "quotation"
    elif first.type == "table_open":
        kind = "table"
    return Group(kind, first.map[0] if first.map else 0, list(_read_blocks(tokens)))


def _read_blocks(tokens: list["Token"]) -> Iterator[Block]:
    depth = row = 0
    cells: list[str] = []
    start = end = 0
    for place, token in enumerate(tokens):
        start, end = token.map or (start, end)
        if token.type in ("list_item_open", "list_item_close"):
            depth += token.nesting
        elif token.type == "heading_open":
            yield Block("heading", tokens[place + 1].content, start, end, int(token.tag[1]))
        elif token.type == "paragraph_open":
            opens_item = place > 0 and tokens[place - 1].type == "list_item_open"
            yield Block("paragraph", tokens[place + 1].content, start, end, depth, opens_item)
        elif token.type == "table_open":
            row = 0
        elif token.type in ("th_open", "td_open"):
            cells.append(tokens[place + 1].content)
        elif token.type == "tr_close":
            yield Block("row", " | ".join(cells), start, end, row, cells=tuple(cells))
            cells = []
            row += 1
        elif token.type in ("fence", "code_block"):
            yield Block("code", token.content, start, end, depth)
        elif token.type == "html_block":
            yield Block("html", token.content, start, end)
        elif token.type == "hr":
            yield Block("rule", "", start, end)
