"""A hand edit of the state file is a proposal like any other."""

from scp.config.load import Config
from scp.errors import DamagedError
from scp.gate.intake import storable
from scp.gate.resolve import resolve
from scp.gate.review import Facts
from scp.model.draft import Draft
from scp.model.limits import ADOPTION_BYTES
from scp.model.proposal import Proposal
from scp.repo.evidence import with_evidence_checked
from scp.sessions.gating import Verdict
from scp.sessions.submission import Route, Submission
from scp.sessions.workspace import Workspace
from scp.store.protocol import Head
from scp.store.state_file import STATE_FILE


def hand_edit(workspace: Workspace, config: Config, head: Head) -> Submission:
    """The edit of the state file, as a proposal like any other."""
    draft, findings = Draft(), storable(head.edit and head.edit.document, STATE_FILE, ADOPTION_BYTES)
    if head.edit and not findings:
        base, document = head.edit.base, head.edit.document
        draft, findings = resolve(base, head.entry.retired, Proposal(), workspace.today(), document=document)
        draft, false_evidence = with_evidence_checked(draft, workspace.store.root, config.settings)
        findings += false_evidence
    base_hash = head.edit.base["head"] if head.edit else head.entry.hash
    return Submission(
        draft, Route("hand-edit"), base_hash, facts=Facts(findings=findings), replaces_hand_edit=True
    )


def blocked_by(verdict: Verdict) -> DamagedError:
    reasons = [f for f in verdict.findings if f.severity == "error" or f.code == "approval_required"]
    listed = "; ".join(f"{finding.code} {finding.path or ''}".strip() for finding in reasons[:3])
    return DamagedError(
        f"{STATE_FILE} was edited by hand, and the gate does not pass the edit ({listed}).",
        fix="Run `scp reconcile` to see why, or `scp reconcile --discard` to drop the edit.",
        code="hand_edit",
        file=STATE_FILE,
    )
