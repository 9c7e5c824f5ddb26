"""Gating again, under the base's policy, each entry that a branch adds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

from pydantic import ValidationError

from scp.audit.chain import damage_finding
from scp.audit.grants import Grant, covering, grants_of, is_part_of, proving
from scp.audit.overview import author_line
from scp.audit.subject import Subject
from scp.audit.waiting import false_claim_finding, review_by, waiting_finding
from scp.codes import Code
from scp.config.load import Config
from scp.engine.branches.lineage import as_proposed, new_ids, steps_of
from scp.engine.references import references_of_entry
from scp.engine.verdict import changed_decisions, find_earlier_records, find_once_accepted, find_removed_items
from scp.errors import DamagedError
from scp.gate.diff import diff
from scp.gate.judge import judge
from scp.gate.review import Facts, Review
from scp.gate.rules.approval import needs_a_person
from scp.model import sections as s
from scp.model.change import Change
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.model.proposed import Approval
from scp.model.replay import apply
from scp.model.shape import is_well_formed
from scp.model.state_hasher import StateHasher
from scp.model.stored import StoredState
from scp.progress import track
from scp.render.changelog import approved_by, summary_lines
from scp.repo.reviews import Reviews
from scp.repo.tree import Tree
from scp.store import history
from scp.store.protocol import Head
from scp.text.display import clip
from scp.text.excerpts import shorten

PROTECTED_CHANGES = (
    Code.INVARIANT_CHANGED,
    Code.CONSTRAINT_CHANGED,
    Code.CORRECTION_CHANGED,
    Code.DECISION_AMENDED,
    Code.DECISION_SUPERSEDED,
    Code.DECISION_UPDATED,
    Code.FORMAT_UPGRADED,
)
_REDO = "Take the project's files from the base again, and propose the change through `scp`."


def judge_new_entries(
    subject: Subject, tree: Tree, start: int, config: Config, reviews: Reviews
) -> Iterator[Finding]:
    """The findings for the entries of the chain from `start` on. Each is added to the overview."""
    chain, ledger = subject.chain, subject.ledger
    state = subject.state_after(start)
    hasher = subject.checked.hasher if subject.checked else StateHasher()
    for parent, entry in track(list(pairwise(chain[start - 1 :])), "Judging the new entries"):
        if not all(map(is_well_formed, entry.changes)):
            yield damage_finding(ledger, entry, "it holds a malformed change")
            return
        after = history.stamp(apply(state, entry.changes), entry)
        if hasher.hash(after) != entry.state_hash:
            yield damage_finding(ledger, entry, "its changes do not give the state that it records")
        review = _review(subject, parent, entry, state, after, config)
        # A signature is spent with its proposal, so that an old one cannot serve twice.
        grants = grants_of(entry, entry.project, config.policy, tree.read)
        used = {grant.id for grant in grants if ledger.has_settled(grant.id, parent.hash)}
        grants = [grant for grant in grants if not (config.policy.signers and grant.id in used)]
        reviewers = config.policy.reviewers_in(state["format"])
        grants, findings = _verify_claims(grants, used, reviews, reviewers)
        review_note, waits = _ask_reviewers(review, entry, grants, reviews, reviewers)
        findings += waits
        findings += _judge_entry(review, entry, grants, review_note)
        _add_to_overview(subject, entry, review, [*(grant.note for grant in grants), review_note])
        for finding in findings:
            message = f"v{entry.version}, by {clip(entry.author, 60)}: {finding.message}"
            yield finding.model_copy(update={"message": message, **ledger.place(entry)})
        state = after


def with_reasons(finding: Finding, review: Review, approval: str) -> Finding:
    """A protected change as the reviewer sees it: with its decision, and who approved it and how."""
    said = finding.message.rstrip(".") + "."
    decisions = []
    for record in review.draft.records:
        if not any(form in said for form in (f"by {record.id}:", f" {record.id}.", f" {record.id},")):
            continue
        sentence = f"{record.id} decides: {shorten(record.decision, 200).rstrip('.')}"
        if record.reasoning and record.reasoning.rstrip(".") not in said:
            sentence += f", because: {shorten(record.reasoning, 300).rstrip('.')}"
        decisions.append(f"{sentence}.")
    return finding.model_copy(update={"message": " ".join([said, *decisions[:5], approval])})


def signature_finding(name: str, has_signature: bool, path: str | None = None) -> Finding:
    problem = (
        "its signature is not a listed signer's, or is for something else"
        if has_signature
        else "it is unsigned"
    )
    return Finding(
        code=Code.BAD_SIGNATURE if has_signature else Code.SIGNATURE_REQUIRED,
        path=path,
        message=f"The base's policy demands a signed approval of {name}, and {problem}.",
        fix=f"A signer checks out this branch, runs `scp approve {name} --sign KEY`, and commits the result.",
    )


def _review(
    subject: Subject, parent: Entry, entry: Entry, before: StoredState, after: StoredState, config: Config
) -> Review:
    # The entry's own account of its changes is not trusted.
    draft = entry.draft.model_copy(update={"changes": diff(before, after)})
    facts = Facts(
        retired=parent.retired,
        former=find_removed_items(subject.ledger, Head(parent, before), new_ids(draft)).get,
        earlier_records=find_earlier_records(subject.ledger, Head(parent, before), entry.draft),
        once_accepted=find_once_accepted(subject.ledger, Head(parent, before), changed_decisions(draft)),
        agent=entry.agent,
        also_stored=[entry.proposal, entry.agent, entry.usage, entry.refusal and entry.refusal.stored()],
        imported="import" in (entry.via, *(part.get("via") for part in entry.merged)),
    )
    return Review(before, after, draft, config, facts)


def _verify_claims(
    grants: list[Grant], used: set[str], reviews: Reviews, reviewers: list[str]
) -> tuple[list[Grant], list[Finding]]:
    """Ask GitHub for each review that a grant names. Like a signature, a review serves once."""
    checked = []
    findings = []
    for grant in grants:
        claim = grant.approval
        if claim and claim.how == "review":
            answer = reviews.of_claim(claim, grant.id, partial(is_part_of, grant), reviewers)
            grant = replace(grant, is_reviewed=claim in answer.approvals and grant.id not in used)
            if not grant.is_reviewed:
                findings.append(false_claim_finding(grant.id, reviewers, answer))
        checked.append(grant)
    return checked, findings


def _ask_reviewers(
    review: Review, entry: Entry, grants: list[Grant], reviews: Reviews, reviewers: list[str]
) -> tuple[str, list[Finding]]:
    """Where the policy names reviewers, an approval on the branch does not stand in for theirs.

    Returns a sentence on their review, and a finding if it is missing.
    """
    policy = review.config.policy
    reviewed = [grant for grant in grants if grant.is_reviewed]
    added = new_ids(review.draft)
    needy = [change for change in review.draft.changes if needs_a_person(review, change)]
    if not reviewers or all(proving(change, reviewed, review.after, added, policy) for change in needy):
        return "", []
    answer = reviews.of_own_entry(entry, reviewers)
    if answer.approvals:
        return f"{approved_by(answer.approvals[0])}.", []
    return f"It waits for {review_by(reviewers)}.", [waiting_finding(entry.id, policy, reviewers, answer)]


def _add_to_overview(subject: Subject, entry: Entry, review: Review, notes: list[str]) -> None:
    proposals = [entry]
    references = {}
    # A merge that does not say what it holds is still shown by what it changes.
    with suppress(DamagedError):
        proposals = as_proposed(entry)
        references = references_of_entry(entry)
    authors = dict.fromkeys(author_line(proposal.author, proposal.agent) for proposal in proposals)
    standing = " ".join(filter(None, notes)) or f"Recorded as v{entry.version}."
    if entry.refusal:
        standing = f"{summary_lines(entry)[0]}."
    subject.overview.add(
        entry.id, ", ".join(authors), standing, review.draft, references, review.config.policy
    )


def _judge_entry(review: Review, entry: Entry, grants: list[Grant], review_note: str) -> Iterator[Finding]:
    policy = review.config.policy
    added = set(new_ids(review.draft))
    notes: dict[str, dict[str, None]] = {}
    for change in review.draft.changes:
        if not change.is_protected:
            continue
        found = covering(change, grants, review.after, added, policy)
        said = [grant.note for grant in found]
        if not found and needs_a_person(review, change):
            said = ["It lacks the approval that the policy demands."]
            yield _unapproved(change, entry, grants, needs_signature=bool(policy.signers))
        if review_note and needs_a_person(review, change):
            said.append(review_note)
        notes.setdefault(change.path, {}).update(dict.fromkeys(said))
    if review.after["format"] != review.before["format"]:
        approval = _approval_of_upgrade(entry)
        notes[s.FORMAT] = {f"{approved_by(approval)}." if approval else "No person has confirmed it.": None}
        if approval is None:
            message = "Only a person upgrades a project, and this upgrade names none."
            yield Finding(code=Code.APPROVAL_REQUIRED, path=s.FORMAT, message=message, fix=_REDO)
    for finding in judge(review):
        if finding.code in PROTECTED_CHANGES:
            said = list(notes.get(finding.path or "", ())) or ["The policy asks for no approval."]
            yield with_reasons(finding, review, " ".join(said))
        elif finding.code != Code.APPROVAL_REQUIRED:
            # The gate's own fix is for a proposal that is not recorded yet.
            yield finding.model_copy(update={"fix": _REDO if finding.severity == "error" else None})


def _approval_of_upgrade(entry: Entry) -> Approval | None:
    """A person's approval of the upgrade that the entry is, or that it merges."""
    for step in steps_of(entry):
        if step.upgrade and not step.about.get("agent"):
            with suppress(ValidationError):
                return Approval.model_validate(step.about.get("approval"))
    return None


def _unapproved(change: Change, entry: Entry, grants: list[Grant], *, needs_signature: bool) -> Finding:
    if needs_signature and grants:
        return signature_finding(entry.id, any(grant.has_signature for grant in grants), change.path)
    sign = f"A signer runs `scp approve {entry.id} --sign KEY` on this branch, and commits the result."
    return Finding(
        code=Code.APPROVAL_REQUIRED,
        path=change.path,
        message=f"The base's policy demands approval of this change to {change.id or change.section}; it has none.",
        fix=sign if needs_signature else f"The policy that the base has now is the one that counts. {_REDO}",
    )
