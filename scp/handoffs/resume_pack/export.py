"""Exporting a project's pack. A model's version is used only if it passes every check."""

import re
from dataclasses import dataclass, replace

from scp.codes import Code
from scp.engine.view import View, current_view
from scp.engine.workspace import Workspace
from scp.errors import ProviderError, ScpError
from scp.gate.rules.secrets import without_credentials
from scp.handoffs.refusals import secret_warnings
from scp.handoffs.resume_pack.writer import resume_pack
from scp.model.finding import Finding, from_error
from scp.model.stored import StoredState, Usage
from scp.model.warnings import warning
from scp.repo.pause_note import find_open_note
from scp.text.display import count, visible
from scp.text.encoding import clean_newlines
from scp.text.templates import read_template

_WRAPPED = re.compile(r"(`{3,})\w*\n(.*)\n\1", re.DOTALL)
_REASONS_SHOWN = 5


@dataclass(frozen=True)
class Export:
    text: str
    version: int
    findings: list[Finding]
    model: str | None = None
    """The model that wrote it. None for the deterministic pack."""
    usage: Usage | None = None


def export_resume_pack(
    workspace: Workspace,
    *,
    compact: bool = False,
    title: str | None = None,
    goal: str | None = None,
    model: str | None = None,
    api_base: str | None = None,
) -> Export:
    """Write the project's pack and, if a model is named, have it rewritten."""
    view = current_view(workspace)
    paused, unread = _read_pause(workspace, view)
    text = resume_pack(view.state, compact=compact, title=title, goal=goal, paused=paused)
    findings = [*view.findings, *unread, *secret_warnings(text, "The pack", view.config.policy)]
    waiting = workspace.store.pending(view.head)
    if waiting:
        message = f"The pack leaves out {count(len(waiting), 'proposal')} that the state does not hold yet."
        findings.append(warning(Code.PENDING_LEFT_OUT, message, "scp review"))
    own = Export(text, view.head.version, findings)
    return own if model is None else _rewrite(own, workspace, view, model, api_base)


def _read_pause(workspace: Workspace, view: View) -> tuple[str, list[Finding]]:
    """What the pause note says, or a warning that it cannot be read."""
    try:
        note = workspace.root and find_open_note(workspace.root, view.head.entry, view.state)
    except ScpError as error:
        return "", [from_error(error).as_warning()]
    return note.summary() if note else "", []


def _rewrite(own: Export, workspace: Workspace, view: View, model: str, api_base: str | None) -> Export:
    from scp.llm.ask import ask
    from scp.llm.ledger import note_spending

    rules = read_template("handoffs/resume_pack/rewrite.txt")
    messages = [{"role": "system", "content": rules}, {"role": "user", "content": own.text}]
    try:
        answer = ask(workspace, messages, model=model, api_base=api_base)
    except ProviderError as error:
        return _fall_back(own, error.message, error.fix)
    note_spending(workspace, answer.usage, "resume_pack")
    own = replace(own, usage=answer.usage)
    reply = _unwrap(answer.text)
    faults = rewrite_faults(reply, own.text, view.state)
    if not faults:
        return replace(own, text=reply, model=model)
    reasons = " ".join(f"Line {fault.line}: {fault.message}" for fault in faults[:_REASONS_SHOWN])
    why = f"Its pack has {count(len(faults), 'fault')}. {reasons}"
    return _fall_back(own, without_credentials(why, view.config.policy))


def rewrite_faults(rewritten: str, original: str, state: StoredState) -> list[Finding]:
    """Why a model's version cannot stand for the original. Empty if it can."""
    from scp.handoffs.resume_pack.faithfulness import check_faithfulness
    from scp.handoffs.resume_pack.pack import parse_pack
    from scp.handoffs.resume_pack.structure import check_pack

    pack = parse_pack(rewritten)
    return check_pack(pack, None) or check_faithfulness(pack, parse_pack(original), state)


def _unwrap(reply: str) -> str:
    """The pack, without the code fence that models like to put around it."""
    text = visible(clean_newlines(reply).strip())
    fence = _WRAPPED.fullmatch(text)
    return (fence[2] if fence else text) + "\n"


def _fall_back(own: Export, why: str, fix: str | None = None) -> Export:
    message = f"This is the deterministic pack, and not the model's. {why}"
    return replace(own, findings=[*own.findings, warning(Code.MODEL_PACK_REFUSED, message, fix)])
