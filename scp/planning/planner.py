"""What a model is asked for: a plan, and verdicts on coverage."""

from functools import partial

from scp.engine import api
from scp.engine.route import Route
from scp.engine.workspace import Workspace
from scp.llm.ask import ask
from scp.llm.ledger import note_spending
from scp.llm.revisions import answer_session
from scp.model.result import Result
from scp.planning.plan import Planning


def run_plan(
    workspace: Workspace, planning: Planning, route: Route, *, model: str, api_base: str | None = None
) -> Result:
    """After the last revision, what the contract still lacks is a caveat. The gate's own rules always hold."""
    started = planning.started
    allow_caveats = partial(api.allow_caveats, workspace, started.session)
    template = "planning/templates/revise.txt"
    try:
        return answer_session(
            workspace, started, route, model, api_base, template, partial(allow_caveats, True)
        )
    finally:
        allow_caveats(False)


def ask_for_verdicts(workspace: Workspace, model: str, api_base: str | None, prompt: str) -> str:
    answer = ask(workspace, [{"role": "user", "content": prompt}], model=model, api_base=api_base)
    note_spending(workspace, answer.usage, "coverage")
    return answer.text
