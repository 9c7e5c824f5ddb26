"""Answering a reply in the form that it used: JSON, or a Markdown closeout."""

from scp.codes import Code
from scp.engine.sessions import sessions_of
from scp.engine.workspace import Workspace
from scp.model.result import Result
from scp.reply.parse import Reply


def answer_in_its_form(workspace: Workspace, result: Result, reply: Reply, session: str | None) -> Result:
    """The result with its findings and repair prompt worded for Markdown, if the reply was or should have been."""
    if not (reply.is_markdown or _owes_a_closeout(workspace, reply, session)):
        return result
    from scp.render.closeout_findings import in_markdown
    from scp.render.prompt import repair_prompt

    findings = [in_markdown(finding) for finding in result.findings]
    prompt = repair_prompt(findings, result.version, "markdown") if result.repair_prompt else None
    return result.model_copy(update={"findings": findings, "repair_prompt": prompt})


def _owes_a_closeout(workspace: Workspace, reply: Reply, name: str | None) -> bool:
    """A reply that never got to either form is asked for the one that its session's prompt asked for."""
    if reply.problem is None or reply.problem.code not in (Code.NO_PROPOSAL, Code.TRUNCATED_REPLY):
        return False
    if "pmp_updates" in reply.text:
        return False
    sessions = sessions_of(workspace.store)
    session = sessions.get(name) if name else next(iter(sessions.open()), None)
    return session is not None and session.purpose.get("format") == "markdown"
