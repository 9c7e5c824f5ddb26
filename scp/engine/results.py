"""What a write tells its caller."""

from scp.codes import Code
from scp.config.policy import Policy
from scp.engine.submission import Submission
from scp.engine.verdict import Verdict
from scp.model.finding import Finding
from scp.model.proposed import Approval
from scp.model.references import references_in
from scp.model.result import Result
from scp.model.shown import Outcome


def rejection(findings: list[Finding], version: int) -> Result:
    from scp.render.prompt import repair_prompt

    prompt = repair_prompt(findings, version)
    return Result(status="rejected", version=version, findings=findings, repair_prompt=prompt)


def acceptance(
    status: Outcome, version: int, verdict: Verdict, findings: list[Finding], proposal_id: str | None = None
) -> Result:
    """The result for a draft that the gate has passed, whether it is applied or waits. A dry run has no ID."""
    return Result(
        status=status,
        version=version,
        findings=findings,
        changes=verdict.draft.changes,
        renamed=verdict.renamed,
        references=references_in(proposal_id, verdict.draft.changes) if proposal_id else {},
        pending_id=None if status == "applied" else proposal_id,
    )


def accepted_findings(
    policy: Policy, submission: Submission, verdict: Verdict, hand_edit: str | None
) -> list[Finding]:
    """What is left to say once nothing waits. `hand_edit` says what became of one, if there was one."""
    findings = [finding for finding in verdict.findings if finding.code != Code.APPROVAL_REQUIRED]
    if hand_edit:
        verb = "would be" if submission.route.dry_run else "is"
        message = f"The hand edit of the state {verb} {hand_edit}."
        findings.append(Finding(code=Code.HAND_EDIT, severity="warning", message=message))
    is_approved_at_once = verdict.waits and not submission.author
    # A signature covers changes to items, and an upgrade has none.
    if is_approved_at_once and not verdict.upgrade:
        findings += warn_if_unsigned(policy, submission.id, submission.route.approval)
    return findings


def warn_if_unsigned(policy: Policy, proposal_id: str, approval: Approval | None) -> list[Finding]:
    if not policy.signers or (approval and approval.signature):
        return []
    warning = Finding(
        code=Code.SIGNATURE_REQUIRED,
        severity="warning",
        message="The policy names signers, so `scp check --base` fails until this approval is signed.",
        fix=f"A signer runs `scp approve {proposal_id} --sign KEY`.",
    )
    return [warning]
