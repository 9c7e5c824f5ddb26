"""A journal entry as `log` and `why` give it."""

from collections.abc import Iterator
from typing import cast

from scp.model import sections as s
from scp.model.amendment import find_differences
from scp.model.decision import Record
from scp.model.entry import Entry
from scp.model.shown import ShownApproval, ShownEntry, ShownRefusal, ShownStep
from scp.render.changelog import approval_note, confirmation_line, summary_lines
from scp.render.describe import describe
from scp.text.excerpts import contrast


def show_entry(entry: Entry, only: str | None = None) -> ShownEntry:
    """With `only`, its changes are those of that ID."""
    approval = entry.approval and entry.approval.model_dump(mode="json")
    refusal = entry.refusal and entry.refusal.model_dump(mode="json")
    return {
        "id": entry.id,
        "time": entry.time,
        "author": entry.author,
        "via": entry.via,
        "agent": entry.agent,
        "notes": list(entry.notes),
        "usage": entry.usage and entry.usage.copy(),
        "approval": cast(ShownApproval | None, approval),
        "hash": entry.hash,
        "version": entry.version,
        "renamed": dict(entry.renamed),
        "refusal": cast(ShownRefusal | None, refusal),
        "changes": [change.shown() for change in entry.changes if only in (None, change.id)],
    }


def show_steps(entries: list[Entry], name: str) -> list[ShownStep]:
    """The history of one item. The entries come oldest first."""
    steps: list[ShownStep] = []
    earlier = None
    for entry in entries:
        steps.append({**show_entry(entry, name), "story": _tell_story(entry, name, earlier)})
        earlier = _record_in(entry, name) or earlier
    return steps


def _record_in(entry: Entry, name: str) -> Record | None:
    return next((record for record in entry.records if record.id == name), None)


def _tell_amendment(entry: Entry, name: str, earlier: Record | None) -> Iterator[str]:
    record = _record_in(entry, name)
    for change in entry.changes:
        if record and change.amends and change.key == name:
            yield f"Reason: {record.amended_because}"
            for what, *texts in find_differences(earlier or Record.from_brief(change.before), record):
                before, after = contrast(*texts)
                yield f'{what.capitalize()}: "{before}" became "{after}"'


def _tell_story(entry: Entry, name: str, earlier: Record | None) -> list[str]:
    """What the entry did to one item, and why."""
    if entry.state is not None:
        found = s.find(entry.state, name)
        return [f"In the first state: {s.text_of(found[1])}"] if found else []
    if entry.refusal:
        return summary_lines(entry)
    requests = [request for request in entry.requests if request.invariant_id == name]
    required = {request.required_decision_id for request in requests}
    return [
        *(describe(change) for change in entry.changes if change.id == name),
        *(confirmation_line(one) for one in entry.draft.only_confirmed if one.id == name),
        *_tell_amendment(entry, name, earlier),
        *(f"Reason: {request.reason}" for request in requests),
        *(
            f"{record.id}: {record.title or record.decision} — because {record.reasoning or 'of its source'}"
            for record in entry.records
            if record.id in required or name in record.supersedes
        ),
        *filter(None, [approval_note(entry)]),
    ]
