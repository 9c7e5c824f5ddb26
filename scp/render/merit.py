"""The order in which items deserve a place in the pack. Items are named by their places in their list."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, cast

from scp.model import sections as s
from scp.model.agenda import ready_actions
from scp.model.gist import Gist
from scp.model.ids import MENTION
from scp.model.stored import Item, StoredDecision, StoredState

_BOOKKEEPING = re.compile(
    r"(?:(?:Add|Change|Retire) (?:invariant(?: I\d+)?|constraint|in-scope|out-of-scope)|Set the objective): "
    r"|Revert v\d+(?:,|$)|(?:Restore|Recover from|Absorb) savepoint \S+$|Keep to what .* set out$"
    r"|Keep the protected changes of a hand edit$"
    r"|(?i:(?:record|use(?: markdown)?) (?:any|architectur(?:e|al)) decision(?:s| records)$)"
)
"""The summaries that our commands write, and the first record of the common ADR tools."""
_NEWEST_WEIGHED = 200
_NEWEST_READ = 50


class Focus(NamedTuple):
    """What is known beyond the state: of the work in hand, of the files, and of the decisions' records."""

    preferred: Sequence[str] = ()
    """The keys of the items that bear on the work, best first."""
    required: Collection[str] = ()
    """The scoped invariants that are shown whatever the budget is."""
    gists: Mapping[str, Gist] = {}
    """Of the imported decisions."""
    citations: Mapping[str, float] = {}
    """How much the repository refers to each decision, from 0 to 1."""


def order_by_merit(state: StoredState, section: str, items: Sequence[Item], focus: Focus) -> Iterator[int]:
    """The most deserving first. A decision that only keeps the books is left out, unless it is preferred."""
    newest_first = range(len(items))[::-1]
    first = find_places(items, focus.preferred)
    if section == s.NEXT:
        ready = find_places(items, [s.key_of(action) for action in ready_actions(state)])
        # What comes next is worth knowing, whatever the task is.
        order = chain(ready[:1], first, ready, range(len(items)))
    elif section == s.DECISIONS:
        weighed = chain(_order_by_weight(state, cast(list[StoredDecision], items), focus), newest_first)
        order = chain(first, (place for place in weighed if not is_bookkeeping(items[place])))
    elif section == s.LESSONS:
        # One that has paths arrives with its files.
        order = chain(first, (place for place in newest_first if not s.paths_of(items[place])), newest_first)
    elif section == s.PREFS:
        # Neither a flood of new ones nor a long list of old ones crowds the others out.
        order = chain.from_iterable(zip(range(len(items)), newest_first, strict=True))
    else:
        order = chain(first, newest_first)
    seen = set()
    for place in order:
        if place not in seen:
            seen.add(place)
            yield place


def is_bookkeeping(decision: Item) -> bool:
    """Whether a decision only records a change that the pack shows anyway, or is about keeping records."""
    return _BOOKKEEPING.match(s.text_of(decision)) is not None


def find_places(items: Sequence[Item], keys: Sequence[str]) -> list[int]:
    if not keys:
        return []
    places = {s.key_of(item): place for place, item in enumerate(items)}
    return [places[key] for key in keys if key in places]


def _order_by_weight(state: StoredState, decisions: list[StoredDecision], focus: Focus) -> list[int]:
    """The decisions that something rests on, and the newest. Any other weighs nothing."""
    weights = _count_citations(state)
    for name, share in focus.citations.items():
        weights[name] = weights.get(name, 0) + 2 * share
    places = {decision["id"]: place for place, decision in enumerate(decisions)}
    by_place = {places[name]: weight for name, weight in weights.items() if name in places}
    newest = range(len(decisions))[: -_NEWEST_WEIGHED - 1 : -1]
    for age, place in enumerate(place for place in newest if not is_bookkeeping(decisions[place])):
        # What the last sessions decided is news. The last of a folder of records is only the last.
        freshness = 2 if "source" in decisions[place] else 6
        by_place[place] = by_place.get(place, 0) + freshness / (age + 2)
    for place in by_place:
        if "paths" in decisions[place]:
            # It arrives with its files.
            by_place[place] /= 2
    return sorted(by_place, key=lambda place: (-by_place[place], -place))


def _count_citations(state: StoredState) -> dict[str, float]:
    """Each ID that the rules, the open work and the newest notes refer to, with how often, up to three times."""
    names: Counter[str] = Counter()
    for section in (s.INVARIANTS, s.HARD, s.DOING, s.BLOCKED, s.NEXT, s.RISKS, s.QUESTIONS, s.LESSONS):
        items = s.items(state, section)
        read = items[:_NEWEST_READ] if section in (s.INVARIANTS, s.NEXT) else items[-_NEWEST_READ:]
        names.update(MENTION.findall("\n".join(map(s.text_of, read))))
    names.update(invariant["decision"] for invariant in state["invariants"] if "decision" in invariant)
    return {name: min(number, 3) for name, number in names.items()}
