"""Joining one side of a fork to the trunk's: each of its proposals is rebased and gated, then all land as one entry."""

from collections.abc import Collection
from dataclasses import dataclass, field

from scp.codes import Code
from scp.config.load import Config
from scp.engine.branches.choices import Choices
from scp.engine.branches.conflicts import explain_findings, passing_part
from scp.engine.branches.lineage import Step, id_at, new_ids, provisional_head, steps_of, with_approval
from scp.engine.branches.squash import as_one
from scp.engine.entries import next_head, proposed_fields
from scp.engine.route import Route
from scp.engine.submission import Submission
from scp.engine.verdict import Verdict, gate
from scp.engine.workspace import Workspace
from scp.errors import DamagedError
from scp.gate.review import Facts
from scp.gate.settle import settled_finding
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.proposed import Origin
from scp.model.shape import is_well_formed
from scp.model.stored import MergedPart
from scp.store.graph import Graph
from scp.store.history import RESTORE
from scp.store.protocol import Head


@dataclass
class Join:
    """One merge in progress. It adds entries to the graph in memory, and writes nothing."""

    workspace: Workspace
    config: Config
    graph: Graph
    choices: Choices
    findings: list[Finding] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    waits: bool = False

    def sides(self, head: Head, tip: str) -> tuple[list[Step], dict[str, Step]]:
        """The tip's proposals since it left the head's line, and by ID those of the head's line since then."""
        our_line = self.graph.line_of_descent(head.entry.hash)
        their_line = self.graph.line_of_descent(tip)
        shared = len(set(our_line) & set(their_line))
        ours = {step.id: step for step in self._steps(our_line[shared:])}
        return self._steps(their_line[shared:]), ours

    def rebase(
        self, head: Head, theirs: list[Step], ours: dict[str, Step], unwanted: Collection[str] = ()
    ) -> list[Step]:
        """The proposals that the head lacks, each as it lands after those before it."""
        borrowed: dict[str, Origin] = {}
        reserved = [name for step in theirs if step.id not in ours for name in step.ids.values()]
        new_to_author = {change.key for step in ours.values() for change in step.draft.changes}
        landed = []
        for step in theirs:
            conflicts = None if step.id in unwanted else self._compare_outcomes(step, ours.get(step.id))
            if conflicts is not None:
                route = Route(str(step.about.get("via")), step.about.get("agent"))
                submission = Submission(
                    step.draft,
                    route,
                    facts=Facts(
                        imported=route.via == "import", findings=conflicts, new_to_author=new_to_author
                    ),
                    borrowed=borrowed,
                    reserved=reserved,
                    declared=step.about.get("declared"),
                    keep=self.choices.keep,
                    upgrade=step.upgrade,
                )
                here = self._land(head, step, submission)
                landed.append(here)
                head = provisional_head(head, here)
                # An item that the trunk had removed, and that `keep` brought back under a new ID.
                for old in here.ids.keys() - step.ids.keys():
                    borrowed[old] = Origin(proposal=step.id, id=old, text="")
            borrowed = step.origins() | borrowed
        return landed

    def commit(self, head: Head, steps: list[Step], tip: str | None) -> Head:
        """Add the merge entry. With no `tip`, the other side's entries stay out of the journal."""
        whole = as_one(head.state, steps)
        facts = Facts(imported=any(step.about.get("via") == "import" for step in steps), new_to_author=())
        upgrade = max((step.upgrade for step in steps if step.upgrade), default=None)
        submission = Submission(whole, Route("merge"), head.entry.hash, facts=facts, upgrade=upgrade)
        verdict = gate(self.graph, self.config, head, submission)
        if verdict.rejected and len(steps) > 1:
            # Steps that each pass may not pass as one, as when an action lost its check and was then finished.
            for step in steps[:-1]:
                head = self.commit(head, [step], None)
            return self.commit(head, steps[-1:], tip)
        self.findings += [finding for finding in verdict.findings if finding.severity == "error"]
        fields = proposed_fields(self.workspace, submission, whole)
        fields["merged"] = [_as_part(step, is_whole=len(steps) == 1) for step in steps]
        if upgrade:
            fields["format"] = upgrade
        arrived = set(new_ids(whole))
        renamed = {old: new for old, new in self.renamed.items() if new in arrived}
        if renamed:
            fields["renamed"] = renamed
        if self.waits and self.choices.approval:
            fields["approval"] = self.choices.approval.stored()
        head = next_head(head, fields, whole, also_follows=tip)
        self.graph.add(head.entry)
        return head

    def _steps(self, names: list[str]) -> list[Step]:
        return [step for name in names for step in steps_of(self.graph[name])]

    def _compare_outcomes(self, step: Step, own: Step | None) -> list[Finding] | None:
        """The conflict, if the two sides settled this very proposal differently. None if the trunk's word stands."""
        if not all(map(is_well_formed, step.draft.changes)):
            raise DamagedError(f"The journal's entry for {step.id} holds a malformed change.", fix=RESTORE)
        if own is None:
            return []
        if ("refusal" in own.about) == ("refusal" in step.about):
            return None
        if "refusal" in step.about:
            message = f"The branch refused {step.id}, which the trunk has applied. It stays applied."
            fix = "`scp revert` undoes it."
            self.findings.append(
                Finding(code=Code.CONFLICT_SETTLED, severity="warning", message=message, fix=fix)
            )
            return None
        message = f"{step.id} was settled on both sides."
        conflict = Finding(code=Code.CONFLICT, message=message, before="refused", after="approved")
        if self.choices.keep is None:
            return [conflict]
        settled = settled_finding(conflict, self.choices.keep)
        if self.choices.keep == "branch":
            return [settled]
        self.findings.append(settled)
        return None

    def _land(self, head: Head, step: Step, submission: Submission) -> Step:
        verdict = gate(self.graph, self.config, head, submission)
        if verdict.rejected and self.choices.keep == "trunk":
            verdict = passing_part(self.graph, self.config, head, submission, verdict)
        about = step.about.copy()
        if not verdict.upgrade:
            # The trunk may have had an upgrade of its own.
            about.pop("format", None)
        waits = self._needs_approval(step, verdict)
        self.findings += explain_findings(about, verdict.findings, waits and not self.choices.approval)
        if waits:
            self.waits = True
            approval = self.choices.approve(head.entry.project, step.id, verdict.draft.changes)
            if approval:
                about = with_approval(about, approval, verdict.draft)
        if any(finding.code == Code.LEFT_OUT and not finding.path for finding in verdict.findings):
            return Step({**about, "left_out": True}, Draft(), {})

        self.renamed |= verdict.renamed
        if "declared" in about:
            about = {**about, "declared": [verdict.renamed.get(name, name) for name in about["declared"]]}
        # Items that `keep` brought back come first, then the proposal's own.
        ids = {old: new for old, new in verdict.renamed.items() if old not in step.ids.values()}
        for own, name in step.ids.items():
            here = verdict.renamed.get(name)
            if here is None and name in submission.borrowed:
                here = id_at(self.graph, head, submission.borrowed[name])
            ids[own] = here or name
        return Step(about, verdict.draft, ids)

    def _needs_approval(self, step: Step, verdict: Verdict) -> bool:
        """An approval covers what the person saw, and not the overruling of the trunk."""
        if verdict.rejected or not verdict.waits:
            return False
        is_settled = any(finding.code == Code.CONFLICT_SETTLED for finding in verdict.findings)
        overrules = is_settled and self.choices.keep == "branch"
        return overrules or not step.about.get("approval")


def _as_part(step: Step, *, is_whole: bool) -> MergedPart:
    part: MergedPart = {**step.about, "ids": step.ids}
    if not is_whole:
        part["landed"] = step.draft.stored()
    return part
