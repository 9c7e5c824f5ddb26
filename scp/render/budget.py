"""Fitting the pack to its token budget.

1. These are shown whatever they cost: the objective, the scope, the hard constraints, each invariant that has
   no paths or is required, and the work in hand.
2. The preferences get a share of their own. It does not depend on the work, so the pack's start is stable.
3. The other lists take turns at what is left, as the table of sections says. A long item is clipped.
4. The decisions are chosen again for the room that they won, now with their gists. So which other items are
   shown does not depend on the search index, and a closeout's pack can be rebuilt from its version.
5. What is still left undoes the clipping, and names the globs of the invariants that are left out.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, cast

from scp.model import sections as s
from scp.model.stored import Item, StoredDecision, StoredState
from scp.render import layout, pack
from scp.render.lines import gist_line, item_line, paths_note
from scp.render.merit import Focus, find_places, is_bookkeeping, order_by_merit
from scp.render.posing import list_label
from scp.render.tokens import estimate_tokens

_BULLET_TOKENS = 2
_MOST_CHARACTERS_A_TOKEN = 4.3
_RECORD_TOKENS = 60
"""What an imported decision counts for while the lists take turns."""
_PREFERENCE_TOKENS = 100
"""Every pack has room for this much of the preferences."""
_FRAME_TOKENS = 120
"""About what the later headings take, with nothing under them."""
_MOST_IN_HAND = 3
_MOST_CORRECTIONS = 5
_INVARIANTS = layout.heading_of(s.INVARIANTS)

_Pick = tuple[str, int]
"""An item, as its section and its place among that section's candidates."""


class Pack(NamedTuple):
    """The pack as one session is shown it."""

    text: str
    stable: str
    """Its start, up to the last invariant that has no paths. The work in hand does not change it."""
    headings: dict[int, str]
    """The text of each numbered heading."""
    selection: Mapping[str, Sequence[Item]]
    """The items that it holds, by section."""
    shown: dict[str, list[str]]
    """For each list that was cut, the keys of the items that are in the pack."""
    omitted: dict[str, int]
    """For each list that was cut, how many items are not."""
    clipped: set[str]
    """The keys of the items whose lines are cut short."""

    @property
    def changing(self) -> str:
        return self.text.removeprefix(self.stable)


def weight(text: str) -> int:
    """Tokens, but never fewer than the characters call for: hosts cut a prompt by its length."""
    return max(estimate_tokens(text), int(len(text) / _MOST_CHARACTERS_A_TOKEN))


def pinned_tokens(state: StoredState) -> int:
    """The size of the pack's start with every preference, and with no scoped invariant."""
    lines = {}
    for section in (s.OBJECTIVE, *s.PINNED):
        items = [item for item in pack.candidates(state, section) if not s.paths_of(item)]
        lines[section] = [item_line(section, item, brief=True) for item in items]
    texts = [pack.heading_text(state, number, lines) for number in range(1, _INVARIANTS + 1)]
    return estimate_tokens("".join([pack.PLAIN_TITLE, *texts]))


def in_every_pack(state: StoredState) -> dict[str, list[str]]:
    """The keys of the items that any pack at all is sure to hold, for each list that may be cut."""
    picker = _Picker(state, 0, Focus())
    picker.take_pinned()
    picker.take_preferences(_PREFERENCE_TOKENS)
    return {
        section: [s.key_of(item) for item in picker.list_items(section)]
        for section in s.list_sections(state)
        if section not in s.CONSTRAINING
    }


def fit_pack(state: StoredState, budget: int, focus: Focus | None = None) -> Pack:
    """The pack within a budget of tokens, unless what must be shown is past it."""
    focus = focus or Focus()
    picker = _Picker(state, budget, focus)
    picker.take_pinned()
    picker.take_preferences(picker.find_room_for_preferences())
    picker.take_essentials()
    least = picker.write().text
    picker.room = budget - weight(least)
    if estimate_tokens(least) > budget:
        # It is past the budget anyway, and a session should still learn where the project stands.
        picker.room = budget // 4

    kept_for_globs = picker.find_room_for_globs()
    picker.room -= kept_for_globs
    picker.take_turns()
    picker.take_decisions_again()
    picker.unclip()
    picker.room += kept_for_globs
    return picker.write(names_globs=True)


class _Picker:
    """Collects the lines of one pack, and counts the tokens that are left."""

    def __init__(self, state: StoredState, budget: int, focus: Focus) -> None:
        self._state = state
        self._budget = budget
        self._focus = focus
        self._items = pack.all_candidates(state)
        self._lines: dict[str, dict[int, str]] = {section: {} for section in self._items}
        self._clipped: list[_Pick] = []
        self._knows_gists = False
        self.room = 0

    # What is taken whatever it costs

    def take_pinned(self) -> None:
        for section in s.BINDING:
            for place, item in enumerate(self._items[section]):
                if not s.paths_of(item):
                    self._put(section, place, clips=False)

    def find_room_for_preferences(self) -> int:
        """Half of what is free, or all that they need if the whole state fits."""
        if self._all_fit([s.PREFS], _PREFERENCE_TOKENS):
            return _PREFERENCE_TOKENS
        pinned = self.write()
        if self._all_fit(self._items, self._budget - weight(pinned.text)):
            return self._budget
        return max((self._budget - weight(pinned.stable) - _FRAME_TOKENS) // 2, _PREFERENCE_TOKENS)

    def take_preferences(self, room: int) -> None:
        self.room = room
        for place in self._order(s.PREFS):
            if _cost(self._line(s.PREFS, place, clips=True)) > self.room:
                break
            self._put(s.PREFS, place, clips=True)
        self._unclip(list(self._clipped))

    def take_essentials(self) -> None:
        """The required invariants, and the work in progress or else the next action."""
        for place in find_places(self._items[s.INVARIANTS], list(self._focus.required)):
            if place not in self._lines[s.INVARIANTS]:
                self._put(s.INVARIANTS, place, clips=False)
        section, most = (s.DOING, _MOST_IN_HAND) if self._items[s.DOING] else (s.NEXT, 1)
        for place in islice(self._order(section), most):
            self._put(section, place, clips=True)

    # What is taken if there is room

    def find_room_for_globs(self) -> int:
        if self._all_fit([s.INVARIANTS], max(self.room // 3, 0)) or self._all_fit(self._items, self.room):
            return 0
        needed = weight(paths_note(self._left_out_invariants(), self._count_globs()))
        return max(min(needed, self.room // 3), 0)

    def take_turns(self) -> None:
        """A list whose next item does not fit has had its last turn."""
        in_hand = [pick for pick in self._clipped if pick[0] in s.ACTIONS]
        self._unclip([pick for pick in in_hand if _cost(self._line(*pick, clips=False)) <= self._budget // 8])
        for section, place in self._list_urgent():
            self._try(section, place)
        queues = {}
        for section in sorted(self._items, key=lambda section: _row(section).turn):
            if section != s.PREFS and len(self._lines[section]) < len(self._items[section]):
                queues[section] = self._order(section)
        while queues:
            for section, queue in list(queues.items()):
                places = list(islice(queue, _row(section).share))
                if not (places and all(self._try(section, place) for place in places)):
                    del queues[section]

    def take_decisions_again(self) -> None:
        """Those that only keep the books come last, and only if every other is shown."""
        for place in list(self._lines[s.DECISIONS]):
            self._take_back(s.DECISIONS, place)
        self._knows_gists = True
        decisions = self._items[s.DECISIONS]
        if all(self._try(s.DECISIONS, place) for place in self._order(s.DECISIONS)):
            self.unclip()
            for place in range(len(decisions))[::-1]:
                is_waiting = place not in self._lines[s.DECISIONS] and is_bookkeeping(decisions[place])
                if is_waiting and not self._try(s.DECISIONS, place):
                    break

    def unclip(self) -> None:
        """Show in full as many of the clipped items as there is room for. The stable start stays as it is."""
        self._unclip([(section, place) for section, place in self._clipped if section != s.PREFS])

    def _unclip(self, picks: list[_Pick]) -> None:
        for section, place in picks:
            whole = self._line(section, place, clips=False)
            extra = self._price(section, place, whole) - self._price(
                section, place, self._lines[section][place]
            )
            if extra <= self.room:
                self._lines[section][place] = whole
                self._clipped.remove((section, place))
                self.room -= extra

    def _list_urgent(self) -> Iterator[_Pick]:
        """The scoped invariants that bear on the work, and what a person has told the agent."""
        for place in find_places(self._items[s.INVARIANTS], self._focus.preferred):
            if place not in self._lines[s.INVARIANTS]:
                yield s.INVARIANTS, place
        lessons = self._items[s.LESSONS]
        corrections = (place for place in self._order(s.LESSONS) if s.is_correction(lessons[place]))
        for place in islice(corrections, _MOST_CORRECTIONS):
            yield s.LESSONS, place

    def _order(self, section: str) -> Iterator[int]:
        """The places of the items that are not taken yet, the most deserving first."""
        focus = self._focus if self._knows_gists else self._focus._replace(citations={})
        for place in order_by_merit(self._state, section, self._items[section], focus):
            if place not in self._lines[section]:
                yield place

    # One item

    def _try(self, section: str, place: int) -> bool:
        """Take an item if it fits. It is whole, unless that costs other items their places."""
        is_preferred = s.key_of(self._items[section][place]) in self._focus.preferred
        longest = self._budget // 8 if is_preferred or section not in (s.DECISIONS, s.DONE) else 0
        for clips in (False, True):
            price = self._price(section, place, self._line(section, place, clips=clips))
            if (clips or price <= longest) and price + self._overhead(section) <= self.room:
                self._put(section, place, clips=clips)
                return True
        return False

    def _put(self, section: str, place: int, *, clips: bool) -> None:
        line = self._line(section, place, clips=clips)
        self.room -= self._price(section, place, line) + self._overhead(section)
        self._lines[section][place] = line
        if clips and line != self._line(section, place, clips=False):
            self._clipped.append((section, place))

    def _take_back(self, section: str, place: int) -> None:
        line = self._lines[section].pop(place)
        self.room += self._price(section, place, line) + self._overhead(section)
        if (section, place) in self._clipped:
            self._clipped.remove((section, place))

    def _line(self, section: str, place: int, *, clips: bool) -> str:
        item = self._items[section][place]
        if self._knows_gists and self._is_imported(section, place):
            decision = cast(StoredDecision, item)
            return gist_line(decision, self._focus.gists.get(decision["id"]), clips=clips)
        return item_line(section, item, brief=True, clips=clips)

    def _price(self, section: str, place: int, line: str) -> int:
        if not self._knows_gists and self._is_imported(section, place):
            return _RECORD_TOKENS
        return _cost(line)

    def _is_imported(self, section: str, place: int) -> bool:
        return section == s.DECISIONS and "source" in cast(StoredDecision, self._items[section][place])

    def _overhead(self, section: str) -> int:
        """What a list's next item adds besides its line: it may bring a label, and the last one saves a note."""
        taken = len(self._lines[section])
        whole = len(self._items[section])
        is_last = taken == whole - 1
        if layout.heading_of(section) != layout.INTERFACES_HEADING:
            return -_cost(pack.note_left_out(0, section)) + _BULLET_TOKENS if is_last else 0
        note = _cost(pack.note_left_out(whole, section))
        if taken:
            return -note if is_last else 0
        name = s.segments(section)[-1]
        label = _cost(f"{list_label(layout.INTERFACE_LABELS.get(name, name), section)}:")
        return label if is_last else label + note

    def _all_fit(self, sections: Iterable[str], room: int) -> bool:
        """Whether there is room for all that is not taken yet of these lists."""
        for section in sections:
            for place in range(len(self._items[section])):
                if place not in self._lines[section]:
                    room -= self._price(section, place, self._line(section, place, clips=False))
                if room < 0:
                    return False
        return True

    # The result

    def list_items(self, section: str) -> list[Item]:
        return [self._items[section][place] for place in self._list_places(section)]

    def _list_places(self, section: str) -> list[int]:
        """In the list's own order, but that scoped invariants follow the stable ones."""
        places = sorted(self._lines[section])
        if section == s.INVARIANTS:
            places.sort(key=lambda place: bool(s.paths_of(self._items[section][place])))
        return places

    def _left_out_invariants(self) -> int:
        return len(self._items[s.INVARIANTS]) - len(self._lines[s.INVARIANTS])

    def _count_globs(self) -> list[str]:
        """The globs of the invariants that are left out. Those with the most rules come first."""
        globs: Counter[str] = Counter()
        for place, invariant in enumerate(self._items[s.INVARIANTS]):
            if place not in self._lines[s.INVARIANTS]:
                globs.update(s.paths_of(invariant))
        return [glob for glob, _ in globs.most_common()]

    def _note_globs(self, names_globs: bool) -> str:
        left_out = self._left_out_invariants()
        note = paths_note(left_out, [])
        globs = self._count_globs() if names_globs else []
        room = self.room + weight(note)
        for number in range(1, len(globs) + 1):
            longer = paths_note(left_out, globs[:number], len(globs) - number)
            if weight(longer) <= room:
                note = longer
            elif weight(paths_note(left_out, globs[:number])) > room:
                break
        return note

    def write(self, *, names_globs: bool = False) -> Pack:
        state = self._state
        selection = {section: self.list_items(section) for section in self._items}
        lines = {
            section: [self._lines[section][place] for place in self._list_places(section)]
            for section in self._items
        }
        headings = {}
        for number in layout.headings(state):
            note = self._note_globs(names_globs) if number == _INVARIANTS else None
            headings[number] = pack.heading_text(state, number, lines, note)
        text = "".join([pack.PLAIN_TITLE, *headings.values(), pack.last_line(state)])

        # A heading has one line for its title and one for each item, or for "(none)".
        unscoped = sum(not s.paths_of(invariant) for invariant in selection[s.INVARIANTS])
        stable_lines = headings[_INVARIANTS].split("\n")[: 1 + unscoped]
        stable = [pack.PLAIN_TITLE, *(headings[number] for number in range(1, _INVARIANTS))]
        stable.append("\n".join(stable_lines) + "\n" if state["invariants"] else headings[_INVARIANTS])

        omitted = {section: len(self._items[section]) - len(items) for section, items in selection.items()}
        omitted = {section: number for section, number in omitted.items() if number}
        shown = {section: [s.key_of(item) for item in selection[section]] for section in omitted}
        clipped = {s.key_of(self._items[section][place]) for section, place in self._clipped}
        return Pack(text, "".join(stable), headings, selection, shown, omitted, clipped)


def _cost(line: str) -> int:
    return weight(line) + _BULLET_TOKENS


def _row(section: str) -> s.Section:
    """A named list of interfaces has no row, and is treated as the artifacts beside it are."""
    return s.BY_PATH.get(section) or s.BY_PATH[s.ARTIFACTS]
