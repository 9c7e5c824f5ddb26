"""Applying the proposals that have reached the trunk, each as a version of its own."""

from dataclasses import replace

from scp.codes import Code
from scp.engine.branches.choices import Choices
from scp.engine.branches.conflicts import explain_findings
from scp.engine.branches.deferred import stack_proposals
from scp.engine.branches.lineage import describe_proposal
from scp.engine.branches.queue import line_up
from scp.engine.branches.settled import NOTHING_LEFT, find_settlement
from scp.engine.commit import commit, commit_refusal
from scp.engine.entries import refusal_fields
from scp.engine.submission import Submission
from scp.engine.workspace import Workspace
from scp.gate.diff import diff
from scp.gate.settle import Side
from scp.model.change import Change
from scp.model.finding import Finding
from scp.model.proposed import Approval, Pending, Refusal
from scp.model.result import Result
from scp.model.shown import Outcome
from scp.repo.commands import Commands
from scp.repo.reviews import Reviews
from scp.store.files import FileStore
from scp.store.protocol import Head

_ABOUT_THE_FILES = (Code.WRITE_UNFINISHED, Code.NOT_GENERATED, Code.RENDERING_EDITED, Code.HAND_EDIT)


def find_arrivals(store: FileStore, head: Head) -> tuple[list[Pending], list[Finding]]:
    """The deferred proposals and those that a review has approved, with a warning if GitHub did not answer."""
    files = store.pending_files()
    unsettled = {name: one for name, one in files.items() if not find_settlement(store, head, one.id)}
    if not unsettled:
        return [], []
    reviews = Reviews(store.root)
    reviewers = store.config().policy.reviewers_in(head.state["format"])
    return line_up(store.root, "HEAD", unsettled, reviews, reviewers), reviews.failures


def apply_arrivals(
    workspace: Workspace,
    store: FileStore,
    head: Head,
    waiting: list[Pending],
    choices: Choices,
    commands: Commands,
) -> Result:
    """One that does not pass is held, with those that follow it. It stops no other branch's work."""
    if choices.dry_run:
        return _foresee(store, head, waiting, choices)
    held: dict[str, Outcome] = {}
    findings: list[Finding] = []
    renamed: dict[str, str] = {}
    for proposal in waiting:
        ahead = [name for name in proposal.follows if name in held]
        if ahead:
            held[proposal.id] = held[ahead[0]]
            message = f"{proposal.id} waits for {ahead[0]}, which it follows."
            findings.append(Finding(code=Code.DEFERRED_HELD, severity="warning", message=message))
            continue
        result = _apply(workspace, head.entry.project, proposal, choices, commands)
        findings += _explain(proposal, result.findings, result.status == "pending")
        if result.status in ("rejected", "pending"):
            held[proposal.id] = result.status
        else:
            renamed |= result.renamed
            store.delete_pending(proposal.id)
    after = store.load()
    result = _sum_up(len(waiting), held, findings, after.version, diff(head.state, after.state))
    return result.model_copy(update={"renamed": renamed})


def _apply(
    workspace: Workspace, project: str, proposal: Pending, choices: Choices, commands: Commands
) -> Result:
    def land(approval: Approval | None, keep: Side | None) -> Result:
        submission = replace(Submission.of(proposal, approval), has_arrived=True, keep=keep)
        return commit(workspace, submission, commands)

    def refuse(refusal: Refusal) -> tuple[Head, list[Finding]]:
        fields = refusal_fields(proposal, refusal, proposal.time)
        return commit_refusal(workspace, fields, commands, has_arrived=True)

    if proposal.refusal:
        head, warnings = refuse(proposal.refusal)
        return Result(status="applied", version=head.version, findings=warnings)

    keep = None
    result = land(proposal.approval, keep)
    if result.status == "rejected" and choices.keep:
        keep = choices.keep
        # An approval covers what the person saw, and not the overruling of the trunk.
        result = land(proposal.approval if keep == "trunk" else None, keep)
    if result.status == "pending" and choices.approval:
        result = land(choices.approve(project, proposal.id, result.changes), keep)
    if result.status == "unchanged":
        # Unless the journal settles it, a stacked branch could bring it back after the trunk has moved on.
        _, warnings = refuse(
            Refusal(by=workspace.author, reason=NOTHING_LEFT, refused=proposal.draft.stored())
        )
        result = result.with_findings(warnings)
    return result


def _foresee(store: FileStore, head: Head, waiting: list[Pending], choices: Choices) -> Result:
    """The dry run."""
    waiting = [one.model_copy(update={"approval": one.approval or choices.approval}) for one in waiting]
    branch = stack_proposals(store, store.config(), head, waiting, choices.keep)
    landing = {step.id for step in branch.steps}
    held: dict[str, Outcome] = {}
    findings = []
    for proposal in waiting:
        verdict = branch.verdicts.get(proposal.id)
        if verdict is None:
            continue
        findings += _explain(proposal, verdict.findings, not proposal.approval)
        if proposal.id not in landing:
            held[proposal.id] = "rejected" if verdict.rejected else "pending"
    return _sum_up(len(waiting), held, findings, head.version, diff(head.state, branch.head.state))


def _explain(proposal: Pending, findings: list[Finding], lacks_approval: bool) -> list[Finding]:
    fix = f"Drop it with `scp reject {proposal.id}`, and propose it again in a form that passes."
    explained = []
    for finding in explain_findings(describe_proposal(proposal), findings, lacks_approval):
        if finding.severity == "error" and finding.code != Code.CONFLICT:
            finding = finding.model_copy(update={"fix": fix})
        explained.append(finding)
    return explained + [finding for finding in findings if finding.code in _ABOUT_THE_FILES]


def _sum_up(
    total: int, held: dict[str, Outcome], findings: list[Finding], version: int, changes: list[Change]
) -> Result:
    status: Outcome
    if len(held) < total:
        status = "applied"
        # When something has landed, what is still held does not fail the command.
        findings = [finding.as_warning() for finding in findings]
    elif "rejected" in held.values():
        status = "rejected"
    elif held:
        status = "pending"
    else:
        status = "unchanged"
    return Result(status=status, version=version, findings=findings, changes=changes)
