"""The commit pipeline. Every write, from any surface, goes through `submit`."""

from scp import events
from scp.config.load import Config
from scp.model.canonical import Doc
from scp.model.draft import Draft
from scp.model.entry import Pending
from scp.model.finding import Finding
from scp.model.result import Result
from scp.render.prompt import repair_prompt
from scp.sessions.entries import next_head, proposed_fields
from scp.sessions.gating import Verdict, gate
from scp.sessions.repeats import earlier_result
from scp.sessions.submission import Submission
from scp.sessions.view import blocked_by, hand_edit
from scp.sessions.workspace import Workspace
from scp.store.protocol import Head


def submit(workspace: Workspace, submission: Submission) -> Result:
    """Rebase, gate, append, render. Whatever needs git or a command was done before the lock."""
    store = workspace.store
    with store.locked():
        config, recorded = store.config(), store.load()
        result = earlier_result(store, recorded, submission) or _decide(
            workspace, config, recorded, submission
        )
    codes = [finding.code for finding in result.findings]
    events.emit(f"proposal.{result.status}", version=result.version, via=submission.route.via, codes=codes)
    findings = [*result.findings, *recorded.notices]
    return result.model_copy(update={"findings": findings, "dry_run": submission.route.dry_run})


def record_refusal(workspace: Workspace, fields: Doc) -> tuple[Head, list[Finding]]:
    """Append an entry that changes no item. The state file is rewritten, so a hand edit goes first."""
    store = workspace.store
    with store.locked():
        recorded = store.load()
        edited = _with_hand_edit(workspace, store.config(), recorded)
        head = next_head(edited or recorded, fields, Draft())
        return head, [warning for step in filter(None, [edited, head]) for warning in store.append(step)]


def rejection(findings: list[Finding], version: int) -> Result:
    return Result(
        status="rejected", version=version, findings=findings, repair_prompt=repair_prompt(findings, version)
    )


def _decide(workspace: Workspace, config: Config, recorded: Head, submission: Submission) -> Result:
    edited = None if submission.replaces_hand_edit else _with_hand_edit(workspace, config, recorded)
    head = edited or recorded
    verdict = gate(workspace.store, config, head, submission)
    if verdict.rejected:
        return rejection(verdict.findings, recorded.version)
    if not (verdict.draft.changes or verdict.draft.records):
        return Result(status="unchanged", version=recorded.version, findings=verdict.findings)
    if verdict.waits and submission.route.approval is None:
        return _hold(workspace, recorded, submission, verdict)
    committed = _next(workspace, head, submission, verdict)
    findings = [finding for finding in verdict.findings if finding.code != "approval_required"]
    if edited:
        message = f"The hand edit of the state is recorded first, as v{edited.version}."
        findings.append(Finding(code="hand_edit", severity="warning", message=message))
    for step in () if submission.route.dry_run else filter(None, [edited, committed]):
        findings += workspace.store.append(step)
    return Result(
        status="applied",
        version=recorded.version if submission.route.dry_run else committed.version,
        findings=findings,
        changes=verdict.draft.changes,
        renamed=verdict.renamed,
    )


def _with_hand_edit(workspace: Workspace, config: Config, head: Head) -> Head | None:
    """The head after a hand edit that the gate passes. One that it does not pass stops all writes."""
    if head.edit is None:
        return None
    edit = hand_edit(workspace, config, head)
    verdict = gate(workspace.store, config, head, edit)
    if verdict.rejected or verdict.waits:
        raise blocked_by(verdict)
    return _next(workspace, head, edit, verdict) if verdict.draft.changes else None


def _next(workspace: Workspace, head: Head, submission: Submission, verdict: Verdict) -> Head:
    fields = proposed_fields(workspace, submission, verdict.draft)
    if verdict.renamed:
        fields["renamed"] = verdict.renamed
    if (approval := submission.route.approval) and (verdict.waits or submission.author):
        fields["approval"] = approval.stored()
    return next_head(head, fields, verdict.draft)


def _hold(workspace: Workspace, head: Head, submission: Submission, verdict: Verdict) -> Result:
    """Keep the proposal for a person. Sending it again gives the one that already waits."""
    store, mark = workspace.store, submission.fingerprint
    waiting = next(
        (proposal.id for proposal in store.pending(head) if mark and proposal.fingerprint == mark), None
    )
    if waiting is None and not submission.route.dry_run:
        fields = proposed_fields(workspace, submission, verdict.draft)
        store.save_pending(Pending(**fields, base=head.entry.hash, base_version=head.version))
        waiting = submission.id
    return Result(
        status="pending",
        version=head.version,
        findings=verdict.findings,
        changes=verdict.draft.changes,
        renamed=verdict.renamed,
        pending_id=waiting,
    )
