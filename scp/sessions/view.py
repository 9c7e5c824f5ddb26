"""The state that a reader is served: the recorded one, then a branch's deferred proposals, then a hand edit."""

from dataclasses import dataclass, field, replace

from scp.config.load import Config
from scp.model.canonical import Doc
from scp.model.change import Change
from scp.model.decision import Record
from scp.model.entry import Origin
from scp.model.finding import Finding
from scp.model.replay import apply
from scp.sessions.workspace import Workspace
from scp.store.protocol import Head
from scp.store.state_file import STATE_FILE


@dataclass(frozen=True)
class View:
    head: Head
    config: Config
    state: Doc
    overlay: list[Change]
    """What `state` holds beyond the recorded version."""
    findings: list[Finding]
    borrowed: dict[str, Origin] = field(default_factory=dict)
    """The IDs in `state` that deferred proposals brought."""
    records: dict[str, Record] = field(default_factory=dict)
    """The full records of the deferred decisions, which the journal does not have yet."""

    @property
    def base(self) -> str | None:
        """For a submission whose draft was made from `state`."""
        return None if self.overlay else self.head.entry.hash


def current_view(workspace: Workspace) -> View:
    config, head = workspace.store.config(), workspace.store.load()
    if head.edit is None and config.settings.branches != "defer":
        return View(head, config, head.state, [], list(head.notices))
    return _overlaid_view(workspace, config, head)


def _overlaid_view(workspace: Workspace, config: Config, head: Head) -> View:
    # Only these cases need the gate, whose import would slow every session's start.
    from scp.gate.diff import diff
    from scp.sessions.deferring import branch_of
    from scp.sessions.gating import gate
    from scp.sessions.hand_edits import blocked_by, hand_edit

    branch = branch_of(workspace.store, config, head)
    state, records = branch.head.state, {r.id: r for step in branch.steps for r in step.draft.records}
    overlay = diff(head.state, state) if branch.steps else []
    view = View(head, config, state, overlay, [*head.notices, *branch.findings], branch.borrowed, records)
    if head.edit is None:
        return view
    verdict = gate(workspace.store, config, branch.head, branch.fitted(hand_edit(workspace, config, head)))
    if verdict.rejected or verdict.waits:
        stop = blocked_by(verdict)
        message = f"{stop.message} The recorded v{head.version} is shown instead."
        return replace(view, findings=[*view.findings, _notice(message, stop.fix)])
    if changes := verdict.draft.changes:
        notice = _notice(
            f"{STATE_FILE} was edited by hand. The gate passes the edit, and the next write records it."
        )
        state = apply(state, changes)
        return replace(view, state=state, overlay=diff(head.state, state), findings=[*view.findings, notice])
    return view


def _notice(message: str, fix: str | None = None) -> Finding:
    return Finding(code="hand_edit", severity="warning", message=message, fix=fix, file=STATE_FILE)
