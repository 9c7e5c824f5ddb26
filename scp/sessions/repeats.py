"""Recognising a proposal that was already sent, so that a retry applies nothing twice."""

from scp.model import sections as s
from scp.model.canonical import Doc
from scp.model.change import Change
from scp.model.finding import Finding
from scp.model.result import Result
from scp.sessions.submission import Submission
from scp.store.protocol import Head, Store

_LOOK_BACK = 200


def earlier_result(store: Store, head: Head, submission: Submission) -> Result | None:
    if not (fingerprint := submission.fingerprint):
        return None
    since_start = head.version - (
        head.version if submission.base_version is None else submission.base_version
    )
    for entry in store.walk(head.entry.hash, mentioning=fingerprint, limit=_LOOK_BACK + max(since_start, 0)):
        if entry.fingerprint != fingerprint or entry.refusal:
            continue
        # A later session, or a person's shortcut, may well ask again for what has been undone since.
        is_retry = (
            entry.session == submission.session if submission.session else submission.route.via == "close"
        )
        if is_retry or any(_still_holds(change, head.state) for change in entry.changes):
            message = f"This proposal was already applied as v{entry.version}."
            notice = Finding(code="already_applied", severity="info", message=message)
            return Result(status="unchanged", version=head.version, findings=[notice], renamed=entry.renamed)
        break
    return None


def _still_holds(change: Change, state: Doc) -> bool:
    if change.section == s.OBJECTIVE:
        return bool(state["objective"] == change.after)
    if change.section == s.EXTENSIONS:
        return bool(state["extensions"].get(change.key) == change.after)
    found = s.items(state, change.section)
    return change.before not in found if change.kind == "removed" else change.after in found
