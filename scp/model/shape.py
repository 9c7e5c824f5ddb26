"""The shape of each section's items, for changes that come from a file and not from the gate."""

from typing import Any

from pydantic import ValidationError

from scp.model import sections as s
from scp.model.base import Frozen
from scp.model.change import Change
from scp.model.state import Action, Artifact, Decision, Invariant, Question, Risk

ITEM_MODELS: dict[str, type[Frozen]] = {
    s.INVARIANTS: Invariant,
    s.DECISIONS: Decision,
    **dict.fromkeys(s.ACTIONS, Action),
    s.ARTIFACTS: Artifact,
    s.RISKS: Risk,
    s.QUESTIONS: Question,
}


def is_well_formed(change: Change) -> bool:
    if change.section == s.EXTENSIONS:
        return True
    sides = [change.before] * (change.kind != "added") + [change.after] * (change.kind != "removed")
    if change.section == s.OBJECTIVE:
        return change.kind == "edited" and all(isinstance(side, str) for side in sides)
    stays_home = change.origin in (None, change.section) or {change.origin, change.section} <= set(s.ACTIONS)
    if not (stays_home and all(_is_item(change.section, side) for side in sides)):
        return False
    keyed = sides[:1] if s.holds_text(change.section) else sides
    return all(s.key_of(side) == change.key for side in keyed)


def _is_item(section: str, item: Any) -> bool:
    if s.holds_text(section):
        return isinstance(item, str) and bool(item)
    try:
        return bool(ITEM_MODELS[section].model_validate(item).stored() == item)
    except ValidationError:
        return False
