"""Fitting the pack to its token budget. Objective, scope, constraints and invariants are never cut."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scp.model import sections as s
from scp.model.canonical import Doc
from scp.render import layout, pack
from scp.render.lines import item_line
from scp.render.tokens import estimate_tokens

# How many items each list gets in a round. Unfinished work comes first.
_SHARES = {s.DOING: 3, s.BLOCKED: 2, s.NEXT: 2, s.DECISIONS: 2, s.QUESTIONS: 1, s.RISKS: 1, s.DONE: 1}
_BULLET_TOKENS = 2


@dataclass(frozen=True)
class Pack:
    stable: str
    changing: str
    shown: dict[str, list[str]]
    """For each list that was cut, the keys of the items that are in the pack."""
    omitted: dict[str, int]
    """For each list that was cut, how many items are not."""

    @property
    def text(self) -> str:
        return self.stable + self.changing


def pinned_tokens(state: Doc) -> int:
    return estimate_tokens(pack.stable_text(state))


def fit_pack(state: Doc, budget: int, preferred: Sequence[str] = ()) -> Pack:
    """Each list keeps the items whose keys are `preferred`, then its newest (next actions: its first)."""
    stable = pack.stable_text(state)
    whole = {
        section: pack.candidates(state, section)
        for section in s.list_sections(state)
        if section not in layout.PINNED
    }
    # Even when the pinned part takes the whole budget, a session must learn what is in progress.
    room = max(budget - estimate_tokens(stable), budget // 4)
    picks = list(_picks(whole, preferred, room))
    while True:
        places: dict[str, list[int]] = {section: [] for section in whole}
        for section, place in picks:
            places[section].append(place)
        selection = {section: [whole[section][n] for n in sorted(places[section])] for section in whole}
        changing = pack.changing_text(state, selection)
        excess = estimate_tokens(changing) - room
        if excess <= 0 or not picks:
            break
        while excess > 0 and picks:
            section, place = picks.pop()
            excess -= _cost(section, whole[section][place])
    cut = [section for section in whole if len(selection[section]) < len(whole[section])]
    return Pack(
        stable,
        changing,
        shown={section: [s.key_of(item) for item in selection[section]] for section in cut},
        omitted={section: len(whole[section]) - len(selection[section]) for section in cut},
    )


def _cost(section: str, item: Any) -> int:
    return estimate_tokens(item_line(section, item, brief=True)) + _BULLET_TOKENS


def _picks(whole: dict[str, list[Any]], preferred: Sequence[str], room: int) -> Iterator[tuple[str, int]]:
    """Items in the order in which they deserve room, until there is none."""
    order = [*_SHARES, *(section for section in whole if section not in _SHARES)]
    queues = {section: _by_merit(section, whole[section], preferred) for section in order if whole[section]}
    while queues:
        for section, queue in list(queues.items()):
            for _ in range(min(_SHARES.get(section, 1), len(queue))):
                place = queue.popleft()
                room -= _cost(section, whole[section][place])
                if room < 0:
                    return
                yield section, place
            if not queue:
                del queues[section]


def _by_merit(section: str, found: list[Any], preferred: Sequence[str]) -> deque[int]:
    places = range(len(found)) if section == s.NEXT else range(len(found) - 1, -1, -1)
    if not preferred:
        return deque(places)
    rank = {key: n for n, key in enumerate(preferred)}
    return deque(sorted(places, key=lambda place: rank.get(s.key_of(found[place]), len(rank))))
