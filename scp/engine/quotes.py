"""Checking a draft's new quotes against their sources. Each source is read once."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from scp.config.policy import Policy
from scp.engine.sources import OutOfReachError, Passages, list_meanings, read_source
from scp.engine.submission import Claims
from scp.errors import InputError
from scp.gate.masking import MASK, mask_secrets
from scp.model import sections as s
from scp.model.change import Change
from scp.model.decision import Record
from scp.model.draft import Draft
from scp.model.proposal import InvariantRequest
from scp.model.quotes import CheckedQuote, Voice
from scp.model.state import Quote
from scp.model.stored import Purpose
from scp.text.display import visible
from scp.text.quoting import Wording, echoes

_Quoting = TypeVar("_Quoting", Record, InvariantRequest)
_Marks = Mapping[tuple[str, str], CheckedQuote]


def check_quotes(
    draft: Draft, claims: Claims, root: Path | None, policy: Policy
) -> tuple[Draft, list[CheckedQuote]]:
    """The draft with each new quote marked by what was found, whatever its author claimed, and those quotes."""
    by_source: dict[str, list[CheckedQuote]] = {}
    for quote in [*_find_new_quotes(draft), *claims.quotes]:
        by_source.setdefault(quote.source, []).append(quote)
    checked = []
    marks = {}
    for source, quotes in by_source.items():
        for quote in _check_source(root, source, quotes, claims.purpose, policy):
            checked.append(quote)
            marks[source, quote.text] = quote
    return _mark_draft(draft, marks), checked


def _find_new_quotes(draft: Draft) -> Iterator[CheckedQuote]:
    """A lesson that becomes an invariant takes its quote along, which was checked when it was new."""
    removed = [change.before for change in draft.changes if change.section == s.LESSONS and not change.after]
    known = [(lesson["text"], lesson.get("quoted")) for lesson in removed]
    for change in draft.changes:
        if not change.brings_a_quote:
            continue
        quote = change.after["quoted"]
        if change.section != s.INVARIANTS or (change.after["text"], quote) not in known:
            yield CheckedQuote(change.path, s.text_of(change.after), quote["from"], quote["text"])


def _check_source(
    root: Path | None, source: str, quotes: list[CheckedQuote], purpose: Purpose, policy: Policy
) -> list[CheckedQuote]:
    attempts = []
    for meaning in list_meanings(root, source):
        attempt = [quote._replace(source=meaning) for quote in quotes]
        try:
            attempt = _look_for(attempt, read_source(root, meaning, purpose), policy)
        except OutOfReachError:
            pass
        except InputError as error:
            attempt = [quote._replace(problem=error.message.removesuffix(".")) for quote in attempt]
        if any(quote.found_in for quote in attempt):
            return attempt
        attempts.append(attempt)
    return attempts[0]


def _look_for(quotes: list[CheckedQuote], passages: Passages, policy: Policy) -> list[CheckedQuote]:
    """Where each quote stands, and who has said much the same as the lesson beside it."""
    wanted = {quote.text: Wording(quote.text) for quote in quotes}
    voices: dict[str, set[Voice]] = {text: set() for text in wanted}
    lessons = [quote.beside for quote in quotes if quote.path.startswith(s.LESSONS)]
    sayers: dict[str, set[Voice]] = {text: set() for text in lessons}
    # A prompt shows its source with secrets masked and invisible characters spelled out. It shows no tool's output.
    is_as_shown = any(MASK in text or "\\" in text for text in wanted)
    for voice, passage in passages:
        forms = {passage}
        if is_as_shown and voice != "tool":
            forms.add(visible(mask_secrets(passage, policy)))
        for wording in map(Wording, forms):
            for text, words in wanted.items():
                if voice not in voices[text] and wording.holds(words):
                    voices[text].add(voice)
        if voice in ("person", "tool"):
            for text in lessons:
                if voice not in sayers[text] and echoes(passage, text):
                    sayers[text].add(voice)
    checked = []
    for quote in quotes:
        found_in = frozenset(voices[quote.text])
        problem = None if found_in else "it does not hold these words"
        beside_in = frozenset(sayers.get(quote.beside, ()))
        checked.append(quote._replace(found_in=found_in, beside_in=beside_in, problem=problem))
    return checked


def _mark_draft(draft: Draft, marks: _Marks) -> Draft:
    changes = []
    for change in draft.changes:
        marked = _mark_change(change, marks) if change.brings_a_quote else change
        # An edit may only have taken the mark off a quote that is still out of reach.
        if marked is change or marked.kind != "edited" or marked.before != marked.after:
            changes.append(marked)
    records = [_mark_part(record, marks) for record in draft.records]
    requests = [_mark_part(request, marks) for request in draft.requests]
    return draft.model_copy(update={"changes": changes, "records": records, "requests": requests})


def _mark_change(change: Change, marks: _Marks) -> Change:
    quote = _mark(Quote.model_validate(change.after["quoted"]), marks)
    return change.model_copy(update={"after": {**change.after, "quoted": quote.stored()}})


def _mark_part(part: _Quoting, marks: _Marks) -> _Quoting:
    if part.quoted is None:
        return part
    return part.model_copy(update={"quoted": _mark(part.quoted, marks)})


def _mark(quote: Quote, marks: _Marks) -> Quote:
    checked = marks.get((quote.from_, quote.text))
    if checked is None:
        return quote
    return quote.model_copy(
        update={"from_": checked.source, "unverified": None if checked.found_in else True}
    )
