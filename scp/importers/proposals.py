"""Sending an import to the gate, so that rules which wait for a person hold nothing else up."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from scp.codes import Code
from scp.engine.commit import commit
from scp.engine.hand_edits import prepare_commands
from scp.engine.route import Route
from scp.engine.submission import Submission
from scp.engine.view import View
from scp.engine.workspace import Workspace
from scp.gate.diff import diff
from scp.gate.justify import justify
from scp.gate.review import Facts
from scp.importers.memory.additions import Added
from scp.model import sections as s
from scp.model.canonical import digest
from scp.model.decision import NewDecision, Record
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.replay import apply
from scp.model.result import Result
from scp.model.stored import StoredState
from scp.text.display import count


def submit_in_parts(
    workspace: Workspace,
    view: View,
    route: Route,
    added: Added,
    records: list[Record],
    findings: Sequence[Finding],
) -> Result:
    """One proposal or, if part of it must wait, two. If the gate would reject any of it, nothing is written."""

    def proposal(
        before: StoredState, after: StoredState, records: list[Record], base: str | None
    ) -> Submission:
        changes = diff(before, after)
        sections = {change.section for change in changes}
        draft = Draft(changes=changes, records=records)
        if sources := [
            item.source for item in added.items if item.section in sections & {s.INVARIANTS, *s.CONSTRAINING}
        ]:
            draft = justify(before, view.head.entry.retired, draft, _adoption(sources), workspace.today())
        mark = _fingerprint(draft) if route.approval is None else None
        return Submission(draft, route, base, facts=Facts(imported=True), fingerprint=mark)

    whole = proposal(view.state, added.state, records, view.base)
    whole = replace(whole, facts=Facts(imported=True, findings=findings))
    waiting = [] if route.approval else _waiting_sections(view, {item.section for item in added.items})
    commands = prepare_commands(workspace, view.config, view.head)
    if not waiting:
        return commit(workspace, whole, commands)
    trial = commit(workspace, replace(whole, route=route._replace(dry_run=True)), commands)
    if trial.status == "rejected" or route.dry_run:
        return trial.model_copy(update={"dry_run": route.dry_run})
    free = proposal(view.state, _without(added.state, view.state, waiting), records, view.base)
    first = commit(workspace, replace(free, facts=whole.facts), commands)
    if first.status == "rejected":
        return first
    middle = apply(view.state, free.draft.changes)
    rest = commit(workspace, proposal(middle, _without(middle, added.state, waiting), [], None), commands)
    if first.changes and rest.status == "pending":
        applied = f"{count(len(first.changes), 'change')} that needed no approval"
        message = f"Only the rules wait. The {applied} went through, and the project is at v{first.version}."
        rest = rest.with_findings([Finding(code=Code.PARTLY_APPLIED, severity="info", message=message)])
    both = {
        "changes": [*first.changes, *rest.changes],
        "findings": [*dict.fromkeys([*first.findings, *rest.findings])],
    }
    return rest.model_copy(update={**both, "renamed": {**rest.renamed, **first.renamed}})


def _waiting_sections(view: View, sections: Collection[str]) -> list[str]:
    approval = view.config.policy.approval
    waits = [
        *([s.INVARIANTS] if "invariant" in approval else []),
        *(s.CONSTRAINING if "constraint" in approval else []),
    ]
    return [section for section in waits if section in sections]


def _without(state: StoredState, other: StoredState, sections: Sequence[str]) -> StoredState:
    """`state`, but with these sections as `other` has them."""
    for section in sections:
        if section == s.OBJECTIVE:
            state = {**state, "objective": other["objective"]}
        else:
            state = s.with_items(state, section, s.items(other, section))
    return state


def _fingerprint(draft: Draft) -> str | None:
    """The same for the same offer, so that importing twice leaves one proposal waiting."""
    if not draft.changes:
        return None
    offered = [
        [c.section, s.text_of(c.after), *s.paths_of(c.after)]
        for c in draft.changes
        if c.section != s.DECISIONS
    ]
    decided = [
        [r.source, r.source_hash, r.title, r.status, r.date, r.superseded_by, r.supersedes]
        for r in draft.records
        if r.source
    ]
    replaced = [change.before for change in draft.changes]
    return digest({"import": [offered, decided, replaced]})


def _adoption(sources: Sequence[str]) -> NewDecision:
    names = ", ".join(dict.fromkeys(source.rpartition("/")[2] for source in sources))
    return NewDecision(
        context=f"The project kept its memory in {names}.",
        decision=f"Keep to what {names} set out",
        alternatives=["Leave it in the files"],
        reasoning=f"it was imported from {names}, word for word",
        consequences="Later sessions are held to it, and it changes only with a decision.",
        reversal_conditions="A later decision changes it.",
    )
