"""The branch as it would land: merged with the base as that is now, with `scp merge` run on the result."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scp.audit.baseline import Baseline
from scp.audit.subject import Subject, pending_names, read_subject
from scp.engine.branches.deferred import Branch, stack_proposals
from scp.engine.branches.lineage import Step, describe_proposal
from scp.engine.branches.origins import trace_origins
from scp.engine.branches.queue import line_up, may_need_review, with_review
from scp.engine.branches.settled import find_disagreement, find_settlement
from scp.engine.submission import Submission
from scp.engine.verdict import Verdict
from scp.errors import ScpError
from scp.file_names import JOURNAL_FILE
from scp.model.finding import Finding
from scp.model.proposed import Pending
from scp.repo.merged_tree import MergedTree
from scp.repo.reviews import Answer, Reviews
from scp.repo.tree import Tree
from scp.store.documents import as_saved
from scp.store.pending_file import in_order, parse_pending, standing
from scp.store.protocol import Head


@dataclass(frozen=True)
class Arrival:
    """A proposal file that the branch brings, and what would become of it."""

    file: str
    proposal: Pending
    """As the file has it."""
    reviews: Answer
    head: Head
    """What it would be applied to."""
    verdict: Verdict | None
    """None for a refusal."""
    lands: bool
    held_by: str | None
    """A proposal that it follows, and that does not land."""


@dataclass
class Landing:
    subject: Subject
    """The project as the merge would leave its files."""
    tree: Tree
    head: Head
    """With every proposal that would be applied on top."""
    base_tree: Tree | None = None
    """The base's side of that merge."""
    reviewers: list[str] = field(default_factory=list)
    arrivals: list[Arrival] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def land_alone(subject: Subject, head: Head, tree: Tree) -> Landing:
    """With no base: the project with its deferred proposals on top."""
    deferred = in_order([proposal for proposal in subject.pending if proposal.deferred])
    branch = stack_proposals(subject.ledger, subject.config, head, deferred)
    return Landing(subject, tree, branch.head, findings=branch.findings)


def land_on_base(
    subject: Subject, head: Head, tree: Tree, root: Path, baseline: Baseline, reviews: Reviews
) -> Landing:
    landing = _merge_files(subject, head, tree, root, baseline)
    merged = landing.subject
    recorded = landing.head
    landing.reviewers = baseline.config.policy.reviewers_in(recorded.state["format"])
    own, others = _divide_files(landing)

    others = {
        name: one for name, one in others.items() if not find_settlement(merged.ledger, recorded, one.id)
    }
    revision = baseline.base.tip if landing.base_tree is baseline.tip else baseline.base.commit
    first = line_up(root, revision, others, reviews, landing.reviewers)
    own = _drop_settled(landing, own, first)

    # The branch may settle one of the base's proposals that does not land.
    own_ids = {proposal.id for proposal in own.values()}
    queue = [proposal for proposal in first if proposal.id not in own_ids]
    answers = {}
    for proposal in in_order(list(own.values())):
        answer = Answer()
        if may_need_review(proposal):
            answer = reviews.of_own_proposal(proposal, landing.reviewers)
        answers[proposal.id] = answer
        if proposal.deferred or answer.approvals:
            queue.append(with_review(proposal, answer.approvals))
    branch = stack_proposals(merged.ledger, merged.config, recorded, queue)
    landing.head = branch.head

    names = {proposal.id: name for name, proposal in own.items()}
    for name, answer in answers.items():
        landing.arrivals.append(_foresee(merged, recorded, branch, names[name], own[names[name]], answer))
    return landing


def _merge_files(subject: Subject, head: Head, tree: Tree, root: Path, baseline: Baseline) -> Landing:
    """Where both sides wrote to the journal, a person has to merge first, and the branch is judged as it is."""
    as_it_is = Landing(subject, tree, head, baseline.tree)
    if baseline.tip is baseline.tree:
        return as_it_is
    merged_tree = MergedTree(root, tree, baseline.changed, baseline.tree, baseline.tip)
    if JOURNAL_FILE in merged_tree.changed_by_both:
        return as_it_is
    merged = read_subject(subject.store, merged_tree, subject.checked)
    if merged.head is None or not merged.has_settings:
        return as_it_is
    findings = [finding for finding in merged.findings if finding.file in baseline.changed]
    return Landing(merged, merged_tree, merged.head, baseline.tip, findings=findings)


def _divide_files(landing: Landing) -> tuple[dict[str, Pending], dict[str, Pending]]:
    """The proposals as the branch brings them, and as the base has them."""
    assert landing.base_tree
    on_base = dict(landing.base_tree.read_each(pending_names(landing.base_tree)))
    own = {}
    others = {}
    for name, proposal in landing.subject.proposal_files.items():
        if as_saved(on_base.get(name) or b"") != as_saved(landing.tree.read(name) or b""):
            own[name] = proposal
        if name in on_base:
            with suppress(ScpError):
                others[name] = parse_pending(on_base[name] or b"", name)
    return standing(own), standing(others)


def _drop_settled(landing: Landing, own: dict[str, Pending], first: list[Pending]) -> dict[str, Pending]:
    """The branch's files, without those of proposals that the base has settled or is about to."""
    merged = landing.subject
    base = stack_proposals(merged.ledger, merged.config, landing.head, first)
    about_to = {step.id: step for step in base.steps}
    about_to |= {one.id: Step(describe_proposal(one), one.draft, {}) for one in first if one.refusal}
    unsettled = {}
    for name, proposal in own.items():
        settled = about_to.get(proposal.id) or find_settlement(merged.ledger, landing.head, proposal.id)
        if settled is None:
            unsettled[name] = proposal
            continue
        conflict = find_disagreement(proposal, settled, base.head.state)
        if conflict:
            landing.findings.append(conflict.model_copy(update={"file": name}))
    return unsettled


def _foresee(
    merged: Subject, recorded: Head, branch: Branch, name: str, proposal: Pending, answer: Answer
) -> Arrival:
    verdict = branch.verdicts.get(proposal.id)
    if verdict is None and not proposal.refusal:
        submission = trace_origins(merged.ledger, recorded, Submission.of(proposal))
        verdict = branch.gate(merged.ledger, merged.config, submission)
    landed = {step.id for step in branch.steps}
    held = [other for other in proposal.follows if other in branch.verdicts and other not in landed]
    head = branch.heads.get(proposal.id, branch.head)
    return Arrival(name, proposal, answer, head, verdict, proposal.id in landed, held[0] if held else None)
