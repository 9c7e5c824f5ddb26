"""What is known of a quote once its source has been read."""

from typing import Literal, NamedTuple

Voice = Literal["person", "agent", "action", "tool", "document"]
"""Whose words a passage holds. An action is the call of a tool. A file and a commit's message are documents."""


class CheckedQuote(NamedTuple):
    """Verified if it was `found_in` some voice, false if it has a `problem`, and otherwise out of reach."""

    path: str
    """The item that it stands on."""
    beside: str
    """That item's own text."""
    source: str
    text: str
    is_stored: bool = True
    found_in: frozenset[Voice] = frozenset()
    beside_in: frozenset[Voice] = frozenset()
    """For a lesson: whether the person, or a tool, has said much the same as its own text."""
    problem: str | None = None
