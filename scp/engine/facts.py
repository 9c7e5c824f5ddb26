"""Gathering what the rules need to know of the working tree. This is where a write's named commands run."""

from dataclasses import replace

from scp.engine.confirmations import pin_to_commit
from scp.engine.submission import Submission
from scp.engine.workspace import Workspace
from scp.gate.rules.lessons import demote_corrections
from scp.gate.unstored_quotes import drop_quotes
from scp.model.finding import Finding
from scp.model.quotes import CheckedQuote
from scp.model.replay import apply
from scp.repo.commands import Commands
from scp.repo.evidence import check_evidence


def gather_facts(workspace: Workspace, submission: Submission, commands: Commands) -> Submission:
    """The submission with its evidence and quotes checked, and with the facts for its session's extra rules."""
    claims = submission.claims
    if claims is None:
        return submission
    draft, false_evidence = check_evidence(submission.draft, commands)
    quotes: list[CheckedQuote] = []
    if claims.quotes or any(change.brings_a_quote for change in draft.changes):
        from scp.engine.quotes import check_quotes

        draft, quotes = check_quotes(draft, claims, commands.root, workspace.config().policy)
    extracted = claims.purpose.get("source")
    if extracted and claims.state and claims.state["format"] == 1:
        draft, quotes = drop_quotes(draft, quotes)
    demotions: list[Finding] = []
    if claims.by_a_model:
        draft, demotions = demote_corrections(draft, quotes)
    draft = pin_to_commit(draft, commands.root)
    facts = submission.facts._replace(
        findings=[*submission.facts.findings, *false_evidence, *demotions],
        quotes=quotes,
        extracted=extracted,
        commands_skipped=commands.only_looks,
    )

    # An ordinary close does not pay for importing either of these.
    kind = claims.purpose.get("kind")
    if kind == "quick":
        from scp.repo.quick_task import examine_quick_task

        facts = facts._replace(
            quick_task=examine_quick_task(commands, claims.purpose, claims.session, claims.reply)
        )
    elif kind == "plan" and claims.state is not None:
        from scp.gate.rules.plans import Plan

        facts = facts._replace(plan=Plan(claims.purpose, claims.state, apply(claims.state, draft.changes)))
    return replace(submission, draft=draft, facts=facts, claims=None)
