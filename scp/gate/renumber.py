"""Giving new items other IDs, in every reference and in the draft's own prose."""

from collections.abc import Callable, Mapping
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


def translated(draft: Draft, names: Mapping[str, str], is_as_it_was: Callable[[Change], bool]) -> Draft:
    """The draft for a branch on which items that it builds on have other IDs.

    `is_as_it_was` tells an item that is older than these items, and so cannot have mentioned them.
    """
    if not names:
        return draft
    changes, quotes = [], {}
    for change in draft.changes:
        if _is_literal(change):
            changes.append(change)
            continue
        is_older = change.key not in names and is_as_it_was(change)
        before = change.before if is_older else rename(change.before, names)
        after = rename(change.after, names, change.before if is_older else None)
        key = s.key_of(after if before is None else before) if s.is_list(change.section) else change.key
        changes.append(change.model_copy(update={"key": key, "before": before, "after": after}))
        if change.section == s.INVARIANTS and before:
            quotes[change.before["text"]] = before["text"]
    prose = renumbered(draft.model_copy(update={"changes": []}), names)
    requests = [
        ask.model_copy(update={"current_text": quotes.get(ask.current_text, ask.current_text)})
        for ask in prose.requests
    ]
    return prose.model_copy(update={"changes": changes, "requests": requests})


def rename(value: Any, renamed: Mapping[str, str], unchanged: Any = None) -> Any:
    """The value with the IDs replaced. What equals `unchanged` was written earlier and meant something else."""
    if value == unchanged:
        return value
    if isinstance(value, str):
        return MENTION.sub(lambda match: renamed.get(match[0], match[0]), value)
    if isinstance(value, list):
        older = unchanged if isinstance(unchanged, list) else []
        return [item if item in older else rename(item, renamed) for item in value]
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


def _is_literal(change: Change) -> bool:
    return change.section == s.EXTENSIONS or change.section.startswith(s.INTERFACES)


def _change(change: Change, renamed: Mapping[str, str]) -> Change:
    if change.kind == "removed" or _is_literal(change):
        return change
    after = rename(change.after, renamed, change.before)
    return change.model_copy(
        update={"after": after, "key": s.key_of(after) if change.kind == "added" else change.key}
    )
