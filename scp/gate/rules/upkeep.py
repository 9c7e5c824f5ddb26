"""Hints that keep the memory small and true. None of them rejects, retires or merges anything."""

import math
from collections.abc import Iterator

from scp.codes import Code
from scp.gate.review import Review
from scp.model import sections as s
from scp.model.change import Change
from scp.model.finding import Finding
from scp.model.stored import Item
from scp.render.changelog import confirmation_line
from scp.render.merit import is_bookkeeping
from scp.text.display import clip
from scp.text.likeness import likeness, telling_words

_CLOSE = 0.6
_SAMPLE_STEP = 10
_MOST_NEW_ITEMS = 50
_KNOWLEDGE = (s.INVARIANTS, s.DECISIONS, s.LESSONS)
"""One thing may be said in any of these."""
_OPEN_WORK = (s.NEXT, s.DOING, s.BLOCKED)


def confirmations_are_shown(review: Review) -> Iterator[Finding]:
    for confirmation in review.draft.only_confirmed:
        yield Finding(code=Code.CONFIRMED, severity="info", message=f"{confirmation_line(confirmation)}.")


def close_items_are_named(review: Review) -> Iterator[Finding]:
    added = [change for change in review.draft.changes if change.kind == "added" and _rivals_of(change)]
    # What this proposal supersedes, rewords or removes is known to its author.
    handled = {change.key for change in review.draft.changes}
    for change in added[:_MOST_NEW_ITEMS]:
        others = [item for section in _rivals_of(change) for item in _standing(review, section)]
        closest = _find_closest(s.text_of(change.after), others, handled)
        if closest is not None:
            name = s.id_of(closest) or f'"{clip(s.text_of(closest), 80)}"'
            yield Finding(
                code=Code.SIMILAR_ITEM,
                severity="info",
                path=change.path,
                message=f"{change.id or 'This item'} (+) is close to {name} (-).",
                before=s.text_of(closest),
                after=s.text_of(change.after),
                fix="If they say one thing, remove or supersede one of them.",
            )


def _rivals_of(change: Change) -> tuple[str, ...]:
    """The sections that may hold the new item already. Interfaces, paths and finished work are alike by nature."""
    if change.section == s.DECISIONS and is_bookkeeping(change.after):
        return ()
    for group in (_KNOWLEDGE, _OPEN_WORK):
        if change.section in group:
            return group
    is_prose = change.section in s.BY_PATH and change.section not in (s.DONE, s.ARTIFACTS)
    return (change.section,) if is_prose and not change.section.startswith(s.INTERFACES) else ()


def _standing(review: Review, section: str) -> list[Item]:
    """A merge does not say again what the author was told."""
    keys = review.facts.new_to_author
    if keys is not None and not keys:
        return []
    items = s.in_force(review.before) if section == s.DECISIONS else s.items(review.before, section)
    return list(items) if keys is None else [item for item in items if s.key_of(item) in keys]


def _find_closest(text: str, others: list[Item], handled: set[str]) -> Item | None:
    words = telling_words(text)
    texts = [s.text_of(item).casefold() for item in others]
    closest = None
    best = _CLOSE
    for place in _holding_enough(words, texts):
        score = likeness(words, telling_words(texts[place]))
        other = others[place]
        if score >= best and s.key_of(other) not in handled and not is_bookkeeping(other):
            closest, best = other, score
    return closest


def _holding_enough(words: frozenset[str], texts: list[str]) -> list[int]:
    """The places of the texts that have enough of the words as parts. Splitting all would slow a large project."""
    needed = _CLOSE * len(words)
    sample = " ".join(texts[::_SAMPLE_STEP])
    # Such a text lacks only a few words, so it has at least one of the rarest few.
    rarest = sorted(words, key=sample.count)[: len(words) - math.ceil(needed) + 1]
    places = {place for word in rarest for place, text in enumerate(texts) if word in text}
    return [place for place in sorted(places) if sum(word in texts[place] for word in words) >= needed]
