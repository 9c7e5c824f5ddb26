"""Keeping a redacted text out of the reply of a session that was shown it before.

The session cannot keep the text. It keeps a trace: the text's length, and a short hash.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from hashlib import sha256

from scp.codes import Code
from scp.disk import replace_file
from scp.engine.sessions import (
    LocalSessions,
    SessionRecord,
    local_folders_of_worktrees,
    sessions_of,
)
from scp.engine.workspace import Workspace
from scp.model.canonical import strings
from scp.model.finding import Finding
from scp.model.redactor import Redactor
from scp.reply.parse import Reply

_MOST_ENDED = 1000

REPEATED = Finding(
    code=Code.REDACTED,
    severity="info",
    message="The reply repeats text that was redacted after its session started. It stays out.",
)


def leave_traces(workspace: Workspace, project: str, texts: Iterable[str]) -> None:
    """A session that has ended gets them too, since it can close again."""
    traces = {_trace(project, text) for text in texts}
    for sessions in [
        sessions_of(workspace.store),
        *map(LocalSessions, local_folders_of_worktrees(workspace)),
    ]:
        for session in [*sessions.open(), *sessions.ended(_MOST_ENDED)]:
            if not traces.issubset(session.redacted):
                sessions.update(session._replace(redacted=sorted({*session.redacted, *traces})))


def find_repeated(reply: Reply, project: str, sessions: Iterable[SessionRecord | None]) -> set[str]:
    """The texts in the reply that one of these sessions has a trace of."""
    traces = {trace for session in sessions if session for trace in session.redacted}
    found = set()
    for length in {int(trace.partition(":")[0]) for trace in traces}:
        for held in {reply.text or reply.closeout or "", *strings(reply.proposal)}:
            pieces = (held[start : start + length] for start in range(len(held) - length + 1))
            found |= {piece for piece in pieces if _trace(project, piece) in traces}
    return found


def redact_reply(reply: Reply, texts: Collection[str]) -> Reply:
    """The work output stays as it is, since it only goes back to the caller."""
    redactor = Redactor(texts)
    return reply._replace(
        proposal=redactor.in_values(reply.proposal), closeout=redactor.in_values(reply.closeout)
    )


def redact_saved_replies(workspace: Workspace, texts: Collection[str]) -> None:
    redactor = Redactor(texts)
    for path in (workspace.local / "replies").glob(f"{workspace.today()}-*.md"):
        with suppress(OSError):
            old = path.read_bytes().decode(errors="replace")
            new = redactor.in_text(old)
            if new != old:
                replace_file(path, new.encode())


def _trace(project: str, text: str) -> str:
    salted = f"{project}{text}".encode(errors="replace")
    return f"{len(text)}:{sha256(salted).hexdigest()[:12]}"
