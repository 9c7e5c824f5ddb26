"""The shape of each section's items, for changes that come from a file and not from the gate."""

from typing import Any

from pydantic import ValidationError

from scp.model import sections as s
from scp.model.change import Change
from scp.model.state import ITEM_MODELS


def is_well_formed(change: Change) -> bool:
    """Whether the change holds real items of its section, under their own key."""
    if change.section == s.EXTENSIONS:
        return True
    sides = []
    if change.kind != "added":
        sides.append(change.before)
    if change.kind != "removed":
        sides.append(change.after)
    if change.section == s.OBJECTIVE:
        return change.kind == "edited" and all(isinstance(side, str) for side in sides)
    changes_list = change.origin not in (None, change.section)
    if changes_list and not (change.origin in s.ACTIONS and change.section in s.ACTIONS):
        return False
    if not all(_is_item(change.section, side) for side in sides):
        return False
    # Edited text is keyed by what it was.
    keyed = sides[:1] if s.holds_text(change.section) else sides
    return all(s.key_of(side) == change.key for side in keyed)


def _is_item(section: str, item: Any) -> bool:
    if s.holds_text(section):
        return isinstance(item, str) and bool(item)
    try:
        return bool(ITEM_MODELS[section].model_validate(item).stored() == item)
    except ValidationError:
        return False
