"""The proposal files that a branch adds, changes or deletes. The trunk may apply them with nobody watching."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from scp.audit.grants import Grant, grants_of
from scp.audit.landing import Arrival, Landing
from scp.audit.new_entries import PROTECTED_CHANGES, signature_finding, with_reasons
from scp.audit.overview import author_line
from scp.audit.subject import Subject, pending_names
from scp.audit.waiting import false_claim_finding, review_by, waiting_finding
from scp.codes import Code
from scp.config.load import Config
from scp.engine.verdict import changed_decisions, find_earlier_records, find_once_accepted
from scp.gate.judge import judge, needs_approval
from scp.gate.review import Facts, Review
from scp.gate.rules import (
    actions,
    agents,
    amendments,
    approval,
    constraints,
    custom,
    decisions,
    formats,
    invariants,
    lessons,
    secrets,
)
from scp.model.draft import Draft
from scp.model.finding import Finding, has_errors
from scp.model.references import references_in
from scp.model.replay import MisfitError, apply
from scp.model.stored import StoredState
from scp.render.changelog import approved_by
from scp.repo.tree import Tree
from scp.store.pending_file import id_in_name

DRAFT_RULES = (
    invariants.invariants_change_only_as_requested,
    invariants.requests_bring_a_new_decision,
    decisions.decisions_are_append_only,
)
"""The rules that no policy can switch off and that need no state."""
# The rest depend on the version that a proposal will meet, and the landing has run them there.
_RULES = (
    *DRAFT_RULES,
    amendments.amendments_are_shown,
    constraints.constraints_change_with_a_decision,
    lessons.changed_corrections_are_shown,
    actions.next_actions_say_when_done,
    actions.finished_work_has_evidence,
    actions.unfinished_work_is_not_dropped,
    agents.agents_keep_to_their_part,
    secrets.no_credentials_reach_git,
    approval.protected_changes_wait,
    formats.upgrades_need_a_person,
)


def arrival_findings(subject: Subject, landing: Landing, config: Config) -> Iterator[Finding]:
    """Judge each proposal by the base's `config`, and add it to the overview."""
    for arrival in landing.arrivals:
        proposal = arrival.proposal
        findings, standing = _judge_file(landing, arrival, config)
        kind = "deferred" if proposal.deferred else "pending"
        for finding in findings:
            message = finding.message
            if not message.startswith(proposal.id):
                message = f"{proposal.id} ({kind}, not applied yet): {message}"
            yield finding.model_copy(update={"message": message, "file": arrival.file})
        draft = _as_it_lands(arrival)
        author = author_line(proposal.author, proposal.agent)
        references = references_in(proposal.id, draft.changes)
        subject.overview.add(proposal.id, author, standing, draft, references, config.policy)


def deletion_findings(subject: Subject, landing: Landing, tree: Tree, earlier: Tree) -> Iterator[Finding]:
    for name in pending_names(earlier):
        if tree.size(name) is not None:
            continue
        proposal_id = id_in_name(name) or name
        if not (subject.has_settled(proposal_id) or landing.subject.has_settled(proposal_id)):
            yield Finding(
                code=Code.PENDING_REMOVED,
                severity="warning",
                message=f"{name} is deleted, and the journal has neither applied nor refused it.",
                fix="Restore it, and run `scp reject` so that the refusal is recorded.",
                file=name,
            )


def _as_it_lands(arrival: Arrival) -> Draft:
    """With the IDs that it would get. One that does not pass is taken as it was written."""
    verdict = arrival.verdict
    return arrival.proposal.draft if verdict is None or verdict.rejected else verdict.draft


def _judge_file(landing: Landing, arrival: Arrival, config: Config) -> tuple[list[Finding], str]:
    """The findings, and a sentence on where the proposal stands."""
    proposal = arrival.proposal
    review = _review(landing, arrival, config)
    judged = judge(review, _RULES)
    judged += _judge_by_custom_rules(review)
    # One in a newer format follows an upgrade that waits too.
    if proposal.format == 1:
        judged += formats.newer_keys_need_an_upgrade(review)
    findings = [finding for finding in judged if finding.code != Code.APPROVAL_REQUIRED]
    if not has_errors(findings):
        findings += _landing_errors(arrival)
    is_rejected = has_errors(findings)

    needs_approval_on_base = needs_approval(judged)
    grants = grants_of(proposal, arrival.head.entry.project, config.policy, landing.tree.read)
    findings += _approval_errors(landing, arrival, config, grants, needs_approval_on_base)
    waits = _find_wait(landing, arrival, config, needs_approval_on_base)
    if waits and not is_rejected:
        findings.append(waits)

    standing = _describe_approval(arrival, grants, waits is not None, landing.reviewers)
    findings = [
        with_reasons(finding, review, standing) if finding.code in PROTECTED_CHANGES else finding
        for finding in findings
    ]
    return findings, "It cannot land: see the errors." if is_rejected else standing


def _review(landing: Landing, arrival: Arrival, config: Config) -> Review:
    proposal = arrival.proposal
    head = arrival.head
    draft = _as_it_lands(arrival)
    facts = Facts(
        earlier_records=find_earlier_records(landing.subject.ledger, head, draft),
        once_accepted=find_once_accepted(landing.subject.ledger, head, changed_decisions(draft)),
        agent=proposal.agent,
        # All of the file reaches git, and not only what lands.
        also_stored=[proposal.proposal, None if draft == proposal.draft else proposal.draft.stored()],
        imported=proposal.via == "import",
    )
    after: StoredState = {**head.state, "format": max(head.state["format"], proposal.upgrade or 1)}
    return Review(head.state, after, draft, config, facts)


def _judge_by_custom_rules(review: Review) -> list[Finding]:
    """The branch may drop such a rule, and the trunk would then apply the proposal without it."""
    with suppress(MisfitError):
        review = replace(review, after=apply(review.after, review.draft.changes))
    return list(custom.custom_rules_hold(review))


def _landing_errors(arrival: Arrival) -> Iterator[Finding]:
    """What `scp merge` would hold the proposal for. After one that is held, that says nothing."""
    if arrival.verdict is None or arrival.held_by:
        return
    fix = f"Merge the base, drop the proposal with `scp reject {arrival.proposal.id}`, and propose it again."
    for finding in arrival.verdict.findings:
        if finding.severity != "error":
            continue
        if finding.code == Code.CONFLICT and finding.before is not None:
            message = "The base (before) and this proposal (after) changed this differently."
            finding = finding.model_copy(update={"message": message})
        yield finding.model_copy(update={"fix": fix})


def _approval_errors(
    landing: Landing, arrival: Arrival, config: Config, grants: list[Grant], is_needed: bool
) -> Iterator[Finding]:
    proposal = arrival.proposal
    claim = proposal.approval
    if claim and claim.how == "review" and claim not in arrival.reviews.approvals:
        yield false_claim_finding(proposal.id, landing.reviewers, arrival.reviews)
    is_only_an_upgrade = proposal.upgrade and not proposal.changes
    if grants and config.policy.signers and not grants[0].signer and not is_only_an_upgrade:
        yield signature_finding(proposal.id, grants[0].has_signature)
    is_approved = grants or arrival.reviews.approvals
    if is_needed and arrival.lands and not is_approved:
        yield Finding(
            code=Code.APPROVAL_REQUIRED,
            message="The base's policy demands an approval, and this branch's would apply it without one.",
            fix="Merge the looser policy first, in a pull request of its own.",
        )


def _find_wait(landing: Landing, arrival: Arrival, config: Config, is_needed: bool) -> Finding | None:
    """Where the policy names reviewers, an approval on the branch does not stand in for theirs."""
    proposal = arrival.proposal
    if proposal.refusal:
        return None
    if arrival.held_by:
        message = f"{proposal.id} follows {arrival.held_by}, and waits until that lands."
        return Finding(code=Code.AWAITING_APPROVAL, severity="info", message=message)
    lacks_review = is_needed and landing.reviewers and not arrival.reviews.approvals
    if arrival.lands and not lacks_review:
        return None
    return waiting_finding(proposal.id, config.policy, landing.reviewers, arrival.reviews)


def _describe_approval(arrival: Arrival, grants: list[Grant], waits: bool, reviewers: list[str]) -> str:
    refusal = arrival.proposal.refusal
    if refusal:
        return f"Refused by {refusal.by}: {refusal.reason}" if refusal.reason else f"Refused by {refusal.by}."
    if arrival.reviews.approvals:
        return f"{approved_by(arrival.reviews.approvals[0])}."
    if arrival.held_by:
        return f"It waits for {arrival.held_by}."
    sentences = [grants[0].note] if grants and arrival.lands else []
    if waits:
        sentences.append(f"It waits for {review_by(reviewers) if reviewers else 'approval'}.")
    return " ".join(sentences) or "The policy asks for no approval."
