"""What a record says that it supersedes, or is superseded by."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from scp.importers.adr.dates import without_dates
from scp.importers.adr.fields import Field, heading_name, top_length
from scp.importers.adr.status import IN_PART
from scp.importers.adr.titles import heading_says
from scp.model.stored import DecisionStatus
from scp.text.commonmark import Block
from scp.text.outline import Outline, plain, words

_REFERENCE = re.compile(
    r"\[(?P<text>[^\[\]]{0,300})\]\((?P<target>[^()]{0,500})\)"
    r"|(?P<file>(?<![\w./#-])[\w./#-]{1,200}\.(?:md|rst|adoc)\b)"
    r"|(?<![\w-])(?:(?:[A-Z]{2,8}-)?(?i:ADR|decision|DR|DEC)[\s#_-]{0,3}|D|[A-Z]{2,8}-(?=0)"
    r"|^#?(?=\d+(?:$|[.,:;\s-])))(?P<number>\d{1,6})\b"
    r"|\b(?P<padded>0\d{2,5})\b|\b(?P<slug>\d{8}-[\w-]{1,200})"
)
_BETWEEN = re.compile(r"(?i)(?:[\s,&+:\[\]`]|\b(?:and|the|both|ADRs?)\b)*")
_PASSIVE = r"(?:super[sc]ee?ded|replaced|obsoleted|(?:reverted|reversed|overridden)(?= by))"
_ACTIVE = r"(?:super[sc]ee?de?s|superseding|replaces|obsoletes)"
_THIS = r"\bthis (?:adr|(?:architectur\w+ )?decision(?: record)?|record|document|proposal|rfc)"
_OPENING = r"^(?!\[ \]|☐)[\W_]*(?:(?:note|warning|update|important|caution|info|danger)\W+)?"
_ADVERB = r"(?:(?:\w+ly|now|since|later|in part) )*"
_WHOLE_OF_THIS = rf"(?<!if )(?<!when )(?<!of )(?<!in )(?<!from ){_THIS}"
_SAYS_RETIRED = re.compile(
    rf"(?:(?P<subject>{_WHOLE_OF_THIS} (?:is|was|has {_ADVERB}been) )|{_OPENING}){_ADVERB}"
    rf"(?:(?P<superseded>{_PASSIVE})|deprecated|obsolete)\b(?(subject)|(?= by|\W*$|\s*[:—–]))",
    re.IGNORECASE,
)
_SAYS_SUPERSEDES = re.compile(rf"(?:{_THIS} |{_OPENING}){_ADVERB}{_ACTIVE}\b:?", re.I)
_SAYS_REJECTED = re.compile(
    rf"{_OPENING}{_THIS} (?:is|was|has been) (?:rejected|withdrawn|abandoned)\b", re.IGNORECASE
)
_MAY_BE_A_NOTE = re.compile(
    r"(?i)super[sc]e|replace|obsolete|deprecated|rever[ts]ed|overridden|rejected|withdrawn|abandoned"
)
_MAY_SPEAK_OF_ITSELF = re.compile(
    r"(?is)this.{1,12}?(?:adr|architectur|decision|record|document|proposal|rfc)"
)
# The openings of callouts in Docusaurus, MkDocs, GitBook and Hugo. The first two may have a title.
_CALLOUT = re.compile(r"""^(?::{3,}|!!!) ?\w+ ?[\["](\w+)[\]"]|^\{\{?[%<][^{}]{1,80}\}\}?""")
_DEFINITION = re.compile(r" {0,3}\[([^\[\]]{1,300})\]:\s*<?([^\s<>()]{1,500})")
_BY_LABEL = re.compile(r"\[([^\[\]]{1,300})\](?:\[([^\[\]]{0,300})\])?(?![(\[])")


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
    notice: DecisionStatus | None = None
    """The status that a note outside the status field gives."""
    in_part: bool = False
    blocks: tuple[Block, ...] = ()
    """The notes that say so."""


def links_of(document: Outline, fields: Sequence[Field]) -> Links:
    """Gather what a record's fields and notes say of its successors and predecessors."""
    links = Links([], [])
    with_links = _link_reader(document)
    for field in fields:
        if not field.is_own or field.name not in ("superseded_by", "supersedes", "status"):
            continue
        text = with_links("\n".join(field.values)[:4000])
        if field.name == "superseded_by":
            # Words that name no file or number may be a template's hint, so they retire nothing.
            if references_in(text):
                _note_successor(links, "superseded", text, [])
            links.successors += _successors_in(text)
        elif field.name == "supersedes":
            links.predecessors += _predecessors_in(text)
        else:
            _read_status(links, [with_links(value[:2000]) for value in field.values], text)
    blocks = document.blocks
    top = top_length(blocks)
    section = None
    for place, block in enumerate(blocks):
        if block.kind == "heading":
            section = heading_name(block)
        # Further down, only a sentence on "this decision" is a note. Reading inline Markdown is slow.
        if place >= top and section != "links" and not _MAY_SPEAK_OF_ITSELF.search(block.text):
            continue
        # MkDocs indents a callout's text, which makes it look like code.
        is_a_callout = block.kind == "code" and place > 0 and blocks[place - 1].text.startswith("!!!")
        if (block.kind in ("paragraph", "heading") or is_a_callout) and _MAY_BE_A_NOTE.search(block.text):
            text = with_links(_CALLOUT.sub(lambda mark: f"{mark[1]}:" if mark[1] else "", block.text[:2000]))
            is_a_banner = block.kind != "heading" or is_a_notice(text) or (place == 1 and _is_bare(text))
            _read_note(links, block, text, stands_out=(place < top and is_a_banner) or section == "links")
    return links


def is_a_notice(heading: str) -> bool:
    """Whether a heading is a banner such as "Superseded by ADR-9", and no title or section."""
    verb = re.match(rf"(?i)\W*?(?:{_PASSIVE} by|{_ACTIVE}):? ", heading)
    return bool(verb and _REFERENCE.match(heading[verb.end() :]))


def _is_bare(heading: str) -> bool:
    return words(heading) in ("superseded", "deprecated", "obsolete") and not re.search(r"\d", heading)


def _link_reader(document: Outline) -> Callable[[str], str]:
    """Gives plain text with every link as [text](target), though its target is defined on another line."""
    targets = {found[1].casefold(): found[2] for found in map(_DEFINITION.match, document.lines) if found}

    def inline(link: re.Match[str]) -> str:
        target = targets.get((link[2] or link[1]).casefold())
        return f"[{link[1]}]({target})" if target else link[0]

    return lambda text: plain(_BY_LABEL.sub(inline, text) if targets else text, links=True)


def references_in(text: str) -> list[Reference]:
    return [_reference(match) for match in _REFERENCE.finditer(text.strip(" :`"))]


def _read_status(links: Links, values: list[str], whole: str) -> None:
    for text in values:
        for verb in re.finditer(rf"(?i)\b{_ACTIVE}\b:?", text):
            if not IN_PART.search(text[max(verb.start() - 12, 0) : verb.start()]):
                links.predecessors += _predecessors_in(text[verb.end() :])
    match = re.search(rf"(?i)\b(?:{_PASSIVE}|deprecated)\b\W*(?:by|with|in favou?r of)?", whole)
    if match:
        # The pattern may have taken the bracket that opens a link.
        start = match.end() - 1 if match[0].endswith("[") else match.end()
        tail = re.split(rf"(?i)\b(?:{_ACTIVE}|amends)\b", whole[start:])[0]
        links.successors += _successors_in(tail)
        links.in_part |= bool(
            IN_PART.search(_without_references(whole[: match.end()][-40:] + tail.partition(". ")[0]))
        )
    elif not re.search(rf"(?i){_ACTIVE}|amend", whole):
        links.successors += references_in(whole)


def _read_note(links: Links, block: Block, text: str, *, stands_out: bool) -> None:
    retired = _SAYS_RETIRED.search(text)
    tail = text[retired.end() :] if retired else ""
    is_by_nothing = re.match(r"(?i) by(?::|\W*(?:$|n/?a\b|none))", tail)
    supersedes = _SAYS_SUPERSEDES.search(text)
    if retired and (stands_out or retired["subject"]) and not is_by_nothing:
        status: DecisionStatus = "superseded" if retired["superseded"] else "deprecated"
        _note_successor(links, status, retired[0] + tail, _successors_in(re.sub(r"^ by\b", "", tail)))
        links.blocks += (block,)
    elif supersedes and (stands_out or "this" in supersedes[0].lower()):
        if not IN_PART.search(supersedes[0]):
            links.predecessors += _predecessors_in(text[supersedes.end() :])
        if stands_out:
            links.blocks += (block,)
    elif stands_out and _SAYS_REJECTED.match(text) and not IN_PART.search(text.partition(". ")[0]):
        links.notice = links.notice or "rejected"
        links.blocks += (block,)
    else:
        mention = re.search(rf"(?i){_PASSIVE} by", text)
        if mention:
            links.successors += references_in(text[mention.end() :])[:1]


def _note_successor(links: Links, status: DecisionStatus, text: str, named: list[Reference]) -> None:
    if IN_PART.search(_without_references(text).partition(". ")[0]):
        links.in_part = True
    elif links.notice != "superseded":
        links.notice = status
    links.successors += named


def _successors_in(text: str) -> list[Reference]:
    """The records in the text or, with no link or number, the one that it may be the title of."""
    if "](" not in text and not re.search(r"\d{8}-", text):
        text = without_dates(text)
    title = text.strip(" :.\"'“”[]")
    is_blank = re.match(
        r"(?i)\W*(?:$|n/?a\b|none|nothing|null|no\b|not\b|tbd|(?:adr\W*)?(?:x{3}|n{3}))", title
    )
    references = references_in(text)
    if references or is_blank:
        return references
    return [Reference(title=title[:200])]


def _predecessors_in(text: str) -> Iterator[Reference]:
    """The records that directly follow "supersedes". With words between, only some of one is replaced."""
    text = text.strip(" :`")
    if IN_PART.search(_without_references(text).partition(". ")[0]):
        return
    end = 0
    for match in _REFERENCE.finditer(text):
        if not _BETWEEN.fullmatch(text[end : match.start()]) or text[match.end() :].startswith(("'s", "’s")):
            return
        end = match.end()
        yield _reference(match)


def _without_references(text: str) -> str:
    return _REFERENCE.sub("", text)


def _reference(match: re.Match[str]) -> Reference:
    if match["target"] is not None:
        said = heading_says(match["text"])
        # Hugo writes a target as {{< ref "file.md" >}}.
        address = re.sub(r'^\{\{[<%] *(?:rel)?ref +"([^"]*)".*', r"\1", match["target"])
        target = unquote(address.partition("#")[0]).rstrip("/")
        is_an_issue = re.search(r"/(?:issues|pull|merge_requests)/\d", target)
        return Reference(target or None, None if is_an_issue else said.number, said.title or None)
    digits = match["number"] or match["padded"]
    if digits:
        return Reference(number=int(digits), is_id=match[0] == f"D{digits}")
    return Reference(file=match["file"] or match["slug"])
