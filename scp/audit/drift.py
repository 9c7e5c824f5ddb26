"""Drift: nothing is broken, but the state is losing touch with the work."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from scp.audit.duplicates import near_duplicates
from scp.audit.past import Past
from scp.audit.reverted import reverted_decisions
from scp.audit.subject import Subject
from scp.audit.waiting import whose_turn
from scp.codes import Code
from scp.config.settings import Settings
from scp.model import sections as s
from scp.model.finding import Finding
from scp.model.ids import MENTION
from scp.model.shown import Severity
from scp.model.stored import StoredAction, StoredDecision, StoredInvariant, StoredQuestion, StoredState
from scp.model.warnings import as_findings, warning
from scp.render.budget import pinned_tokens
from scp.render.describe import describe
from scp.render.oversize import advise_on_size
from scp.repo.evidence import file_verdict, kind_of, missing_commits, verify
from scp.repo.stale_items import find_scoped, find_since, judge_files
from scp.repo.staleness import stale_state
from scp.store.protocol import Head
from scp.text.display import clip, count

_ADDRESS = re.compile(r"^pr:|^[a-z]+:\S|https?://|[#!][0-9]", re.IGNORECASE)


def drift_findings(subject: Subject, head: Head, past: Past, today: date) -> Iterator[Finding]:
    state = head.state
    root = subject.store.root
    yield from as_findings(stale_state(root, head, subject.config.settings.audit.stale_commits))
    yield from _over_budget(state, subject.config.policy.budget)
    yield from _loose_invariants(state)
    yield from _stalled_work(state, past, today, subject.config.settings.audit.stalled_days)
    yield from _overdue_questions(state, today)
    yield from _left_pending(subject, today)
    yield from near_duplicates(state["decisions"])
    if root is not None:
        yield from reverted_decisions(subject, root, "HEAD")
        yield from _stale_items(root, subject, state)
        yield from _missing_artifacts(root, state)
        yield from _vanished_evidence(root, state, subject.config.settings)
    yield from _unverified_work(state, past)


def _over_budget(state: StoredState, budget: int) -> Iterator[Finding]:
    pinned = pinned_tokens(state)
    if pinned > budget:
        message = f"Objective, scope, constraints and invariants take about {pinned} tokens; the budget is {budget}."
        yield warning(Code.OVER_BUDGET, message, advise_on_size(state))


def _loose_invariants(state: StoredState) -> Iterator[Finding]:
    decisions = {decision["id"]: decision for decision in state["decisions"]}
    for invariant in state["invariants"]:
        name = invariant["id"]
        path = f"{s.INVARIANTS}/{name}"
        for cited in cited_ids(invariant):
            if cited in decisions and decisions[cited]["status"] in ("superseded", "deprecated", "rejected"):
                yield _outdated_citation(name, path, decisions[cited])
        if not invariant.get("checks"):
            message = f"Nothing holds the code to {name}: {clip(invariant['text'], 200)}"
            fix = f"If a pattern or a command can, add it: `scp invariant change {name} --forbid REGEX --in GLOB`."
            yield _drift(Code.UNCHECKED_INVARIANT, path, message, fix, "info")


def cited_ids(invariant: StoredInvariant) -> list[str]:
    """The decision that an invariant rests on, then the IDs in its text, each once."""
    names = [invariant.get("decision"), *MENTION.findall(invariant["text"])]
    return [name for name in dict.fromkeys(names) if name]


def _outdated_citation(name: str, path: str, decision: StoredDecision) -> Finding:
    status: str = decision["status"]
    if decision.get("superseded_by"):
        status += f" by {decision['superseded_by']}"
    message = f"{name} rests on {decision['id']}, which is {status}."
    fix = f"See whether it still holds, then run `scp invariant change {name}` or retire it."
    return _drift(Code.SUPERSEDED_CITATION, path, message, fix, about=decision["summary"])


def _stalled_work(state: StoredState, past: Past, today: date, limit: int) -> Iterator[Finding]:
    for section, status in ((s.DOING, "in progress"), (s.BLOCKED, "blocked")):
        for action in s.actions(state, section):
            since = past.arrived.get((section, s.key_of(action)))
            if since is None:
                continue
            days = _days(since.date, today)
            if days >= limit:
                message = (
                    f"{_name(action)} has been {status} for {count(days, 'day')}, since v{since.version}."
                )
                fix = "Finish it, split it, or move it back to the next actions."
                yield _drift(Code.STALLED_WORK, _path(section, action), message, fix, about=_about(action))


def _overdue_questions(state: StoredState, today: date) -> Iterator[Finding]:
    for question in state["open_questions"]:
        days = _days(question.get("target_date", ""), today)
        if days > 0:
            owner = f" by {question['owner']}" if "owner" in question else ""
            message = f"{_name(question)} was to be answered{owner} {count(days, 'day')} ago."
            fix = "Record the answer as a decision, or set a new target date."
            yield _drift(Code.OVERDUE_QUESTION, _path(s.QUESTIONS, question), message, fix)


def _left_pending(subject: Subject, today: date) -> Iterator[Finding]:
    files = {proposal.id: name for name, proposal in subject.proposal_files.items()}
    for proposal in subject.pending:
        days = max(_days(proposal.time[:10], today), 0)
        # Its pull request is merged, so it is too late for a review.
        turn = "`scp merge`" if proposal.deferred else whose_turn(subject.config.policy, [])
        changes = sorted(proposal.changes, key=lambda change: change.section not in s.BINDING)
        gist = f" {clip(describe(changes[0]), 300)}" if changes else ""
        yield Finding(
            code=Code.LEFT_PENDING,
            severity="warning" if days >= subject.config.settings.audit.pending_days else "info",
            message=f"{proposal.id}, from {clip(proposal.author, 60)}, "
            f"has waited {count(days, 'day')} for {turn}.{gist}",
            fix="Run `scp merge` on the trunk." if proposal.deferred else "`scp review` shows it.",
            file=files.get(proposal.id),
            path=None if subject.files else proposal.id,
        )


def _stale_items(root: Path, subject: Subject, state: StoredState) -> Iterator[Finding]:
    scoped = find_scoped(state)
    since = find_since(reversed(subject.chain), scoped)
    for section, item in s.items_with_ids(state):
        name = item["id"]
        why = judge_files(root, scoped[name], since[name]) if name in since else None
        if why:
            files = clip(", ".join(scoped[name]), 200)
            named = f"{name} ({clip(s.text_of(item), 100)})"
            message = f"{named} may be stale: {why} ({files}). It last held on {since[name].time[:10]}."
            fix = f"If it still holds, run `scp confirm {name}`. Otherwise correct its text or paths, or retire it."
            yield _drift(Code.STALE_ITEM, f"{section}/{name}", message, fix)


def _missing_artifacts(root: Path, state: StoredState) -> Iterator[Finding]:
    for artifact in state["artifacts"]:
        problem = file_verdict(root, artifact["path"]).problem
        if problem:
            message = f"An artifact cannot be loaded: {problem}."
            fix = "Restore the file, correct the path, or take it out of the artifacts."
            yield _drift(Code.MISSING_ARTIFACT, s.ARTIFACTS, message, fix, about=artifact["path"])


def _vanished_evidence(root: Path, state: StoredState, settings: Settings) -> Iterator[Finding]:
    cited = [(action, piece) for action in state["status"]["done"] for piece in action.get("verified", [])]
    pieces = {piece: kind_of(piece) for _, piece in cited}
    gone = missing_commits(root, [name for kind, name in pieces.values() if kind == "commit"])
    problems = {}
    for piece, (kind, name) in pieces.items():
        if kind == "file":
            problems[piece] = verify(piece, root, settings).problem
        elif kind == "commit" and name in gone:
            problems[piece] = (
                "the repository no longer has that commit, as happens after a squash or a rebase"
            )
    for action, piece in cited:
        if problems.get(piece):
            kind, _ = pieces[piece]
            severity: Severity = "warning" if kind == "file" else "info"
            message = f"Evidence for {_name(action)} held once, and now {problems[piece]}."
            fix = "See that the work is still there. Then cite its new place, or accept this finding."
            yield _drift(Code.VANISHED_EVIDENCE, _path(s.DONE, action), message, fix, severity, piece)


def _unverified_work(state: StoredState, past: Past) -> Iterator[Finding]:
    for action in state["status"]["done"]:
        if not action.get("verified"):
            since = past.arrived.get((s.DONE, s.key_of(action)))
            # Work that came with the first state or an import was done before anyone asked for evidence.
            is_inherited = since is not None and since.via in ("init", "import")
            lack = (
                "none of its evidence could be verified" if action.get("evidence") else "it has no evidence"
            )
            fix = f"Run `scp done {action.get('id', 'ID')} --evidence commit:SHA` (or file:PATH, or check:NAME)."
            message = f"{_name(action)} is called done, and {lack}."
            is_elsewhere = any(map(_points_elsewhere, action.get("evidence", [])))
            severity: Severity = "info" if is_inherited or is_elsewhere else "warning"
            yield _drift(
                Code.UNVERIFIED_EVIDENCE, _path(s.DONE, action), message, fix, severity, _about(action)
            )


def _points_elsewhere(evidence: str) -> bool:
    """Whether it names something that a person can look up, and a clone cannot: a pull request, a page, a ticket."""
    kind, _ = kind_of(evidence)
    return kind == "commit" or (kind == "text" and bool(_ADDRESS.search(evidence)))


def _days(day: str, today: date) -> int:
    try:
        return (today - date.fromisoformat(day)).days
    except ValueError:
        return 0


def _name(item: StoredAction | StoredQuestion) -> str:
    return f"{item['id']} ({clip(item['text'], 100)})" if "id" in item else "An action"


def _about(item: StoredAction) -> str | None:
    return None if "id" in item else item["text"]


def _path(section: str, item: StoredAction | StoredQuestion) -> str:
    return f"{section}/{item['id']}" if "id" in item else section


def _drift(
    code: Code,
    path: str | None,
    message: str,
    fix: str,
    severity: Severity = "warning",
    about: str | None = None,
) -> Finding:
    """`about` tells apart the findings of one code and path."""
    return Finding(code=code, severity=severity, path=path, message=message, fix=fix, after=about)
