"""Generated projects for benchmarks."""

import random
from pathlib import Path

from scp import Project
from scp.file_names import STATE_FILE
from scp.gate.resolve import as_superseded
from scp.model import sections as s
from scp.model.canonical import JsonObject
from scp.model.change import Change
from scp.model.decision import Record
from scp.model.draft import Draft
from scp.model.entry import Entry
from scp.model.proposal import InvariantRequest
from scp.model.replay import apply
from scp.model.state_hasher import StateHasher
from scp.store.documents import render_all
from scp.store.files import FileStore
from scp.store.history import stamp
from scp.store.protocol import Head
from scp.store.state_file import state_bytes

OBJECTIVE = "Run the booking service of a small ferry line"
INVARIANTS = [
    "Prices are stored in whole cents",
    "A seat hold expires after 10 minutes",
    "Bookings are kept in PostgreSQL",
    "Every endpoint is under /v1",
    "Passenger lists stay on our own servers",
]
_VERBS = ["Cache", "Batch", "Queue", "Validate", "Log", "Retry", "Index", "Encrypt", "Archive", "Throttle"]
_THINGS = [
    "timetables",
    "refunds",
    "seat maps",
    "invoices",
    "manifests",
    "fares",
    "tickets",
    "webhooks",
    "alerts",
]
_CAUSES = ["peak traffic", "an audit", "slow reports", "a partner's API", "storage costs", "a failed deploy"]


def decision(number: int) -> dict:
    pick = random.Random(number).choice
    verb, thing, cause = pick(_VERBS), pick(_THINGS), pick(_CAUSES)
    return {
        "context": f"The handling of {thing} came up because of {cause}.",
        "decision": f"{verb} {thing} for route {number}",
        "alternatives": [f"{pick(_VERBS)} them instead", "Leave it"],
        "reasoning": f"It answers {cause} at the least cost",
        "consequences": f"One more step for {thing}.",
        "reversal_conditions": f"We no longer have {cause}.",
    }


def proposal(number: int) -> dict:
    """One decision and one finished action."""
    done = {"text": f"Roll out change {number}", "evidence": [f"pr:https://example.com/pull/{number}"]}
    return {
        "pmp_updates": [{"op": "add", "path": "/status/done/-", "value": done}],
        "new_decisions": [decision(number)],
    }


def draft(state: JsonObject, number: int) -> Draft:
    """A decision and a finished action. Now and then it supersedes a decision or changes an invariant."""
    name, replaces = f"D{number}", [f"D{number - 1}"] if number % 25 == 0 else []
    record = Record(id=name, date=state["updated"], supersedes=replaces, **decision(number))
    done = {"id": f"A{number}", "text": f"Roll out change {number}", "evidence": ["Seen in production"]}
    changes = [
        Change(kind="added", section=s.DECISIONS, key=name, after=record.brief(), at=-1),
        Change(kind="added", section=s.DONE, key=done["id"], after=done, at=-1),
    ]
    if replaces:
        old = state["decisions"][-1]
        sides = {"before": old, "after": as_superseded(old, name), "was_at": -1}
        changes.append(Change(kind="edited", section=s.DECISIONS, key=old["id"], **sides))
    requests = []
    if number % 400 == 1:
        old = state["invariants"][1]
        texts = {
            "current_text": old["text"],
            "proposed_text": f"A seat hold expires after {number + 600} seconds",
        }
        requests = [InvariantRequest(invariant_id="I2", reason="Load", required_decision_id=name, **texts)]
        changes.append(
            Change(kind="edited", section=s.INVARIANTS, key="I2", before=old, after=requests[0].outcome(old))
        )
    return Draft(changes=changes, records=[record], requests=requests)


def build(root: Path, versions: int) -> None:
    """The entries are written straight to the journal: 10,000 real closes would take many minutes."""
    Project.init(root, {"objective": OBJECTIVE, "invariants": INVARIANTS})
    head = (store := FileStore(root)).load()
    hasher = StateHasher()
    with store.journal.path.open("a", encoding="utf-8") as journal:
        for number in range(1, versions + 1):
            own = draft(head.state, number)
            state = {**apply(head.state, own.changes), "version": head.version + 1}
            fields = {
                "parents": [head.entry.hash],
                "version": state["version"],
                "project": head.entry.project,
            }
            fields |= {
                "state_hash": hasher.hash(state),
                "format": state["format"],
                "id": f"p-{number:012x}",
            }
            entry = Entry.seal(
                {
                    **fields,
                    "time": head.entry.time,
                    "author": "bench",
                    "via": "close",
                    "proposal": proposal(number),
                    **own.stored(),
                }
            )
            journal.write(entry.line + "\n")
            head = Head(entry, stamp(state, entry))
    (root / STATE_FILE).write_bytes(state_bytes(head.state))
    render_all(store, head, store.root)
