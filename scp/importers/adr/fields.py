"""A record's labelled parts, in any layout: front matter, headings, "Label: value", tables and badges."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from urllib.parse import unquote

from scp.importers.adr.dates import dates_in
from scp.importers.adr.vocabulary import STATUS_WORD, label_name
from scp.text.commonmark import Block
from scp.text.outline import Outline, plain, words

PROSE = (
    "context",
    "decision",
    "proposal",
    "alternatives",
    "reasoning",
    "consequences",
    "reversal_conditions",
)

STANDING = ("status", "date", "created", "updated", "changelog", "superseded_by", "supersedes")
"""The fields that may change after a decision is made."""

_LABELLED = (
    re.compile(r"[\W_]{0,12}([^\W_][^:：*|\[]{0,40}?)[*_` ]{0,4}[:：]+(?:[*_]{1,3}(?=\s|$))?\s*(.*)"),
    re.compile(r"[^\w*]{0,6}(?:\*\*?|__)([^*_]{1,40})(?:\*\*?|__)[\s=–—-]*(.*)"),
    re.compile(r"(?i)(?:\| *)?(status|date)[\s=|–—-]+(.*)"),
    re.compile(r"([^\W\d_][\w /]{1,30})()$"),
)
_NEXT_FIELD = re.compile(
    r"<br ?/?>|\s[|·•](?=\s[*_]{0,2}\w[\w ]{1,20}[*_]{0,2}[:：])|\s(?=\*\*[^*]{1,30}(?::\*\*|\*\*:))"
    r"|(?:[,;.]|\s)\s(?=(?i:status|date):)"
)
_BADGE = re.compile(r"/badge/(status|date)-((?:[^-)\s]|--){1,80})|!\[(status|date)\W+([^\]]{1,80})\]", re.I)


@dataclass(frozen=True)
class Field:
    name: str
    values: list[str]
    """Inline Markdown: one for each line of a short field, or for each block of a section."""
    start: int
    end: int
    is_own: bool = True
    """False where it may describe something else, such as the status of one of the options."""
    is_section: bool = False


def fields_of(document: Outline) -> list[Field]:
    """Every labelled part of a record, in the order in which they stand."""
    found = list(_front_matter_fields(document))
    blocks = document.blocks
    names = [heading_name(block) for block in blocks]
    prose_level = min((b.level for b, name in zip(blocks, names, strict=True) if name in PROSE), default=6)
    top = top_length(blocks)
    footer = _footer_start(blocks)
    section = None
    for place, block in enumerate(blocks):
        name = names[place]
        if block.kind == "heading":
            section = name
        is_own = place < top or place >= footer or section in ("status", "about", "decision", "date", "links")
        if name:
            is_high = place < top or block.level <= max(prose_level, 2)
            found.append(_section(name, blocks, place, footer, is_own=is_high))
        elif block.kind == "row":
            found += _table_fields(blocks, place, is_own and section != "decision")
        elif place < min(top, 4) and section is None and _is_only_a_status(block):
            found.append(Field("status", [block.text], block.start, block.end))
        elif block.kind != "code" or (place < min(top, 2) and section is None):
            is_own |= block.kind == "heading" and block.level <= 2
            is_nested = block.level >= 2 and block.kind != "heading" and place >= top
            found += _line_fields(blocks, place, is_own and not is_nested)
    if not any(part.name == "status" and part.is_own for part in found):
        found += _steps_in_rows(blocks[:top])
    return found


def _front_matter_fields(document: Outline) -> Iterator[Field]:
    for key, value in document.front_matter.items():
        name = label_name(key)
        if name and value and name not in PROSE:
            yield Field(name, [value], 0, 0)


def _steps_in_rows(top: Sequence[Block]) -> Iterator[Field]:
    """A table with a row for each step, such as "Proposed | 2024-01-05" or "Changed | Accepted (2024-02-01)"."""
    steps: list[str] = []
    rows = []
    for row in top:
        if len(row.cells) != 2 or len(row.text) > 600:
            continue
        label, value = map(plain, row.cells)
        is_a_status = STATUS_WORD.fullmatch(words(label))
        is_dated = any(dates_in(value))
        if is_dated and STATUS_WORD.match(value) and (is_a_status or label_name(label) in STANDING):
            steps.append(row.cells[1])
        elif is_dated and is_a_status:
            steps.append(" ".join(row.cells))
        elif value or not is_a_status:
            continue
        rows.append(row)
    if steps:
        yield Field("status", steps, rows[0].start, rows[-1].end)


def _is_only_a_status(block: Block) -> bool:
    return (
        block.kind == "paragraph" and len(block.text) < 40 and bool(STATUS_WORD.fullmatch(words(block.text)))
    )


def heading_name(block: Block) -> str | None:
    """The field that a heading opens, such as "context" for "Background"."""
    if block.kind != "heading" or len(block.text) > 200:
        return None
    text = re.sub(r"^[IVX]+\. |\{#.*\}", "", plain(block.text))
    # "Decision 12" and "Date: 2024-01-31" say more than their label.
    return None if re.search(r"[^\W\d].*\d", text) else label_name(text)


def split_label(line: str) -> tuple[str, str] | None:
    """The field that a line starts, and the rest of the line."""
    for number, pattern in enumerate(_LABELLED):
        match = pattern.match(line.strip())
        name = match and label_name(match[1])
        if match and name:
            is_sure = number != 2 or STATUS_WORD.match(match[2]) or re.search(r"\d{4}", match[2][:20])
            if is_sure and not re.search(r"[^\W\d].*\d", match[1]):
                return name, match[2]
    return None


def top_length(blocks: Sequence[Block]) -> int:
    """How many blocks come before the record's prose."""
    others = 0
    for place, block in enumerate(blocks):
        if block.kind == "heading":
            name = heading_name(block)
            if name is None and not split_label(block.text.partition("\n")[0]):
                others += 1
            if name in PROSE or others > 2:
                return place
    return len(blocks)


def _footer_start(blocks: Sequence[Block]) -> int:
    """The place of the last rule, if no heading follows it."""
    for place in reversed(range(len(blocks))):
        if blocks[place].kind == "rule":
            return place
        if blocks[place].kind == "heading":
            break
    return len(blocks)


def _after(blocks: Sequence[Block], place: int) -> Iterator[Block]:
    return (blocks[later] for later in range(place + 1, len(blocks)))


def _section(name: str, blocks: Sequence[Block], place: int, footer: int, *, is_own: bool) -> Field:
    heading = blocks[place]
    inside: list[Block] = []
    for block in islice(_after(blocks, place), footer - place - 1):
        if block.kind == "heading":
            is_its_value = name == "status" and not inside and STATUS_WORD.fullmatch(plain(block.text))
            is_part = name in PROSE and block.level > heading.level and heading_name(block) in (None, name)
            if not (is_its_value or is_part):
                break
        inside.append(block)
    values = [block.text for block in inside if block.kind not in ("code", "rule")]
    return Field(name, values, heading.start, (inside or [heading])[-1].end, is_own, is_section=True)


def _line_fields(blocks: Sequence[Block], place: int, is_own: bool) -> Iterator[Field]:
    block = blocks[place]
    pieces: list[tuple[int, str]] = []
    for number, line in enumerate(block.text.split("\n"), block.start):
        may_hold_two = len(line) < 1000 and (":" in line or "：" in line or "<br" in line)
        on_the_line = _NEXT_FIELD.split(line) if may_hold_two else [line]
        pieces += [(number, piece) for piece in on_the_line]
    labels = [split_label(piece) for _, piece in pieces]
    for index, ((number, piece), label) in enumerate(zip(pieces, labels, strict=True)):
        may_hold_a_badge = "![" in piece or "/badge/" in piece.lower()
        for badge in _BADGE.finditer(piece[:1000]) if may_hold_a_badge else ():
            value = unquote(badge[2] or badge[4]).replace("--", "-").replace("_", " ")
            yield Field((badge[1] or badge[3]).lower(), [value], number, number + 1, is_own)
        if label is None:
            continue
        name, value = label
        values = [value]
        end = number + 1
        for later in range(index + 1, len(pieces)):
            is_other_label = name not in PROSE and value and _LABELLED[0].match(pieces[later][1])
            if labels[later] or is_other_label:
                break
            values.append(pieces[later][1])
            end = pieces[later][0] + 1
        else:
            for more in _continuation(blocks, place, name, is_empty=not "".join(values).strip("* _")):
                values.append(more.text)
                end = more.end
        yield Field(name, [value for value in values if value.strip("* _")], number, end, is_own)


def _continuation(blocks: Sequence[Block], place: int, name: str, *, is_empty: bool) -> Iterator[Block]:
    """The blocks after a label that belong to it."""
    owner = blocks[place]
    depth = owner.level if owner.kind == "paragraph" else 0
    for number, block in enumerate(_after(blocks, place)):
        is_nested = block.kind == "paragraph" and block.level > depth
        if block.kind in ("heading", "rule") or split_label(block.text.partition("\n")[0]):
            return
        if not (
            (name in PROSE and not depth)
            or (is_nested and (is_empty or depth))
            or (is_empty and not number and not depth)
        ):
            return
        yield block


def _table_fields(blocks: Sequence[Block], place: int, is_own: bool) -> Iterator[Field]:
    row = blocks[place]
    names = [label_name(cell) if len(cell) < 60 else None for cell in row.cells]
    below = list(takewhile(lambda b: b.kind == "row" and b.level, islice(_after(blocks, place), 2)))
    if row.level == 0 and below and _heads_columns(row, names):
        rows = list(takewhile(lambda b: b.kind == "row" and b.level, _after(blocks, place)))
        is_a_history = {"status", "date"} <= set(names) and not {"title", "decision"} & set(names)
        if len(rows) > 1 and is_a_history and not any("](" in later.text for later in rows):
            yield Field("status", [later.text for later in rows], row.start, rows[-1].end, is_own)
        if len(below) > 1:
            return  # With more rows it lists other things, such as the folder's records.
        for name, value in zip(names, below[0].cells, strict=False):
            if name and value:
                yield Field(name, [value], row.start, below[0].end, is_own)
    elif len(row.cells) in (2, 4) or not "".join(row.cells[2:]):
        for name, value in zip(names[::2], row.cells[1::2], strict=False):
            if name and value:
                yield Field(name, re.split(r"<br ?/?>", value), row.start, row.end, is_own)


def _heads_columns(row: Block, names: list[str | None]) -> bool:
    """Whether a first row names columns, as "Status | Date" does and "Status | Accepted" does not."""
    holds_value = any(re.search(r"\d", cell) or STATUS_WORD.fullmatch(plain(cell)) for cell in row.cells)
    return not holds_value and (len(names) != 2 or names[1] is not None)
