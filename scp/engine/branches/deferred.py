"""With `branches = "defer"`, a branch leaves the journal alone: each proposal is a file that waits for the trunk."""

from dataclasses import dataclass, field, replace

from scp.codes import Code
from scp.config.load import Config
from scp.engine import results
from scp.engine.branches.lineage import Step, describe_proposal, new_ids, origins, provisional_head
from scp.engine.branches.origins import trace_origins
from scp.engine.entries import accepted_fields
from scp.engine.hand_edits import read_hand_edit, stop_unless_passed
from scp.engine.pending import hold, make_pending
from scp.engine.repeats import is_repeat
from scp.engine.submission import Submission
from scp.engine.verdict import Verdict, gate
from scp.engine.workspace import Workspace
from scp.gate.settle import Side
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.proposed import Origin, Pending
from scp.model.result import Result
from scp.model.stored import EntryFields
from scp.repo.branches import file_at
from scp.repo.commands import Commands
from scp.repo.ignored import warn_if_ignored
from scp.store.files import FileStore
from scp.store.history import WholePast
from scp.store.pending_file import pending_name
from scp.store.protocol import Head, Store
from scp.text.display import count


@dataclass
class Branch:
    """The recorded version with a branch's deferred proposals on top, in memory."""

    head: Head
    steps: list[Step] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """On each deferred proposal that was read, by its ID. One that does not pass is not among the steps."""
    heads: dict[str, Head] = field(default_factory=dict)
    """What each of those was gated on."""
    unsaved: list[Pending] = field(default_factory=list)

    @property
    def borrowed(self) -> dict[str, Origin]:
        return origins(self.steps)

    def gate(self, store: WholePast, config: Config, submission: Submission) -> Verdict:
        if self.steps:
            # The head still has the recorded version's hash, so a draft for that version would seem to fit.
            submission = replace(submission, base=None)
        return gate(store, config, self.head, submission)

    def add(self, fields: EntryFields, draft: Draft) -> None:
        """Put one more accepted proposal on top. `save` writes it."""
        fields = fields.copy()
        # Its IDs are settled only when it reaches the trunk.
        fields.pop("renamed", None)
        proposal = make_pending(fields, self.head, self.steps, deferred=True)
        self.unsaved.append(proposal)
        self.push(Step(describe_proposal(proposal), draft, {name: name for name in new_ids(draft)}))

    def push(self, step: Step) -> None:
        self.steps.append(step)
        self.head = provisional_head(self.head, step)

    def save(self, store: Store, recorded: Head) -> None:
        assert isinstance(store, FileStore)
        for proposal in self.unsaved:
            # Other branches may have a file that is committed. Older releases read no second file.
            name = pending_name(proposal.id)
            may_be_shared = (
                store.root.joinpath(name).exists() and file_at(store.root, "HEAD", name) is not None
            )
            store.save_pending(proposal, beside=may_be_shared and recorded.state["format"] > 1)
        if recorded.edit:
            # The edit is now a deferred proposal, so the state file is the trunk's again.
            store.restore_state_file()


def defer(
    workspace: Workspace, config: Config, recorded: Head, submission: Submission, commands: Commands
) -> Result:
    """The commit of a deferring branch, under the lock: the same gate, and a file in place of an entry."""
    store = workspace.store
    branch = read_branch(store, config, recorded)
    repeat = _find_repeat(branch, submission)
    if repeat:
        return repeat
    if not submission.replaces_hand_edit:
        _add_hand_edit(workspace, config, recorded, branch, commands)

    verdict = branch.gate(store, config, trace_origins(store, recorded, submission))
    if verdict.rejected:
        return results.rejection(verdict.findings, recorded.version)
    if verdict.changes_nothing:
        return Result(status="unchanged", version=recorded.version, findings=verdict.findings)
    if verdict.waits and submission.route.approval is None:
        return hold(workspace, recorded, submission, verdict, after=branch.steps)

    hand_edit = "deferred first" if branch.unsaved else None
    findings = results.accepted_findings(config.policy, submission, verdict, hand_edit)
    if submission.route.dry_run:
        return results.acceptance("deferred", recorded.version, verdict, findings)
    branch.add(accepted_fields(workspace, submission, verdict), verdict.draft)
    branch.save(store, recorded)
    if store.root:
        findings += warn_if_ignored(store.root, [pending_name(submission.id)])
    return results.acceptance("deferred", recorded.version, verdict, findings, submission.id)


def defer_refusal(
    workspace: Workspace, config: Config, recorded: Head, fields: EntryFields, commands: Commands
) -> None:
    branch = read_branch(workspace.store, config, recorded)
    _add_hand_edit(workspace, config, recorded, branch, commands)
    branch.add(fields, Draft())
    branch.save(workspace.store, recorded)


def read_branch(store: Store, config: Config, head: Head) -> Branch:
    """The head with every deferred proposal that passes on top."""
    return stack_proposals(store, config, head, _deferred(store, head))


def stack_proposals(
    store: WholePast, config: Config, head: Head, proposals: list[Pending], keep: Side | None = None
) -> Branch:
    """Gate each proposal on top of those before it. One that does not pass is held, with all that follow it."""
    branch = Branch(head)
    held: list[str] = []
    for proposal in proposals:
        if proposal.refusal:
            continue
        submission = trace_origins(store, head, Submission.of(proposal))
        verdict = branch.gate(store, config, replace(submission, keep=keep))
        branch.verdicts[proposal.id] = verdict
        branch.heads[proposal.id] = branch.head
        lacks_approval = verdict.waits and not proposal.approval
        if verdict.rejected or lacks_approval or set(held) & set(proposal.follows):
            held.append(proposal.id)
            continue
        ids = {name: verdict.renamed.get(name, name) for name in new_ids(proposal.draft)}
        branch.push(Step(describe_proposal(proposal), verdict.draft, ids))
    if held:
        branch.findings.append(_left_out(held))
    return branch


def warn_of_arrivals(store: Store, config: Config, head: Head) -> list[Finding]:
    """For the trunk: deferred proposals that git has merged, and `scp merge` has not."""
    waiting = _deferred(store, head) if config.settings.branches == "defer" else []
    if not waiting:
        return []
    message = f"The trunk has {count(len(waiting), 'deferred proposal')} still to apply."
    return [Finding(code=Code.DEFERRED_ARRIVED, severity="warning", message=message, fix="Run `scp merge`.")]


def _deferred(store: Store, head: Head) -> list[Pending]:
    """A database has no branches."""
    return store.deferred(head) if isinstance(store, FileStore) else []


def _add_hand_edit(
    workspace: Workspace, config: Config, recorded: Head, branch: Branch, commands: Commands
) -> None:
    if recorded.edit is None:
        return
    edit = read_hand_edit(workspace, recorded, commands)
    verdict = branch.gate(workspace.store, config, edit)
    stop_unless_passed(verdict)
    if verdict.draft.changes:
        branch.add(accepted_fields(workspace, edit, verdict), verdict.draft)


def _find_repeat(branch: Branch, submission: Submission) -> Result | None:
    for step in reversed(branch.steps):
        is_same = submission.fingerprint and step.about["fingerprint"] == submission.fingerprint
        if step.id == submission.id or (is_same and is_repeat(submission, step, branch.head.state)):
            message = f"This proposal is already deferred, as {step.id}."
            notice = Finding(code=Code.ALREADY_APPLIED, severity="info", message=message)
            return Result(
                status="unchanged", version=branch.head.version, findings=[notice], pending_id=step.id
            )
    return None


def _left_out(held: list[str]) -> Finding:
    return Finding(
        code=Code.DEFERRED_HELD,
        severity="warning",
        message=f"The deferred {held[0]} no longer passes the gate, so this branch's state leaves out "
        f"{count(len(held), 'proposal')}.",
        fix="`scp review` shows why. Drop it with `scp reject`, or settle it on the trunk with `scp merge --keep`.",
    )
