"""Giving new items other IDs, in every reference and in the draft's own prose."""

from collections.abc import Mapping
from typing import Any

from scp.model import sections as s
from scp.model.change import Change
from scp.model.decision import Record
from scp.model.draft import Draft
from scp.model.ids import MENTION
from scp.model.proposal import InvariantRequest

# These hold paths, patterns and names, in which "A1" is no reference.
_LITERAL = frozenset(
    {"evidence", "verified", "files", "path", "check", "checks", "proposed_checks", "source", "body", "phase"}
    | {"current_text", "topics"}
)


def renumbered(draft: Draft, renamed: Mapping[str, str]) -> Draft:
    if not renamed:
        return draft
    return Draft(
        changes=[_change(change, renamed) for change in draft.changes],
        records=[Record.model_validate(rename(record.stored(), renamed)) for record in draft.records],
        requests=[InvariantRequest.model_validate(rename(ask.stored(), renamed)) for ask in draft.requests],
        notes=rename(draft.notes, renamed),
    )


def rename(value: Any, renamed: Mapping[str, str], unchanged: Any = None) -> Any:
    """The value with the IDs replaced. What equals `unchanged` was written earlier and meant something else."""
    if value == unchanged:
        return value
    if isinstance(value, str):
        return MENTION.sub(lambda match: renamed.get(match[0], match[0]), value)
    if isinstance(value, list):
        return [rename(item, renamed) for item in value]
    if not isinstance(value, dict):
        return value
    earlier = unchanged if isinstance(unchanged, dict) else {}
    # "Cloudflare R2" or "Q3" in the text of R2 or Q3 itself is not a reference to it.
    in_prose = {old: new for old, new in renamed.items() if not (old == value.get("id") and old[0] in "RQ")}
    return {
        key: field
        if key in _LITERAL
        else rename(field, renamed if key == "id" else in_prose, earlier.get(key))
        for key, field in value.items()
    }


def _change(change: Change, renamed: Mapping[str, str]) -> Change:
    if change.kind == "removed" or change.section == s.EXTENSIONS or change.section.startswith(s.INTERFACES):
        return change
    after = rename(change.after, renamed, change.before)
    return change.model_copy(
        update={"after": after, "key": s.key_of(after) if change.kind == "added" else change.key}
    )
