"""A decision's permanent reference, such as `D8@3f9a1c`. The part after `@` decides.

It is made from the ID of the proposal that brought the decision, and from its place among that proposal's
decisions. No text goes into it, so it survives renumbering and rewording. It is stored nowhere.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from scp.model.canonical import digest
from scp.model.sections import DECISIONS

if TYPE_CHECKING:
    from scp.model.change import Change

REFERENCE = re.compile(r"(?<![\w@])(D[0-9]{1,9})@([0-9a-f]{6})(?![\w@])", re.IGNORECASE)


def references_for(proposal_id: str, decisions: Sequence[str]) -> dict[str, str]:
    """The reference of each of the decisions that one proposal brings, by its ID."""
    # A rebase drops the first ones if the trunk has them already, so places are counted from the end.
    return {
        name: f"{name}@{digest([proposal_id, len(decisions) - place])[:6]}"
        for place, name in enumerate(decisions)
    }


def references_in(proposal_id: str, changes: Iterable[Change]) -> dict[str, str]:
    added = [change.key for change in changes if change.section == DECISIONS and change.kind == "added"]
    return references_for(proposal_id, added)
