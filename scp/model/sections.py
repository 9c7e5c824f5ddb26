"""The sections of a state, named by JSON pointer: one table that describes them, and ways to reach their items."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, cast

from scp.model.stored import (
    Item,
    NumberedItem,
    StoredAction,
    StoredArtifact,
    StoredDecision,
    StoredInvariant,
    StoredLesson,
    StoredQuestion,
    StoredRisk,
    StoredState,
)

FORMAT = "/format"
OBJECTIVE = "/objective"
SCOPE_IN = "/scope/in"
SCOPE_OUT = "/scope/out"
HARD = "/constraints/hard"
PREFS = "/constraints/prefs"
INVARIANTS = "/invariants"
DECISIONS = "/decisions"
DONE = "/status/done"
DOING = "/status/doing"
BLOCKED = "/status/blocked"
NEXT = "/next_actions"
INTERFACES = "/interfaces"
ARTIFACTS = "/artifacts"
RISKS = "/risks"
QUESTIONS = "/open_questions"
LESSONS = "/lessons"
EXTENSIONS = "/extensions"

ENGINE_KEYS = ("format", "version", "head", "updated", "name")
ACTIONS = (DONE, DOING, BLOCKED, NEXT)
GROUPS = ("/scope", "/constraints", "/status")
"""The objects that hold several of the table's lists."""

Fields = Mapping[str, Any]
"""An item as code that serves every section reads it: stored, or written and not validated yet."""


class Heading(NamedTuple):
    """A numbered heading of the Project Memory Pack."""

    number: int
    title: str
    spellings: str
    """A pattern for the ways in which people and models write it."""
    optional: bool = False
    """True if the protocol does not have it. A pack then shows it only when it has items."""


class Section(NamedTuple):
    """One list of the state."""

    path: str
    heading: int
    label: str | None = None
    """Its name in the pack, if it shares its heading with other lists."""
    noun: str | None = None
    """What a sentence calls one item. With none, the sentence names the list instead."""
    letter: str | None = None
    """What its IDs start with. With none, an item is known by its text."""
    shape: type | None = None
    """How an item is stored. With none, an item is plain text."""
    protection: Literal["decision", "request", "supersession"] | None = None
    """What it takes to change an item: a decision that `affects` the list, a request, or a successor."""
    pinned: bool = False
    """True if it stands in the pack's stable start. Only preferences and scoped invariants are cut there."""
    turn: int = 99
    """The lists take turns at the pack's budget, lowest first."""
    share: int = 1
    """How many items it gets in a turn."""


HEADINGS = (
    Heading(1, "Objective", "objectives?"),
    Heading(2, "Scope", "scope"),
    Heading(3, "Constraints", "constraints"),
    Heading(4, "Invariants (must not change without explicit decision)", "invariants"),
    Heading(5, "Key Decisions (with rationale)", "(?:key )?decisions"),
    Heading(6, "Current State", "current (?:state|status)|status"),
    Heading(7, "Interfaces / Artifacts (source of truth)", "interfaces(?: ?(?:/|and|&) ?artifacts)?"),
    Heading(
        8,
        "Known Issues / Risks",
        "known issues(?: ?(?:/|and|&) ?risks)?|risks(?: ?(?:/|and|&) ?(?:known )?issues)?",
    ),
    Heading(9, "Open Questions (owner + target date if applicable)", "open questions"),
    Heading(10, "Next Actions (ordered, each with acceptance criteria)", "next (?:actions|steps)"),
    Heading(11, "Lessons", "lessons(?: learn(?:ed|t))?", optional=True),
)

# An entry lists its changes in this order, so a new row goes last.
SECTIONS = (
    Section(SCOPE_IN, 2, "In scope", protection="decision", pinned=True),
    Section(SCOPE_OUT, 2, "Out of scope", protection="decision", pinned=True),
    Section(HARD, 3, "Hard constraints", noun="hard constraint", protection="decision", pinned=True),
    Section(PREFS, 3, "Preferences", noun="preference", pinned=True),
    Section(
        INVARIANTS,
        4,
        noun="Invariant",
        letter="I",
        shape=StoredInvariant,
        protection="request",
        pinned=True,
        turn=4,
    ),
    Section(
        DECISIONS,
        5,
        noun="Decision",
        letter="D",
        shape=StoredDecision,
        protection="supersession",
        turn=4,
        share=2,
    ),
    Section(DONE, 6, "Completed", letter="A", shape=StoredAction, turn=7),
    Section(DOING, 6, "In progress", letter="A", shape=StoredAction, turn=1, share=3),
    Section(BLOCKED, 6, "Blocked", letter="A", shape=StoredAction, turn=2, share=2),
    Section(NEXT, 10, letter="A", shape=StoredAction, turn=3, share=2),
    Section(ARTIFACTS, 7, "Artifacts", noun="artifact", shape=StoredArtifact),
    Section(RISKS, 8, noun="risk", letter="R", shape=StoredRisk, turn=6),
    Section(QUESTIONS, 9, noun="question", letter="Q", shape=StoredQuestion, turn=5),
    Section(LESSONS, 11, noun="lesson", letter="L", shape=StoredLesson, turn=4),
)

BY_PATH = {section.path: section for section in SECTIONS}
LISTS = tuple(BY_PATH)
ID_PREFIX = {section.path: section.letter for section in SECTIONS if section.letter}
ITEM_SHAPES = {section.path: section.shape for section in SECTIONS if section.shape}
PINNED = tuple(section.path for section in SECTIONS if section.pinned)
CONSTRAINING = (OBJECTIVE, *(section.path for section in SECTIONS if section.protection == "decision"))
BINDING = (*CONSTRAINING, INVARIANTS)
"""What work must keep to. Changing any of it takes a new decision."""
PROTECTED = (OBJECTIVE, *(section.path for section in SECTIONS if section.protection))


def empty_state() -> StoredState:
    """The keys that every state has. Any other list is stored only while it has items."""
    return {
        "objective": "",
        "scope": {"in": [], "out": []},
        "constraints": {"hard": [], "prefs": []},
        "invariants": [],
        "decisions": [],
        "status": {"done": [], "doing": [], "blocked": []},
        "next_actions": [],
        "interfaces": {},
        "artifacts": [],
        "risks": [],
        "open_questions": [],
        "extensions": {},
    }


def escape(segment: str) -> str:
    return segment.replace("~", "~0").replace("/", "~1")


def segments(pointer: str) -> list[str]:
    return [part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:]]


def interface(name: str) -> str:
    """The section of a named list of interfaces."""
    return f"{INTERFACES}/{escape(name)}"


def is_list(section: str) -> bool:
    is_interface = section.startswith(INTERFACES + "/") and section.count("/") == 2
    return section in BY_PATH or is_interface


def holds_text(section: str) -> bool:
    return section not in ITEM_SHAPES


def list_sections(*states: StoredState) -> list[str]:
    """Every list of these states: the table's, then the named lists of interfaces."""
    names = sorted({name for state in states for name in state["interfaces"]})
    return [*LISTS, *map(interface, names)]


def items(state: StoredState, section: str) -> list[Item]:
    """A section's list. A missing one is empty."""
    *groups, name = segments(section)
    holder: Any = state
    for group in groups:
        holder = holder[group]
    found: list[Item] = holder.get(name, [])
    return found


def actions(state: StoredState, section: str) -> list[StoredAction]:
    """One of the four lists of actions."""
    return cast(list[StoredAction], items(state, section))


def texts(state: StoredState, section: str) -> list[str]:
    """A list whose items are plain text."""
    return cast(list[str], items(state, section))


def objects(state: StoredState, section: str) -> list[Fields]:
    """A list whose items have a model."""
    return cast(list[Fields], items(state, section))


def with_items(state: StoredState, section: str, new: list[Any]) -> StoredState:
    """A state with one list replaced. It shares everything else, so no state is ever changed in place."""
    first, *rest = segments(section)
    changed: Any = dict(state)
    if first == "interfaces":
        lists = {**state["interfaces"], rest[0]: new}
        changed[first] = {name: lists[name] for name in sorted(lists) if lists[name]}
    elif rest:
        changed[first] = {**changed[first], rest[0]: new}
    elif new or first in empty_state():
        changed[first] = new
    else:
        changed.pop(first, None)
    return cast(StoredState, changed)


def in_force(state: StoredState) -> list[StoredDecision]:
    return [decision for decision in state["decisions"] if decision["status"] == "accepted"]


def is_correction(item: object) -> bool:
    """Whether a lesson is what a person told the agent."""
    return isinstance(item, dict) and item.get("kind") == "correction"


def paths_of(item: str | Fields) -> list[str]:
    """The globs of the files that an invariant, a decision or a lesson governs."""
    return [] if isinstance(item, str) else item.get("paths", [])


def id_of(item: Item) -> str | None:
    if isinstance(item, str):
        return None
    return cast(NumberedItem, item).get("id")


def text_of(item: str | Fields) -> str:
    """What an item says: its text, a decision's summary, or an artifact's path."""
    if isinstance(item, str):
        return item
    for key in ("text", "summary", "path"):
        text = item.get(key)
        if text:
            return str(text)
    return ""


def text_key_in(section: str) -> str:
    """The key under which the section's items hold what `text_of` gives."""
    return {DECISIONS: "summary", ARTIFACTS: "path"}.get(section, "text")


def key_of(item: str | Fields) -> str:
    """An item's ID or, where it has none, its text."""
    if isinstance(item, str):
        return item
    # A hot path: `id_of` would cost a call for each item of a long list.
    return item.get("id") or text_of(item)


def items_with_ids(state: StoredState, letter: str | None = None) -> Iterator[tuple[str, NumberedItem]]:
    """Each item that has an ID, with its section. `letter` picks one kind."""
    for section, own_letter in ID_PREFIX.items():
        if letter not in (None, own_letter):
            continue
        for item in cast(list[NumberedItem], items(state, section)):
            if "id" in item:
                yield section, item


def list_ids(state: StoredState, letter: str | None = None) -> list[str]:
    """The IDs of `items_with_ids`, several times sooner."""
    lists = [
        items(state, section) for section, own_letter in ID_PREFIX.items() if letter in (None, own_letter)
    ]
    return [item["id"] for listed in cast(list[list[NumberedItem]], lists) for item in listed if "id" in item]


def find(state: StoredState, item_id: str) -> tuple[str, NumberedItem] | None:
    """The item that has this ID, with its section."""
    for section, item in items_with_ids(state, item_id[:1]):
        if item["id"] == item_id:
            return section, item
    return None
