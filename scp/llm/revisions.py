"""Asking a model for a plan, a draft or an extract, and sending a rejected one back at most twice."""

from collections.abc import Callable

from scp.engine import api
from scp.engine.route import Route
from scp.engine.start import Started
from scp.engine.workspace import Workspace
from scp.llm.ask import ask
from scp.llm.ledger import note_spending
from scp.llm.repair import MOST_REPAIRS
from scp.llm.usage import run_usage
from scp.model.result import Result
from scp.model.stored import Usage
from scp.render.findings import findings_text
from scp.text.templates import fill_template

_ATTEMPTS = 1 + MOST_REPAIRS


def answer_session(
    workspace: Workspace,
    started: Started,
    route: Route,
    model: str,
    api_base: str | None,
    template: str | None = None,
    before_last: Callable[[], None] | None = None,
) -> Result:
    """Close the session with the model's reply. `before_last` is called if it comes to the last attempt."""

    def close(reply: str, usage: Usage, is_last: bool) -> Result:
        if is_last and before_last:
            before_last()
        return api.close(workspace, reply, route._replace(usage=usage), started.session)

    try:
        result, usage = ask_until_accepted(workspace, started.prompt.text, close, model, api_base, template)
    finally:
        # Left open, it could be taken for the session of a later reply.
        api.end_session(workspace, started.session)
    if result.status in ("rejected", "unchanged") or route.dry_run:
        note_spending(workspace, usage, result.status)
    return result


def ask_until_accepted(
    workspace: Workspace,
    prompt: str,
    submit: Callable[[str, Usage, bool], Result],
    model: str | None,
    api_base: str | None,
    template: str | None,
) -> tuple[Result, Usage]:
    """`submit` is given each reply, the usage so far, and whether this is the last attempt.

    `template` asks for a revision. With none, the gate's own repair prompt does.
    """
    messages = [{"role": "user", "content": prompt}]
    calls = []
    work = ""
    for attempt in range(1, _ATTEMPTS + 1):
        answer = ask(workspace, messages, model=model, api_base=api_base)
        calls.append(answer.usage)
        usage = run_usage(answer.usage["model"], calls)
        result = submit(answer.text, usage, attempt == _ATTEMPTS)
        work = result.work_output or work
        request = _ask_for_revision(result, template)
        if not request:
            break
        messages += [{"role": "assistant", "content": answer.text}, {"role": "user", "content": request}]
    return result.model_copy(update={"attempts": attempt, "usage": usage, "work_output": work}), usage


def _ask_for_revision(result: Result, template: str | None) -> str | None:
    errors = [finding for finding in result.findings if finding.severity == "error"]
    if errors and template:
        return fill_template(template, findings=findings_text(errors[:30]))
    return result.repair_prompt
