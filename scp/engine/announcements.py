"""Saying what became of a proposal: to the log, and to whoever listens at the workspace."""

from scp import events
from scp.engine.route import Route
from scp.engine.workspace import Workspace
from scp.model.proposed import Pending, Refusal
from scp.model.result import Result


def announce(
    workspace: Workspace, result: Result, route: Route, session: str | None, settles: str | None = None
) -> None:
    """`settles` is the ID under which the proposal has waited."""
    pending_id = result.pending_id or settles
    events.emit(
        f"proposal.{result.status}",
        project=workspace.name,
        version=result.version,
        pending_id=pending_id,
        via=route.via,
        codes=[finding.code for finding in result.findings],
        dry_run=route.dry_run,
    )
    if workspace.on_event is None or route.dry_run or result.status == "unchanged":
        return
    from scp.model.event import Event

    event = Event(
        kind=result.status,
        project=workspace.name,
        version=result.version,
        author=route.author or workspace.author,
        by=route.approval.by if route.approval else None,
        agent=route.agent,
        session=session,
        pending_id=pending_id,
        changes=result.changes,
        findings=result.findings,
    )
    workspace.on_event(event)


def announce_refusal(workspace: Workspace, proposal: Pending, refusal: Refusal, result: Result) -> None:
    # `id` is the key that this event has always had.
    ids = {"id": proposal.id, "pending_id": proposal.id}
    events.emit("proposal.refused", project=workspace.name, version=result.version, **ids)
    if workspace.on_event is None:
        return
    from scp.model.event import Event

    event = Event(
        kind="refused",
        project=workspace.name,
        version=result.version,
        author=proposal.author,
        by=refusal.by,
        agent=proposal.agent,
        session=proposal.session,
        pending_id=proposal.id,
        changes=proposal.changes,
        findings=result.findings,
    )
    workspace.on_event(event)
