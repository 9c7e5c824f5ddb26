"""Finding a decision's permanent reference, and the decision that a reference names."""

from collections.abc import Collection, Iterator

from scp.codes import Code
from scp.engine.view import View
from scp.errors import UsageError
from scp.model.entry import Entry
from scp.model.references import REFERENCE, references_for, references_in
from scp.model.sections import DECISIONS
from scp.store.protocol import Store


def references_of_entry(entry: Entry) -> dict[str, str]:
    """The references of the decisions that an entry brings, by their IDs."""
    if entry.state is not None:
        return references_for(entry.id, [decision["id"] for decision in entry.state["decisions"]])
    if not entry.merged and len(entry.parents) < 2:
        changes = entry.stored_draft.get("changes", [])
        added = [one["key"] for one in changes if one["section"] == DECISIONS and one["kind"] == "added"]
        return references_for(entry.id, added)
    from scp.engine.branches.lineage import steps_of

    found: dict[str, str] = {}
    for step in steps_of(entry):
        found |= references_in(step.id, step.draft.changes)
    return found


def reference_of(store: Store, view: View, decision_id: str) -> str | None:
    for references in _newest_first(store, view, f'"{decision_id}"'):
        if decision_id in references:
            return references[decision_id]
    return None


def references_of(store: Store, view: View, decision_ids: Collection[str]) -> dict[str, str]:
    """The references of many decisions, in one walk."""
    found: dict[str, str] = {}
    for references in _newest_first(store, view, None) if decision_ids else ():
        found.update(
            {name: references[name] for name in references if name in decision_ids and name not in found}
        )
        if len(found) == len(decision_ids):
            break
    return found


def resolve(store: Store, view: View, reference: str) -> str:
    """The present ID of the decision that a reference names."""
    match = REFERENCE.fullmatch(reference)
    if match is None:
        raise UsageError(f"{reference[:40]} is not a permanent reference.", fix="One looks like D8@3f9a1c.")
    written_id = match[1].upper()
    ending = f"@{match[2].lower()}"
    if reference_of(store, view, written_id) == written_id + ending:
        return written_id
    names = [
        name
        for references in _newest_first(store, view, None)
        for name, other in references.items()
        if other.endswith(ending)
    ]
    if len(names) == 1:
        return names[0]
    if names:
        message = f"{reference} fits {' and '.join(names)}."
        raise UsageError(message, fix="Name one by its ID.", code=Code.UNKNOWN_ID)
    fix = "It may be on a branch that is not merged yet."
    for proposal in store.pending(view.head):
        if any(other.endswith(ending) for other in references_in(proposal.id, proposal.changes).values()):
            fix = f"It is in {proposal.id}, which waits. `scp review` shows it."
    raise UsageError(f"No decision here has the reference {reference}.", fix=fix, code=Code.UNKNOWN_ID)


def _newest_first(store: Store, view: View, mentioning: str | None) -> Iterator[dict[str, str]]:
    for step in reversed(view.deferred):
        yield references_in(step.id, step.draft.changes)
    for entry in store.walk(view.head.entry.hash, mentioning=mentioning):
        yield references_of_entry(entry)
