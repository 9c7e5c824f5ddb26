"""Finding the one complete proposal in a reply.

- With a STATE UPDATE PROPOSAL section, the proposal is there and nowhere else.
- With only a WORK OUTPUT section, a Markdown closeout may follow the work. JSON in it is the work, and taking
  that would let a reply that was cut off apply a sample.
- With no sections, the reply is one JSON value, or a Markdown closeout, or prose around a proposal.
- Among prose, JSON is meant as a proposal if it has a proposal's key or is a list of operations.
- A proposal that is cut off is never completed, and of two different ones neither is taken.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from scp.codes import Code
from scp.limits import REPLY_BYTES
from scp.model.canonical import JsonObject, canonical
from scp.model.finding import Finding
from scp.model.proposal import Proposal
from scp.reply import sections as part
from scp.reply.loose_json import Scan, scan, unwrap
from scp.reply.sections import CLOSEOUT_HEADING, join_paragraphs
from scp.text.encoding import clean_newlines

_KEYS = "|".join([*(key for key in Proposal.model_fields if key != "session"), "state.update.proposal"])
_NAMES_A_KEY = re.compile(rf"""(?:{_KEYS}|work.output)\\?["']?\s{{0,9}}:""", re.IGNORECASE)
_OPENS = re.compile(r"""(?:\[\s*+)?\{(?=\s*+(?:["'}/#]|\w++\s*+:|\Z))""")
_ONLY_FENCES = re.compile(r"(?:\s|`{3,}+\w*+|~{3,}+\w*+)*+")
_HEADING_START = r"^[^\w\n]{0,9}+(?:section )?(?:\d\d?[^\w\n]{1,6}+)?_{0,2}"
_PACK_HEADING = re.compile(rf"{_HEADING_START}objective(?:_|\b)|project memory pack", re.I | re.M)
_INVARIANTS_HEADING = re.compile(rf"{_HEADING_START}invariants(?:_|\b)", re.I | re.M)
_QUESTIONS_HEADING = re.compile(rf"{_HEADING_START}open questions(?:_|\b)", re.I | re.M)
_PACK_TITLE = re.compile(rf"{_HEADING_START}(?:updated )?project memory pack\b|^<!-- Generated", re.I | re.M)
_OBJECTIVE_HEADING = re.compile(rf"{_HEADING_START}objective\b", re.I | re.M)
_STRAY_PART = re.compile(
    rf"""({_KEYS})["'`*:\s]{{1,12}}+(?:json\s{{1,9}}+)?[\[{{]|["'](reversal_conditions|proposed_text)["']\s?:""",
    re.I,
)
_DECISION_LISTS = ("alternatives", "supersedes", "topics", "affects")
_MOST_CANDIDATES = 2_000
_FIXES = {
    Code.TRUNCATED_REPLY: "Ask for the proposal alone, or allow the model more output tokens.",
    Code.INVALID_JSON: "Send the proposal again as valid JSON.",
    Code.SCHEMA: "Give each key once.",
    Code.TOO_LARGE: "Send smaller proposals, one after another.",
    Code.AMBIGUOUS_PROPOSAL: "Send exactly one JSON object, with all of the changes in it.",
    Code.NO_PROPOSAL: "End the reply with a STATE UPDATE PROPOSAL heading and a JSON object; {} changes nothing.",
}


class Reply(NamedTuple):
    """One of `proposal`, `closeout` and `problem` is set."""

    work_output: str = ""
    consistency_check: str | None = None
    whole: bool = False
    """True for a reply with its work output, and false for a bare proposal or a closeout."""
    proposal: JsonObject | None = None
    closeout: str | None = None
    problem: Finding | None = None
    text: str = ""
    """All of it, as it came."""
    is_markdown: bool = False
    """True if it holds a Markdown closeout, or the start of one."""


class _Candidate(NamedTuple):
    """Something in a text that opens like JSON."""

    start: int
    scan: Scan


def parse_reply(text: str) -> Reply:
    """A reply's work output, its consistency check, and its proposal or the reason why it has none."""
    if len(text) > REPLY_BYTES or len(text.encode(errors="replace")) > REPLY_BYTES:
        return oversized_reply()
    sections = part.split(clean_newlines(text))
    check, work = _read_check_and_work(sections)
    reply = Reply(work, check, whole=sections.has(part.WORK) or bool(work), text=text)
    if sections.ends_in_thought:
        return _refuse(reply, Code.TRUNCATED_REPLY, "The reply ends inside a thinking block.")
    if sections.has(part.PROPOSAL):
        return _read_proposal_section(reply, sections.text(part.PROPOSAL))
    if not sections.has(part.WORK):
        return _read_bare_text(reply, work)
    if CLOSEOUT_HEADING.search(work):
        return _read_closeout(reply, work)
    if sections.ends_in_fence:
        reply = reply._replace(is_markdown=_starts_a_pack(work))
        return _refuse(reply, Code.TRUNCATED_REPLY, "The reply ends inside a code block.")
    if _starts_a_pack(work) and (_PACK_TITLE.search(work) or _QUESTIONS_HEADING.search(work)):
        return _read_closeout(reply, work)
    return _refuse(reply, Code.NO_PROPOSAL, "The reply has no STATE UPDATE PROPOSAL section.")


def oversized_reply() -> Reply:
    """What a reply past the limit is taken for, unread."""
    return _refuse(Reply(), Code.TOO_LARGE, "The reply is larger than 8 MB.")


def as_proposal(value: Any) -> Any:
    """Undo the wrappings that have one meaning: JSON sent as a string, and a bare list of operations."""
    value = unwrap(value)
    if isinstance(value, list) and len(value) == 1 and _is_proposal(value[0]) and "op" not in value[0]:
        value = value[0]
    if isinstance(value, list):
        return {"pmp_updates": value}
    if not isinstance(value, dict):
        return value
    proposal = {key: unwrap(field) for key, field in value.items()}
    decisions = proposal.get("new_decisions")
    if isinstance(decisions, list):
        proposal["new_decisions"] = [_unwrap_lists(decision) for decision in decisions]
    return proposal


def _unwrap_lists(decision: object) -> object:
    """Only where a list belongs: a decision's prose may well be JSON."""
    if not isinstance(decision, dict):
        return decision
    lists = {key: unwrap(decision[key]) for key in _DECISION_LISTS if key in decision}
    return {**decision, **lists}


def _refuse(reply: Reply, code: Code, message: str) -> Reply:
    return reply._replace(proposal=None, problem=Finding(code=code, message=message, fix=_FIXES[code]))


# Where the proposal is


def _read_check_and_work(sections: part.Sections) -> tuple[str | None, str]:
    if not sections.has(part.CHECK):
        return None, sections.text(part.PREAMBLE, part.WORK)
    if sections.has(part.WORK):
        return sections.text(part.CHECK), sections.text(part.PREAMBLE, part.WORK)
    # With no heading for the work, the check ends at its first empty line, or where a closeout starts.
    text = sections.text(part.CHECK)
    check = text.partition("\n\n")[0]
    closeout = CLOSEOUT_HEADING.search(check) or _PACK_TITLE.search(check)
    if closeout:
        check = check[: closeout.start()]
    return check.rstrip(), join_paragraphs(sections.text(part.PREAMBLE), text[len(check) :].lstrip("\n"))


def _read_proposal_section(reply: Reply, text: str) -> Reply:
    candidates = list(_find_candidates(text))
    meant = [candidate for candidate in candidates if _is_meant_as_proposal(text, candidate)]
    if meant:
        return _read_among_prose(reply, text, meant)
    if _PACK_HEADING.search(text):
        return reply._replace(closeout=text, is_markdown=True)
    if len(candidates) == 1 and _starts_a_line(text, candidates[0].start):
        # A lone object is `{}`, or has keys that the gate will name.
        return _read_among_prose(reply, text, candidates)
    if _ONLY_FENCES.fullmatch(text.rstrip("[`")):
        return _refuse(reply, Code.TRUNCATED_REPLY, "The reply ends before its proposal.")
    return _refuse(reply, Code.NO_PROPOSAL, "The STATE UPDATE PROPOSAL section holds no JSON.")


def _read_bare_text(reply: Reply, text: str) -> Reply:
    fences = _ONLY_FENCES.match(text)
    start = fences.end() if fences else 0
    if _OPENS.match(text, start):
        first = scan(text, start)
        if first.code:
            return _read_the_one(reply._replace(whole=False), text, [first])
        if _ONLY_FENCES.fullmatch(text, first.end):
            return _read_the_one(reply._replace(work_output="", whole=False), text, [first])
    if _starts_a_pack(text) and _QUESTIONS_HEADING.search(text):
        return _read_closeout(reply._replace(whole=False), text)
    if _NAMES_A_KEY.search(text):
        meant = [candidate for candidate in _find_candidates(text) if _is_meant_as_proposal(text, candidate)]
        if meant:
            return _read_among_prose(reply._replace(work_output=""), text, meant)
    if _starts_a_pack(text) or CLOSEOUT_HEADING.search(text):
        return _read_closeout(reply._replace(whole=False), text)
    if not text.strip():
        return _refuse(reply, Code.NO_PROPOSAL, "The reply is empty.")
    return _refuse(reply, Code.NO_PROPOSAL, "The reply holds no state update proposal.")


def _starts_a_pack(text: str) -> bool:
    return bool(_PACK_HEADING.search(text) and _INVARIANTS_HEADING.search(text))


def _read_closeout(reply: Reply, text: str) -> Reply:
    """What stands before the closeout is work output. With no heading for it, its records may stand there too."""
    headings = list(CLOSEOUT_HEADING.finditer(text))
    if headings:
        start = headings[-1].start()
        closeout = text[start:]
    else:
        start = _find_pack(text)
        closeout = text
    return reply._replace(
        work_output=_join_without_fences([text[:start]]), closeout=closeout, is_markdown=True
    )


def _find_pack(text: str) -> int:
    """Where the pack starts: at its last Objective, or at the title just before that."""
    objective = max((heading.start() for heading in _OBJECTIVE_HEADING.finditer(text)), default=len(text))
    titles = _PACK_TITLE.finditer(text, max(objective - 400, 0), objective)
    return min((title.start() for title in titles), default=objective)


def _read_among_prose(reply: Reply, text: str, chosen: list[_Candidate]) -> Reply:
    """What stands around the proposal is work output, unless it is a piece that the proposal left out."""
    gaps = []
    place = 0
    for candidate in chosen:
        gaps.append(text[place : candidate.start])
        place = candidate.scan.end
    gaps.append(text[place:])
    work = join_paragraphs(reply.work_output, _join_without_fences(gaps))
    reply = _read_the_one(reply._replace(work_output=work), text, [candidate.scan for candidate in chosen])
    if reply.proposal is None:
        return reply
    for gap in gaps:
        stray = _STRAY_PART.search(gap)
        if stray:
            message = f"Part of the proposal ({stray[1] or stray[2]}) stands outside its JSON object."
            return _refuse(reply, Code.AMBIGUOUS_PROPOSAL, message)
    return reply


def _join_without_fences(gaps: list[str]) -> str:
    """The text around some values, without the fences that held those values."""
    texts = []
    is_in_fence = False
    for gap in gaps:
        lines = gap.strip().split("\n")
        if is_in_fence and _ONLY_FENCES.fullmatch(lines[0]):
            del lines[0]
        fences = [line for line in lines if line.lstrip().startswith(("```", "~~~"))]
        is_in_fence = len(fences) % 2 == 1
        if is_in_fence and _ONLY_FENCES.fullmatch(lines[-1]):
            del lines[-1]
        text = "\n".join(lines).strip()
        if any(character.isalnum() for character in text):
            texts.append(text)
    return join_paragraphs(*texts)


# Which JSON is meant


def _find_candidates(text: str) -> Iterator[_Candidate]:
    place = 0
    for _ in range(_MOST_CANDIDATES):
        opening = _OPENS.search(text, place)
        if opening is None:
            return
        found = scan(text, opening.start())
        yield _Candidate(opening.start(), found)
        place = max(found.end, opening.end())
    problem = "it is lost among thousands of other JSON values"
    yield _Candidate(0, Scan(len(text), code=Code.TOO_LARGE, problem=problem))


def _starts_a_line(text: str, start: int) -> bool:
    line_start = text.rfind("\n", 0, start) + 1
    return bool(_ONLY_FENCES.fullmatch(text, line_start, start))


def _is_meant_as_proposal(text: str, candidate: _Candidate) -> bool:
    start, found = candidate
    if found.code is None:
        return _is_proposal(found.value)
    if found.code == Code.TOO_LARGE:
        return True
    is_unended = found.code == Code.TRUNCATED_REPLY or found.stray_quote is not None
    if is_unended and _starts_a_line(text, start):
        return True
    return bool(_NAMES_A_KEY.search(text, start, found.end))


def _is_proposal(value: object) -> bool:
    if isinstance(value, dict):
        return any(re.fullmatch(_KEYS, key, re.IGNORECASE) for key in value)
    if isinstance(value, list):
        return all(isinstance(item, dict) and ("op" in item or _is_proposal(item)) for item in value)
    return False


# What it says


def _read_the_one(reply: Reply, text: str, scans: list[Scan]) -> Reply:
    """A proposal may be given more than once, but each time whole and the same."""
    for found in scans:
        if found.stray_quote is not None:
            return reply._replace(proposal=None, problem=_locate_quote(reply, text, found.stray_quote))
        if found.code:
            return _refuse(reply, found.code, f"The proposal cannot be read: {found.problem}.")
    if len({canonical(found.value) for found in scans}) > 1:
        return _refuse(reply, Code.AMBIGUOUS_PROPOSAL, "The reply holds different proposals.")
    value = scans[0].value
    if isinstance(value, dict):
        return _read_object(reply, value)
    return reply._replace(proposal=as_proposal(value))


def _locate_quote(reply: Reply, text: str, place: int) -> Finding:
    """`text` is the part of the reply that holds the proposal, and `place` is the quote's in that."""
    start = text.rfind("\n", 0, place) + 1
    rest = text[place:].partition("\n")[0]
    before = text[start:place]
    whole = clean_newlines(reply.text)
    line = whole.count("\n", 0, max(whole.rfind(before + rest), 0)) + 1
    return Finding(
        code=Code.INVALID_JSON,
        message=f"The proposal cannot be read: a string ends at a stray quote on line {line}, "
        f"near `{before[-40:]}{rest[:40]}`.",
        line=line,
        fix='Escape each quote inside a string as \\". If the string does end there, put a comma after it.',
    )


def _read_object(reply: Reply, value: JsonObject) -> Reply:
    """One JSON object may hold the sections as well as the proposal."""
    rest = dict(value)
    work = _take_key(rest, "work.output")
    if work is not None:
        reply = reply._replace(whole=True, work_output=join_paragraphs(reply.work_output, _as_text(work)))
    check = _take_key(rest, "consistency.check")
    if check is not None:
        reply = reply._replace(consistency_check=_as_text(check))
    inner = as_proposal(_take_key(rest, "state.update.proposal"))
    held_only_sections = bool(value) and not rest
    if inner is None and not held_only_sections:
        return reply._replace(proposal=as_proposal(rest))
    if not isinstance(inner, dict):
        return _refuse(reply, Code.NO_PROPOSAL, "The reply's JSON holds no proposal.")
    if rest.keys() & inner.keys():
        return _refuse(reply, Code.AMBIGUOUS_PROPOSAL, "The reply holds different proposals.")
    return reply._replace(proposal={**as_proposal(rest), **inner})


def _take_key(fields: JsonObject, pattern: str) -> object:
    """Remove the first key that the pattern matches, and give its value."""
    for key in fields:
        if re.fullmatch(pattern, key, re.IGNORECASE):
            return fields.pop(key)
    return None


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else canonical(value)
