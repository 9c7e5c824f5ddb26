"""A managed session: start it, call a model, gate the reply, repair it, and account for the cost."""

from collections.abc import Callable
from contextlib import suppress

from scp.codes import Code
from scp.engine import api
from scp.engine.route import Route
from scp.engine.view import current_view
from scp.engine.workspace import Workspace
from scp.errors import ProviderError, ScpError
from scp.llm.caller import Caller
from scp.llm.endpoint import endpoint_for
from scp.llm.ledger import note_spending
from scp.llm.opinion import WORK_OUTPUT, decision_texts, opinion_failed, opinion_on
from scp.llm.prices import caches_prefix
from scp.llm.prompt_cache import is_warm, note_cached
from scp.llm.repair import Conversation
from scp.llm.request import OnText
from scp.llm.routing import Hints, choose_model, override_settings
from scp.model.finding import Finding, from_error
from scp.model.proposed import Approval
from scp.model.result import Result
from scp.model.sections import DECISIONS
from scp.render.tokens import estimate_tokens


def run_session(
    workspace: Workspace,
    task: str | None,
    *,
    model: str | None = None,
    api_base: str | None = None,
    agent: str | None = None,
    budget: int | None = None,
    profile: str | None = None,
    needs_thinking: bool = False,
    second_opinion: bool = False,
    deadline: float | None = None,
    max_tokens: int | None = None,
    token_cap: int | None = None,
    cost_cap: float | None = None,
    chat: bool = False,
    approval: Approval | None = None,
    dry_run: bool = False,
    on_text: OnText | None = None,
    on_answer: OnText | None = None,
    on_progress: Callable[[str], None] = lambda _: None,
) -> Result:
    """A rejection is a result. An error or Ctrl-C after the first call has a `result` with what was kept.

    The first reply is streamed to `on_text`, and without its proposal to `on_answer`. Options left at None
    come from `scp.toml`.
    """
    limits = {"deadline": deadline, "max_tokens": max_tokens, "token_cap": token_cap, "cost_cap": cost_cap}
    settings = override_settings(workspace.store.config().settings.models, profile=profile, **limits)
    blocker = api.view(workspace).blocker
    if blocker:
        # No reply could be recorded, so none is paid for.
        raise blocker
    started = api.start(workspace, task, agent=agent, budget=budget, purpose={"chat": True} if chat else None)
    try:
        warm = is_warm(workspace.store.local, started.prompt, settings.fast)
        hints = Hints(estimate_tokens(started.prompt.text), needs_thinking, warm)
        name, reasons = choose_model(settings, model, hints)
        caller = Caller(endpoint_for(name, api_base, settings), settings, on_progress, workspace.name)
        on_progress(" ".join([*reasons, f"Calling {name} in session {started.session}."]))
        route = Route("run", agent, approval, dry_run=dry_run)
        result = _converse(Conversation(workspace, task, started, caller, route, on_text, on_answer))
        is_cached = caller.used_cache or caches_prefix(name, estimate_tokens(started.prompt.stable))
        if is_cached and not workspace.store.is_apart:
            note_cached(workspace.local, started.prompt, name)
    finally:
        # Left open, it could be taken for the session of a later reply. It can still be closed by name.
        api.end_session(workspace, started.session)
    opinions = _opinion(workspace, caller, result) if second_opinion else []
    findings = dict.fromkeys([*result.findings, *started.findings, *opinions])
    return result.model_copy(update={"findings": list(findings)})


def _converse(conversation: Conversation) -> Result:
    try:
        result = conversation.hold()
    except BaseException as error:
        cause = error if isinstance(error, ScpError) else ScpError("Interrupted.", code=Code.INTERRUPTED)
        version = conversation.started.briefing.view.head.version
        stopped = _find_commit(conversation) or Result(status="rejected", version=version)
        stopped = stopped.model_copy(update={"findings": [from_error(cause)]})
        outcome = "applied" if stopped.status == "applied" else cause.code
        error.result = _account_for(conversation, stopped, outcome)  # type: ignore[attr-defined]
        raise
    return _account_for(conversation, result, "dry_run" if result.dry_run else result.status)


def _find_commit(conversation: Conversation) -> Result | None:
    """Ctrl-C can come just after the commit, and then it would be false to say that nothing changed."""
    store, started = conversation.workspace.store, conversation.started
    with suppress(ScpError):
        head, base = store.load(), started.briefing.view.head.entry.hash
        for entry in store.walk(head.entry.hash, mentioning=started.session, stop=base):
            if entry.session == started.session and not entry.refusal:
                return Result(status="applied", version=head.version, changes=entry.changes)
    return None


def _account_for(conversation: Conversation, result: Result, outcome: str) -> Result:
    usage = conversation.caller.usage
    if outcome not in ("applied", "pending", "deferred"):
        note_spending(conversation.workspace, usage, outcome)
    return result.model_copy(
        update={
            "work_output": conversation.first.work_output if conversation.first else "",
            "reply_file": conversation.reply_file,
            "findings": [*result.findings, *conversation.warnings],
            "attempts": usage["attempts"],
            "usage": usage,
        }
    )


def _opinion(workspace: Workspace, caller: Caller, result: Result) -> list[Finding]:
    """It comes last and within the same deadline and caps, so it can never cost a run its result."""
    added = [
        change.after for change in result.changes if (change.section, change.kind) == (DECISIONS, "added")
    ]
    texts = {**({WORK_OUTPUT: result.work_output} if result.work_output else {}), **decision_texts(added)}
    try:
        return opinion_on(workspace, caller, current_view(workspace).state, texts)
    except ProviderError as error:
        return [opinion_failed(error)]
    except KeyboardInterrupt as error:
        error.result = result  # type: ignore[attr-defined]
        raise
