"""Applying the deferred proposals that have reached the trunk, each as a version of its own."""

from dataclasses import replace

from scp.gate.diff import diff
from scp.gate.settle import Side
from scp.model.entry import Pending
from scp.model.finding import Finding
from scp.model.result import Outcome, Result
from scp.sessions.commit import record_refusal, submit
from scp.sessions.deferring import overlaid
from scp.sessions.gating import Verdict
from scp.sessions.lineage import about
from scp.sessions.merge.settling import explained
from scp.sessions.submission import Route, Submission
from scp.sessions.workspace import Workspace
from scp.store.files import FileStore
from scp.store.protocol import Head


def apply_arrivals(
    workspace: Workspace, store: FileStore, head: Head, route: Route, keep: Side | None
) -> Result:
    """One that does not pass is held, with those that follow it. It stops no other branch's work."""
    waiting = store.deferred(head)
    if route.dry_run:
        return _foreseen(store, head, waiting, route, keep)
    held: dict[str, Outcome] = {}
    findings, renamed = [], {}
    for proposal in waiting:
        if ahead := [name for name in proposal.follows if name in held]:
            held[proposal.id] = held[ahead[0]]
            message = f"{proposal.id} waits for {ahead[0]}, which it follows."
            findings.append(Finding(code="deferred_held", severity="warning", message=message))
            continue
        result = _apply(workspace, proposal, route, keep)
        findings += _explained(proposal, result.findings, result.status == "pending")
        if result.status in ("rejected", "pending"):
            held[proposal.id] = result.status
        else:
            renamed |= result.renamed
            store.delete_pending(proposal.id)
    after = store.load()
    return _summary(len(waiting), held, findings, after.version).model_copy(
        update={"changes": diff(head.state, after.state), "renamed": renamed}
    )


def _apply(workspace: Workspace, proposal: Pending, route: Route, keep: Side | None) -> Result:
    if proposal.refusal:
        own = {"format", "id", "time", "author", "agent", "via", "session", "usage", "refusal"}
        fields = {name: value for name, value in proposal.stored().items() if name in own}
        head, warnings = record_refusal(workspace, fields, has_arrived=True)
        return Result(status="applied", version=head.version, findings=warnings)
    submission = replace(Submission.of(proposal, proposal.approval), has_arrived=True)
    result = submit(workspace, submission)
    if result.status == "rejected" and keep:
        # An approval covers what the person saw, and not the overruling of the trunk.
        approval = proposal.approval if keep == "trunk" else None
        submission = replace(submission, keep=keep, route=replace(submission.route, approval=approval))
        result = submit(workspace, submission)
    if result.status == "pending" and route.approval:
        result = submit(
            workspace, replace(submission, route=replace(submission.route, approval=route.approval))
        )
    return result


def _foreseen(
    store: FileStore, head: Head, waiting: list[Pending], route: Route, keep: Side | None
) -> Result:
    waiting = [
        proposal.model_copy(update={"approval": proposal.approval or route.approval}) for proposal in waiting
    ]
    branch, verdicts = overlaid(store, store.config(), head, waiting, keep)
    landing = {step.id for step in branch.steps}
    held: dict[str, Outcome] = {}
    findings = []
    for proposal in waiting:
        if verdict := verdicts.get(proposal.id):
            findings += _explained(proposal, verdict.findings, not proposal.approval)
            held |= (
                {} if proposal.id in landing else {proposal.id: "rejected" if verdict.rejected else "pending"}
            )
    changes = diff(head.state, branch.head.state)
    return _summary(len(waiting), held, findings, head.version).model_copy(update={"changes": changes})


def _explained(proposal: Pending, findings: list[Finding], lacks_approval: bool) -> list[Finding]:
    found = explained(about(proposal), Verdict(proposal.draft, {}, findings), lacks_approval)
    fix = f"Drop it with `scp reject {proposal.id}`, and propose it again in a form that passes."
    found = [
        f.model_copy(update={"fix": fix}) if f.severity == "error" and f.code != "conflict" else f
        for f in found
    ]
    return [
        *found,
        *(
            f
            for f in findings
            if f.code in ("write_unfinished", "not_generated", "rendering_edited", "hand_edit")
        ),
    ]


def _summary(total: int, held: dict[str, Outcome], findings: list[Finding], version: int) -> Result:
    if len(held) < total:
        return Result(status="applied", version=version, findings=as_warnings(findings))
    status: Outcome = "rejected" if "rejected" in held.values() else "pending" if held else "unchanged"
    return Result(status=status, version=version, findings=findings)


def as_warnings(findings: list[Finding]) -> list[Finding]:
    """When something has landed, what is still held does not fail the command."""
    return [f.model_copy(update={"severity": "warning"}) if f.severity == "error" else f for f in findings]
