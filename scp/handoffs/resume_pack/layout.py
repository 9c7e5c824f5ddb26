"""The names that Resume Pack 1.0 fixes, and the labels and empty-state texts that are ours."""

import re

from scp.limits import MB
from scp.model import sections as s
from scp.model.canonical import digest

MOST_BYTES = 8 * MB

TITLE = "Resume Pack:"
OVERVIEW = "Project Overview"
PINNED = "Pinned Decisions & Constraints"
DONE = "What Was Done"
OPEN = "Open Questions / Blockers"
NEXT = "Next Recommended Actions"
PROMPT = "Continue Prompt"
SECTIONS = (OVERVIEW, PINNED, DONE, OPEN, NEXT, PROMPT)
OVERVIEW_LABELS = ("Project", "Project Goal", "Session", "Session Goal")

OPENING = "Continuing work on"
CONTEXT, GOAL, ASK, IMPORTANT = "Context", "Current goal", "Please help me with", "Important"
DIRECTIVES = (
    "Use only the context above; do not invent facts I haven't given you.",
    "Ask clarifying questions only if you genuinely can't proceed.",
    "Stay focused on the goal; defer suggestions outside its scope.",
)
TRANSCRIPT, NOTES = "Screenshot transcript:", "Notes:"

UNLABELLED = {PINNED: s.HARD, DONE: s.DONE, OPEN: s.QUESTIONS, NEXT: s.NEXT}
"""For each section of a pack, the list of the state that its plain bullets go to."""
OPEN_LISTS = (s.BLOCKED, s.QUESTIONS, s.RISKS)
"""The labelled lists that stand under OPEN. The others stand under PINNED."""


def _label(section: s.Section) -> str:
    return (section.noun or section.label or section.path.rpartition("/")[2]).capitalize()


LABELS = {
    section.path: _label(section) for section in s.SECTIONS if section.path not in (s.DONE, s.DOING, s.NEXT)
} | {s.INTERFACES: "Interface"}
"""The bold label before each list's items."""

STANDING = "State at version"
LEFT_OUT = "Left out"
IN_PROGRESS = " (in progress)"
FINISHED = re.compile(
    r"^(?:\[x\] *|✅ *)?(A\d+: )?~~(.+?)~~(?= *[(✅—–;]|$)|^(?:\[x\]|✅|done:) *"
    r"| *(?:✅|\((?:done|completed?)\)|[—–] done)(?:\.?$|(?= \(Done when: .{0,1000}\)$))",
    re.IGNORECASE,
)
"""The marks with which people and other tools tick an action off. The groups hold what is struck through."""
SEE_BELOW, EVIDENCE = "(see below)", "Evidence for"
NO_GOAL = "No goal is recorded."
NOTHING_DONE = "Nothing is recorded as done."
NOTHING_OPEN = "No open questions or blockers are recorded."
DERIVED_ACTION = "List what is still missing to reach the session goal:"


def seal_of(text: str) -> str:
    """A digest of the overview and the prompt. The state cannot show whether a title, goal or pause was edited."""
    lists_and_seal = rf"(?s)\n## (?:{PINNED}|{DONE})\n.*\n## {PROMPT}\n|, session [0-9a-f]{{4}}(?=\))"
    return digest(re.sub(lists_and_seal, "", text).split())[:4]
