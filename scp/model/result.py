"""What came of a proposal."""

from typing import Any, Literal

from scp.model.base import Frozen
from scp.model.canonical import Doc
from scp.model.change import Change
from scp.model.finding import Finding

Outcome = Literal["applied", "unchanged", "pending", "deferred", "rejected"]


class Consistency(Frozen):
    """How the reply's CONSISTENCY CHECK block compares with the state."""

    present: bool
    missing_invariants: list[str] = []
    unknown_decisions: list[str] = []


class Result(Frozen):
    """`version` is the project's version afterwards. A rejected result has no `changes`."""

    status: Outcome
    version: int
    findings: list[Finding] = []
    work_output: str = ""
    changes: list[Change] = []
    renamed: dict[str, str] = {}
    pending_id: str | None = None
    repair_prompt: str | None = None
    consistency: Consistency | None = None
    reply_file: str | None = None
    dry_run: bool = False
    attempts: int | None = None
    usage: dict[str, Any] | None = None

    def stored(self) -> Doc:
        """The JSON that `--json` prints: every key is present."""
        return {
            **self.model_dump(mode="json", exclude={"findings", "changes"}),
            "findings": [finding.stored() for finding in self.findings],
            "changes": [{**change.stored(), "path": change.path} for change in self.changes],
        }
