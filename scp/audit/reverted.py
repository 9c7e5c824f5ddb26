"""Reverting a pull request takes its code back, and leaves its decisions in force."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scp.audit.subject import Subject
from scp.codes import Code
from scp.engine.branches.settled import find_settlement
from scp.errors import DamagedError
from scp.model import sections as s
from scp.model.finding import Finding
from scp.model.references import references_in
from scp.repo.reverts import find_reverts, proposals_in
from scp.text.display import clip


def reverted_decisions(subject: Subject, root: Path, revisions: str) -> Iterator[Finding]:
    """A warning for each decision in force that came with a commit which one of the revisions reverts."""
    reverts = {
        name: revert
        for revert in find_reverts(root, revisions)
        for name in proposals_in(root, revert.reverted)
    }
    if not reverts or subject.head is None:
        return
    in_force = {one["id"]: one for one in subject.head.state["decisions"] if one["status"] == "accepted"}
    for proposal_id, revert in reverts.items():
        step = None
        with suppress(DamagedError):
            step = find_settlement(subject.ledger, subject.head, proposal_id)
        references = references_in(step.id, step.draft.changes) if step else {}
        for name, reference in references.items():
            if name in in_force:
                yield Finding(
                    code=Code.REVERTED_DECISION,
                    severity="warning",
                    path=f"{s.DECISIONS}/{name}",
                    message=f"{reference} ({clip(in_force[name]['summary'], 200)}) is still in force. "
                    f"It came with {revert.reverted[:10]}, which {revert.commit[:10]} reverts.",
                    fix=f"If it no longer holds, run `scp decide TEXT --supersedes {name}`.",
                )
