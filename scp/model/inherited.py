"""The rules that a project inherits from others. They bind it, and are no part of its state."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, NotRequired

from scp.codes import Code
from scp.model.stored import StoredInvariant, StoredState
from scp.text.display import clip

if TYPE_CHECKING:
    from scp.model.finding import Finding

INHERITED_ID = re.compile(r"(?<![\w-])[a-z0-9][a-z0-9-]{0,63}:I[0-9]{1,9}\b")
"""As in `platform:I1`. The part before the colon is the origin: the project that the rule comes from."""
INHERITED_MARK = "(inherited from "
_LONGEST_ORIGIN = 40


class InheritedInvariant(StoredInvariant):
    """Its globs start at the root of the project that inherits it."""

    reason: NotRequired[str]


class Inherited(NamedTuple):
    invariants: Sequence[InheritedInvariant] = ()
    hard: Sequence[str] = ()
    """The hard constraints, each as `mark_constraint` gives it."""

    def __bool__(self) -> bool:
        return bool(self.invariants or self.hard)

    def add_to(self, state: StoredState) -> StoredState:
        """For showing only. The state's own items come first, so that each keeps its index."""
        if not self:
            return state
        constraints = state["constraints"]
        return {
            **state,
            "invariants": [*state["invariants"], *self.invariants],
            "constraints": {**constraints, "hard": [*constraints["hard"], *self.hard]},
        }


NOTHING_INHERITED = Inherited()


def origin_of(invariant_id: str) -> str:
    """It is empty for a project's own invariant."""
    origin, _, _ = invariant_id.rpartition(":")
    return origin


def as_origin(project_name: str) -> str:
    words = re.findall(r"[a-z0-9]+", project_name.lower())
    return "-".join(words)[:_LONGEST_ORIGIN] or "parent"


def mark_constraint(text: str, origin: str) -> str:
    return f"{text} {INHERITED_MARK}{origin})"


def unmark_constraint(marked: str) -> str:
    text, _, _ = marked.rpartition(f" {INHERITED_MARK}")
    return text


def refuse_change(rule: str, path: str | None = None) -> Finding:
    from scp.model.finding import Finding

    return Finding(
        code=Code.INHERITED_RULE,
        path=path,
        message=f"An inherited rule cannot be changed from here: {clip(rule, 200)}",
        fix="Leave it out. To change it, send the proposal to the project that it comes from.",
    )
