"""Closing a session: from a reply, or a bare proposal, to a result."""

from dataclasses import replace
from pathlib import Path

from scp.codes import Code
from scp.disk import local_folder, replace_file
from scp.engine.announcements import announce
from scp.engine.base import Told, read_on_its_base
from scp.engine.commit import commit
from scp.engine.conversations import note_closeout, note_extracted
from scp.engine.drafts import Reading
from scp.engine.hand_edits import prepare_commands
from scp.engine.redacted_sessions import REPEATED, find_repeated, redact_reply, redact_saved_replies
from scp.engine.repairs import answer_in_its_form
from scp.engine.results import rejection
from scp.engine.route import Route
from scp.engine.sessions import NO_SESSION, sessions_of
from scp.engine.view import View, current_view
from scp.engine.workspace import Workspace
from scp.gate.intake import Intake, check_storable, take_in
from scp.gate.judge import apply_policy
from scp.limits import PROPOSAL_BYTES, REPLY_BYTES
from scp.model.canonical import digest
from scp.model.finding import Finding
from scp.model.proposal import Proposal
from scp.model.result import Result
from scp.reply.answer import holds_a_proposal, read_plain_answer
from scp.reply.parse import Reply, as_proposal, oversized_reply, parse_reply
from scp.text.encoding import decode


def close(
    workspace: Workspace, text: str, route: Route, session: str | None = None, *, current: bool = False
) -> Result:
    """The reply is saved before anything else, so its work output survives a rejection or a crash."""
    saved, warnings = (None, []) if route.dry_run else save_reply(workspace, text)
    result = close_reply(workspace, parse_reply(text), route, Told(session, current))
    return result.with_findings(warnings).model_copy(update={"reply_file": saved})


def close_file(
    workspace: Workspace, data: bytes, name: str, route: Route, session: str | None, *, current: bool
) -> Result:
    if len(data) > REPLY_BYTES:
        return close_reply(workspace, oversized_reply(), route, Told())
    return close(workspace, decode(data, name), route, session, current=current)


def close_answer(workspace: Workspace, answer: str, route: Route) -> Result | None:
    if not holds_a_proposal(answer):
        return None
    # An agent's instructions ask for no consistency check, so none is missed.
    reply = parse_reply(answer)._replace(whole=False)
    plain = read_plain_answer(reply)
    if plain is not None:
        return Result(status="unchanged", version=workspace.store.load().version, work_output=plain)
    saved, _ = save_reply(workspace, answer)
    result = close_reply(workspace, reply, route, Told(NO_SESSION))
    return result.model_copy(update={"reply_file": saved})


def propose(
    workspace: Workspace,
    proposal: object,
    route: Route,
    session: str | None = None,
    *,
    view: View | None = None,
) -> Result:
    """A proposal on its own. Unless it names its base, it is against `view`, by default the current one."""
    reply = parse_reply(proposal) if isinstance(proposal, str) else Reply(proposal=as_proposal(proposal))
    return close_reply(workspace, reply, route, Told(session, use_sessions=False), view)


def close_reply(
    workspace: Workspace, reply: Reply, route: Route, told: Told, view: View | None = None
) -> Result:
    """Find the reply's base, make its draft there, and commit that."""
    view = view or current_view(workspace)
    answer = _read_chat(workspace, reply, route, told)
    if answer is not None:
        return Result(
            status="unchanged", version=view.head.version, work_output=answer, dry_run=route.dry_run
        )
    if reply.problem:
        problems = [reply.problem]
    else:
        problems = check_storable(reply.closeout, "The closeout", PROPOSAL_BYTES)
    if problems:
        result = rejection(apply_policy(problems, view.config.policy), view.head.version)
        result = answer_in_its_form(workspace, result, reply, told.session)
        announce(workspace, result, route, told.session if told.session != NO_SESSION else None)
        return result.model_copy(update={"work_output": reply.work_output, "dry_run": route.dry_run})

    intake = _take_in(reply)
    reading = read_on_its_base(workspace, view, reply, intake, route, told)
    repeated = find_repeated(reply, view.head.entry.project, [reading.session, *reading.rivals])
    if repeated:
        reply = redact_reply(reply, repeated)
        intake = _take_in(reply)
        reading = read_on_its_base(workspace, view, reply, intake, route, told).with_findings([REPEATED])
        if not route.dry_run:
            redact_saved_replies(workspace, repeated)
    submission = reading.submission.with_findings(view.head.notices)
    if not intake.findings:
        submission = replace(submission, fingerprint=digest(reply.closeout or reply.proposal)[:32])

    result = commit(workspace, submission, prepare_commands(workspace, view.config, view.head))
    result = answer_in_its_form(workspace, result, reply, told.session)

    is_repeat = any(finding.code == Code.ALREADY_APPLIED for finding in result.findings)
    if result.status != "rejected" and not (route.dry_run or is_repeat):
        _note_close(workspace, reading, result, is_a_pack=reply.closeout is not None)
    if result.status != "rejected" and not route.dry_run and workspace.root:
        _note_what_is_covered(workspace.root, reading)
    consistency = reading.consistency if reply.whole or reading.consistency.present else None
    return result.model_copy(update={"work_output": reply.work_output, "consistency": consistency})


def save_reply(workspace: Workspace, text: str) -> tuple[str | None, list[Finding]]:
    """Where the reply is kept, or a warning that it could not be."""
    if not workspace.keeps_replies or not text.strip() or len(text) > REPLY_BYTES:
        return None, []
    path = workspace.local / "replies" / f"{workspace.today()}-{digest(text)[:8]}.md"
    try:
        local_folder(workspace.local)
        replace_file(path, text.encode(errors="replace"))
    except OSError as error:
        message = f"The reply could not be saved in {path.parent}: {error.strerror}."
        warning = Finding(
            code=Code.REPLY_NOT_SAVED, severity="warning", message=message, fix="Keep your copy."
        )
        return None, [warning]
    return str(path), []


def _take_in(reply: Reply) -> Intake:
    return take_in(reply.proposal) if reply.closeout is None else Intake(Proposal(), [])


def _read_chat(workspace: Workspace, reply: Reply, route: Route, told: Told) -> str | None:
    """The plain answer that a chat's reply is, if it has nothing to record. Its session then ends."""
    answer = read_plain_answer(reply) if told.session and told.use_sessions else None
    if answer is None:
        return None
    sessions = sessions_of(workspace.store)
    session = sessions.get(told.session or "")
    if session is None or not session.purpose.get("chat"):
        return None
    if not route.dry_run:
        sessions.close(session)
    return answer


def _note_close(workspace: Workspace, reading: Reading, result: Result, *, is_a_pack: bool) -> None:
    """The session's next close builds on this one."""
    sessions = sessions_of(workspace.store)
    session = reading.session
    if session:
        if not reading.rivals:
            session = session.having_written(result.changes).having_added(result.changes, result.renamed)
        sessions.close(session.having_closed())
    if is_a_pack:
        # Whichever chat it was, its next pack has the next number.
        for rival in reading.rivals:
            sessions.update(rival.having_closed())


def _note_what_is_covered(root: Path, reading: Reading) -> None:
    """An extract of a file or a conversation says nothing of the other work in this folder."""
    source = reading.session.purpose.get("source", "") if reading.session else ""
    kind, _, name = source.partition(":")
    if kind == "conversation":
        note_extracted(root, name)
    elif kind != "file":
        note_closeout(root)
