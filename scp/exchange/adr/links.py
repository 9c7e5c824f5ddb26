"""What a record says that it supersedes, or is superseded by."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from scp.exchange.adr.dates import without_dates
from scp.exchange.adr.fields import Field, heading_name, top_length
from scp.exchange.adr.status import IN_PART
from scp.exchange.adr.titles import heading_says
from scp.exchange.outline import Block, plain

_REFERENCE = re.compile(
    r"\[(?P<text>[^\[\]]{0,300})\]\((?P<target>[^()]{0,500})\)"
    r"|(?P<file>(?<![\w./#-])[\w./#-]{1,200}\.(?:md|rst|adoc)\b)"
    r"|(?<![\w-])(?:(?:[A-Z]{2,8}-)?(?i:ADR|decision|DR|DEC)[\s#_-]{0,3}|D|[A-Z]{2,8}-(?=0)"
    r"|^#?(?=\d+(?:$|[.,:;\s-])))(?P<number>\d{1,6})\b"
    r"|\b(?P<padded>0\d{2,5})\b|\b(?P<slug>\d{8}-[\w-]{1,200})"
)
_BETWEEN = re.compile(r"(?i)(?:[\s,&+:\[\]`]|\b(?:and|the|both|ADRs?)\b)*")
_PASSIVE = r"(?:super[sc]ee?ded|replaced|obsoleted|(?:reverted|reversed)(?= by))"
_ACTIVE = r"(?:super[sc]ee?de?s|superseding|replaces|obsoletes)"
_THIS = r"\bthis (?:adr|(?:architectur\w+ )?decision(?: record)?|record|document|proposal|rfc)"
_OPENING = r"^(?!\[ \]|☐)[\W_]*(?:(?:note|warning|update|important|caution)\W+)?"
_ADVERB = r"(?:(?:\w+ly|now|since|later|in part) )*"
_WHOLE_OF_THIS = rf"(?<!if )(?<!when )(?<!of )(?<!in )(?<!from ){_THIS}"
_SAYS_RETIRED = re.compile(
    rf"(?:(?P<subject>{_WHOLE_OF_THIS} (?:is|was|has {_ADVERB}been) )|{_OPENING}){_ADVERB}"
    rf"(?:(?P<superseded>{_PASSIVE})|deprecated|obsolete)\b(?(subject)|(?= by|\W*$|\s*[:—–]))",
    re.IGNORECASE,
)
_SAYS_SUPERSEDES = re.compile(rf"(?:{_THIS} |{_OPENING}){_ADVERB}{_ACTIVE}\b:?", re.I)
_MAY_SAY_EITHER = re.compile(r"(?i)super[sc]e|replace|obsolete|deprecated|rever[ts]ed")


@dataclass(frozen=True)
class Reference:
    """Another record, named in any of these ways."""

    file: str | None = None
    number: int | None = None
    title: str | None = None
    is_id: bool = False
    """Whether it was written as one of our IDs, such as D7."""


@dataclass
class Links:
    successors: list[Reference]
    """Who may have replaced it, likeliest first. It says nothing of whether anyone has."""
    predecessors: list[Reference]
    notice: str | None = None
    """The status that a note outside the status field gives."""
    in_part: bool = False
    blocks: tuple[Block, ...] = ()
    """The notes that say so."""


def links_of(blocks: Sequence[Block], fields: Sequence[Field]) -> Links:
    links = Links([], [])
    for field in fields:
        text = plain("\n".join(field.values)[:4000], links=True)
        if field.name == "superseded_by" and field.is_own:
            # Words that name no file or number may be a template's hint, so they retire nothing.
            if references_in(text):
                _note_successor(links, "superseded", text, [])
            links.successors += _named(text)
        elif field.name == "supersedes" and field.is_own:
            links.predecessors += _replaced(text)
        elif field.name == "status" and field.is_own:
            _read_status(links, [plain(value[:2000], links=True) for value in field.values], text)
    top, section = top_length(blocks), None
    for place, block in enumerate(blocks):
        section = heading_name(block) if block.kind == "heading" else section
        if block.kind in ("paragraph", "heading") and _MAY_SAY_EITHER.search(block.text):
            _read_note(
                links, block, stands_out=(place < top and block.kind != "heading") or section == "links"
            )
    return links


def references_in(text: str) -> list[Reference]:
    return [_reference(match) for match in _REFERENCE.finditer(text.strip(" :`"))]


def _read_status(links: Links, values: list[str], whole: str) -> None:
    for text in values:
        for verb in re.finditer(rf"(?i)\b{_ACTIVE}\b:?", text):
            if not IN_PART.search(text[max(verb.start() - 12, 0) : verb.start()]):
                links.predecessors += _replaced(text[verb.end() :])
    if match := re.search(rf"(?i)\b(?:{_PASSIVE}|deprecated)\b\W*(?:by|with|in favou?r of)?", whole):
        tail = re.split(rf"(?i)\b(?:{_ACTIVE}|amends)\b", whole[match.end() - match[0].endswith("[") :])[0]
        links.successors += _named(tail)
        links.in_part |= bool(IN_PART.search(_unlinked(whole[: match.end()][-40:] + tail.partition(". ")[0])))
    elif not re.search(rf"(?i){_ACTIVE}|amend", whole):
        links.successors += references_in(whole)


def _read_note(links: Links, block: Block, *, stands_out: bool) -> None:
    text = plain(block.text[:2000], links=True)
    said = _SAYS_RETIRED.search(text)
    if (
        said
        and (stands_out or said["subject"])
        and not re.match(r"(?i) by(?::|\W*(?:$|n/?a\b|none))", text[said.end() :])
    ):
        tail = text[said.end() :]
        status = "superseded" if said["superseded"] else "deprecated"
        _note_successor(links, status, said[0] + tail, _named(re.sub(r"^ by\b", "", tail)))
        links.blocks += (block,)
    elif (said := _SAYS_SUPERSEDES.search(text)) and (stands_out or "this" in said[0].lower()):
        links.predecessors += [] if IN_PART.search(said[0]) else _replaced(text[said.end() :])
        links.blocks += (block,) if stands_out else ()
    elif said := re.search(rf"(?i){_PASSIVE} by", text):
        links.successors += references_in(text[said.end() :])[:1]


def _note_successor(links: Links, status: str, text: str, named: list[Reference]) -> None:
    if IN_PART.search(_unlinked(text).partition(". ")[0]):
        links.in_part = True
    elif links.notice != "superseded":
        links.notice = status
    links.successors += named


def _named(text: str) -> list[Reference]:
    """The records in the text or, with no link or number, the one that it may be the title of."""
    text = without_dates(text) if "](" not in text and not re.search(r"\d{8}-", text) else text
    title = text.strip(" :.\"'“”[]")
    is_blank = re.match(
        r"(?i)\W*(?:$|n/?a\b|none|nothing|null|no\b|not\b|tbd|(?:adr\W*)?(?:x{3}|n{3}))", title
    )
    return references_in(text) or ([] if is_blank else [Reference(title=title[:200])])


def _replaced(text: str) -> Iterator[Reference]:
    """The records that directly follow "supersedes". With words between, only some of one is replaced."""
    text = text.strip(" :`")
    if IN_PART.search(_unlinked(text).partition(". ")[0]):
        return
    end = 0
    for match in _REFERENCE.finditer(text):
        if not _BETWEEN.fullmatch(text[end : match.start()]) or text[match.end() :].startswith(("'s", "’s")):
            return
        end = match.end()
        yield _reference(match)


def _unlinked(text: str) -> str:
    return _REFERENCE.sub("", text)


def _reference(match: re.Match[str]) -> Reference:
    if match["target"] is not None:
        said = heading_says(match["text"])
        target = unquote(match["target"].partition("#")[0]).rstrip("/")
        is_an_issue = re.search(r"/(?:issues|pull|merge_requests)/\d", target)
        return Reference(target or None, None if is_an_issue else said.number, said.title or None)
    if digits := match["number"] or match["padded"]:
        return Reference(number=int(digits), is_id=match[0] == f"D{digits}")
    return Reference(file=match["file"] or match["slug"])
