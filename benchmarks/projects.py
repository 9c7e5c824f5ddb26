"""Generated projects for benchmarks."""

import random
from pathlib import Path

from scp import Project
from scp.model.proposal import Proposal
from scp.gate.resolve import resolve
from scp.sessions.entries import next_head, proposed_fields
from scp.sessions.submission import Route, Submission
from scp.sessions.workspace import Workspace
from scp.store.documents import render_all
from scp.store.files import FileStore
from scp.store.state_file import STATE_FILE, state_bytes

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


def build(root: Path, size: int) -> None:
    """A project of `size` versions, each made by `proposal`.

    The entries are the engine's own, but the documents and the state file are written once, at the end.
    """
    Project.init(root, {"objective": OBJECTIVE, "invariants": INVARIANTS})
    workspace = Workspace(store := FileStore(root))
    head = store.load()
    with store.journal.path.open("a", encoding="utf-8") as journal:
        for number in range(size):
            raw = proposal(number)
            draft, _ = resolve(head.state, {}, Proposal.model_validate(raw), workspace.today())
            submission = Submission(draft, Route("close"), proposal=raw)
            head = next_head(head, proposed_fields(workspace, submission, draft), draft)
            journal.write(head.entry.line + "\n")
    (root / STATE_FILE).write_bytes(state_bytes(head.state))
    render_all(store, head, store.root)
