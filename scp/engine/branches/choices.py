"""What the person who runs a merge has said."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scp.gate.settle import Side
from scp.model.change import Change
from scp.model.proposed import Approval


@dataclass(frozen=True)
class Choices:
    keep: Side | None = None
    """The side that wins a conflict."""
    revision: str | None = None
    """A commit whose entries the journal has lost."""
    approval: Approval | None = None
    """For protected changes that no earlier approval covers."""
    key: Path | None = None
    """The SSH key that signs that approval."""
    dry_run: bool = False
    agent: str | None = None

    def approve(self, project: str, proposal_id: str, changes: Sequence[Change]) -> Approval | None:
        """The approval for one proposal, signed if there is a key."""
        if self.approval is None or self.key is None or self.dry_run:
            return self.approval
        from scp.repo.signatures import sign, statement

        signature = sign(statement(project, proposal_id, changes), self.key)
        return self.approval.model_copy(update={"signature": signature})
