"""The hash of what a record decides. A new status, date or link, or other line breaks, leave it the same."""

import hashlib
import re
from collections.abc import Collection, Sequence

from scp.importers.adr.fields import STANDING, Field
from scp.importers.adr.vocabulary import STATUS_WORD
from scp.text.commonmark import Block
from scp.text.outline import Outline

_DATE_OR_LINK = re.compile(r"\d{4}|\d/\d|\]\(|\bADR\W?\d|\bD\d|super[sc]e", re.IGNORECASE)
_LONGEST_REMARK = 600


def text_hash(title: str, decided: Sequence[Block]) -> str:
    """This is stored as `source_hash`, so for a given text it must never change."""
    text = " ".join([title, *(block.text for block in decided)])
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()


def find_decided(
    document: Outline, fields: Sequence[Field], notices: Collection[Block], heading: Block | None
) -> list[Block]:
    """The blocks without the title, and without the lines that give a status, a date or a link."""
    lines_passed: set[int] = set()
    sections: set[int] = set()
    for part in fields:
        if part.is_section and part.name in (*STANDING, "links"):
            sections.update(range(part.start, part.end))
        elif part.name in STANDING and _gives_standing(" ".join(part.values)):
            lines_passed.update(range(part.start, part.end))
    kept = []
    for block in document.blocks:
        if block in notices or (block.start in sections and _gives_standing(block.text)):
            continue
        lines = list(enumerate(block.text.split("\n"), block.start))
        if block is heading:
            lines = lines[1:]
        text = "\n".join(line for number, line in lines if number not in lines_passed)
        kept.append(block._replace(text=text))
    return kept


def _gives_standing(text: str) -> bool:
    """Other prose counts as the decision's, even under the heading "Status"."""
    is_about_it = len(text.split()) <= 3 or STATUS_WORD.search(text) or _DATE_OR_LINK.search(text)
    return bool(is_about_it) and len(text) <= _LONGEST_REMARK
