"""Turning a reply into a draft, on one base."""

from collections.abc import Sequence
from typing import NamedTuple

from scp.engine.amendments import find_amended_records
from scp.engine.chosen_ids import find_unheard_ids, with_chosen_ids
from scp.engine.route import ADD, Route
from scp.engine.seen import Base
from scp.engine.sessions import SessionRecord
from scp.engine.submission import Claims, Submission
from scp.engine.workspace import Workspace
from scp.gate.inherited import find_attempts
from scp.gate.intake import Intake, take_in
from scp.gate.named import DECLARED, declared_ids
from scp.gate.resolve import resolve
from scp.gate.review import Facts
from scp.gate.unseen import find_unseen, restore_unshown
from scp.gate.unstored_quotes import lift_quotes
from scp.model import sections as s
from scp.model.finding import Finding
from scp.model.ids import ids_in
from scp.model.inherited import NOTHING_INHERITED, Inherited, InheritedInvariant
from scp.model.quotes import CheckedQuote
from scp.model.result import Consistency
from scp.model.stored import StoredInvariant
from scp.reply.consistency import check_consistency, consistency_findings
from scp.reply.parse import Reply


class Reading(NamedTuple):
    """What a reply means on one base."""

    submission: Submission
    consistency: Consistency
    session: SessionRecord | None
    rivals: Sequence[SessionRecord] = ()
    """The other sessions that may have written it, since it names none."""

    def with_findings(self, findings: list[Finding]) -> "Reading":
        return self._replace(submission=self.submission.with_findings(findings))


def read_reply(
    workspace: Workspace,
    base: Base,
    reply: Reply,
    intake: Intake,
    route: Route,
    inherited: Inherited = NOTHING_INHERITED,
) -> Reading:
    """Resolve the reply's proposal, or its Markdown closeout, against this base."""
    if base.is_lost:
        from scp.engine.lost_sessions import free_chosen_ids

        base = free_chosen_ids(workspace, base, reply, intake.proposal)
    raw = reply.proposal
    document = None
    given_up: Sequence[str] = ()
    findings: list[Finding] = []
    if reply.closeout is not None:
        from scp.reply.closeout import find_own_ids, read_closeout
        from scp.reply.origin import read_origin

        own_ids = find_own_ids(reply.closeout)
        given_ids = find_unheard_ids(base, own_ids)
        base = with_chosen_ids(base, given_ids)
        closeout = read_closeout(reply.closeout, base.state, base.shown or {}, inherited)
        document = closeout.document
        given_up = [given_ids.get(key, key) for key in closeout.given_up]
        findings += closeout.findings
        intake = take_in(closeout.proposal)
        declared = set(own_ids) - ids_in(base.state)
        version = read_origin(reply.closeout).headed
        raw = {**closeout.proposal, DECLARED: sorted(declared), "pack_version": version}
    findings += intake.findings

    proposal = intake.proposal
    if base.shown is not None:
        proposal = proposal.model_copy(
            update={"pmp_updates": restore_unshown(proposal.pmp_updates, base.state)}
        )
    quotes: list[CheckedQuote] = []
    if base.state["format"] > 1 or (base.session and base.session.purpose.get("kind") == "extract"):
        operations, quotes = lift_quotes(proposal.pmp_updates)
        proposal = proposal.model_copy(update={"pmp_updates": operations})
    recorded = find_amended_records(workspace, base.state, proposal.amendments)
    draft, unresolved = resolve(
        base.state, base.retired, proposal, workspace.today(), document=document, recorded=recorded
    )
    findings += unresolved
    findings += find_attempts(raw, draft, base.state, inherited)
    new_decisions = [record.id for record in draft.records if record.id not in recorded]
    requested = [request.invariant_id or "" for request in draft.requests]
    consistency = check_consistency(
        reply.consistency_check,
        base.state,
        new_decisions,
        [*_shown_invariants(base), *_shown_inherited(base, inherited)],
    )
    findings += consistency_findings(reply, consistency, requested)

    unseen = []
    if base.is_lost:
        from scp.engine.lost_sessions import judge_lost_base

        findings.append(judge_lost_base(workspace, base, reply, proposal, draft))
    elif base.shown is not None and document is None:
        unseen = find_unseen(draft, proposal.pmp_updates, base.shown)

    session = base.session
    claims = Claims()
    if session and not base.is_assumed:
        route = route._replace(agent=route.agent or session.agent, author=workspace.acting or session.author)
        claims = Claims(session.purpose, session.id, reply.text, base.state)
    submission = Submission(
        draft,
        route,
        base.hash,
        base.state["version"],
        Facts(
            unseen=unseen,
            may_be_cut_off=document is not None,
            given_up=given_up,
            dropped=intake.dropped,
            findings=findings,
        ),
        claims._replace(by_a_model=route.via != ADD, quotes=quotes),
        proposal=None if intake.findings else raw,
        session=session.id if session else None,
        session_is_assumed=base.is_assumed,
        borrowed=base.borrowed,
        declared=declared_ids(raw),
    )
    return Reading(submission, consistency, session)


def _shown_invariants(base: Base) -> list[StoredInvariant]:
    """An author who had no pack is held to those that every pack has."""
    invariants = base.state["invariants"]
    if base.shown is None:
        return [invariant for invariant in invariants if "paths" not in invariant]
    if s.INVARIANTS not in base.shown:
        return invariants
    return [invariant for invariant in invariants if invariant["id"] in base.shown[s.INVARIANTS]]


def _shown_inherited(base: Base, inherited: Inherited) -> list[InheritedInvariant]:
    """A parent may have changed since the session began."""
    if base.session:
        return [invariant for invariant in inherited.invariants if base.session.saw(invariant)]
    return [invariant for invariant in inherited.invariants if "paths" not in invariant]
