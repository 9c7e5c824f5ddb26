"""IDs such as D14: spotting them, and handing out ones that were never used."""

import re
from collections.abc import Iterable

from scp.model.canonical import canonical
from scp.model.sections import ID_PREFIX, LESSONS, list_ids
from scp.model.stored import Retired, StoredState

LETTERS = "".join(sorted(set(ID_PREFIX.values())))
_NUMBER = "(?:0|[1-9][0-9]{0,8})"
ID = re.compile(f"[{LETTERS}]{_NUMBER}")
ID_IN_PROSE = re.compile(f"[{LETTERS.replace(ID_PREFIX[LESSONS], '')}]{_NUMBER}")
"""Any ID but a lesson's. In a sentence, "L2" is a cache and "#L42" is a line."""
MENTION = re.compile(rf"(?<![A-Za-z0-9_])(?!(?<=[a-z0-9]:)I){ID_IN_PROSE.pattern}(?![A-Za-z0-9_]|\.[0-9])")
"""In `platform:I1`, the ID is another project's."""
_IN_JSON = re.compile(rf'(?<="id":"){ID.pattern}|{MENTION.pattern}')
"""An item's own ID in its JSON, or one that it mentions."""

_NEAR_THE_END = 999_000_000
"""An ID has nine digits at most, so one that was picked from here on is not counted on from."""


def mask_ids(item: object) -> str:
    """Spell an item without the numbers of its IDs, which a merge may change."""
    return _IN_JSON.sub(lambda match: f"{match[0][0]}\0", _spell(item))


def masked_ids(item: object) -> list[str]:
    """The IDs that `mask_ids` masks, in order."""
    return _IN_JSON.findall(_spell(item))


def _spell(item: object) -> str:
    # An ID at the start of a line would otherwise follow the letter of an escape.
    return canonical(item).replace("\\n", "\\n ").replace("\\t", "\\t ")


def ids_in(state: StoredState) -> set[str]:
    return set(list_ids(state))


def is_retired(retired: Retired, item_id: str) -> bool:
    return any(low <= int(item_id[1:]) <= high for low, high in retired.get(item_id[0], ()))


def retire(retired: Retired, item_ids: Iterable[str]) -> Retired:
    spans = {letter: list(ranges) for letter, ranges in retired.items()}
    for item_id in item_ids:
        spans.setdefault(item_id[0], []).append((int(item_id[1:]), int(item_id[1:])))
    merged: Retired = {}
    for letter, ranges in sorted(spans.items()):
        joined = merged[letter] = []
        for low, high in sorted(ranges):
            if joined and low <= joined[-1][1] + 1:
                joined[-1] = (joined[-1][0], max(high, joined[-1][1]))
            else:
                joined.append((low, high))
    return merged


class IdPool:
    """Hands out IDs above every one that the project has used."""

    def __init__(self, state: StoredState, retired: Retired) -> None:
        self._state = state
        self._retired = retired
        self._highest: dict[str, int] = {}

    def peek(self, letter: str) -> str:
        return f"{letter}{self._top(letter) + 1}"

    def take(self, letter: str) -> str:
        new = self.peek(letter)
        self.reserve(new)
        return new

    def reserve(self, item_id: object) -> None:
        if isinstance(item_id, str) and ID.fullmatch(item_id):
            self._highest[item_id[0]] = _highest([self._top(item_id[0]), int(item_id[1:])])

    def _top(self, letter: str) -> int:
        if letter not in self._highest:
            gone = [high for _, high in self._retired.get(letter, ())]
            self._highest[letter] = _highest([_highest_of(list_ids(self._state, letter)), *gone])
        return self._highest[letter]


def _highest(numbers: list[int]) -> int:
    return max((number for number in numbers if number < _NEAR_THE_END), default=0)


def _highest_of(ids: list[str]) -> int:
    """For IDs of one letter. Sorting thousands that are nearly in order is quicker than reading each as a number."""
    for name in sorted(sorted(ids), key=len)[::-1]:
        if int(name[1:]) < _NEAR_THE_END:
            return int(name[1:])
    return 0
