"""The state that a reader is served: the recorded one, then a branch's deferred proposals, then a hand edit."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from scp.codes import Code
from scp.config.basics import Basics, basics_of
from scp.engine.workspace import Workspace
from scp.errors import DamagedError
from scp.file_names import STATE_FILE
from scp.model.ids import IdPool
from scp.model.inherited import NOTHING_INHERITED, Inherited
from scp.model.replay import apply
from scp.model.stored import StoredState
from scp.model.warnings import warning
from scp.store.protocol import Head

if TYPE_CHECKING:
    from scp.config.load import Config
    from scp.context.marks import Watched
    from scp.engine.branches.lineage import Step
    from scp.model.change import Change
    from scp.model.decision import Record
    from scp.model.finding import Finding
    from scp.model.proposed import Origin


class View(NamedTuple):
    head: Head
    basics: Basics
    read_config: Callable[[], Config]
    """It reads the files once, and only if `basics` will not do."""
    state: StoredState
    overlay: list[Change]
    """What `state` holds beyond the recorded version."""
    findings: list[Finding]
    borrowed: dict[str, Origin] = {}
    """The IDs in `state` that deferred proposals brought."""
    records: dict[str, Record] = {}
    """The full records of the deferred decisions, which the journal does not have yet."""
    deferred: list[Step] = []
    """The deferred proposals that `state` holds."""
    blocker: DamagedError | None = None
    """What a write would raise, because of a hand edit that the gate does not pass."""
    inherited: Inherited = NOTHING_INHERITED
    watched: list[Watched] = []
    """The projects that `inherited` was read from."""

    @property
    def config(self) -> Config:
        return self.read_config()

    @property
    def with_inherited(self) -> StoredState:
        """What a pack shows and a search finds. No proposal is made against it."""
        return self.inherited.add_to(self.state)

    @property
    def base(self) -> str | None:
        """For a submission whose draft was made from `state`."""
        return None if self.overlay else self.head.entry.hash

    def free_ids(self) -> IdPool:
        return IdPool(self.state, self.head.entry.retired)


def current_view(workspace: Workspace, *, only_tells: bool = False) -> View:
    """It only looks: no named command is run. With `only_tells`, no write follows, so noted settings will do."""
    view = _own_view(workspace, only_tells)
    if not view.basics.inherit:
        return view
    from scp.engine.inheritance import read_inherited

    inherited, watched = read_inherited(
        workspace.store, view.config, lambda parent: _own_view(Workspace(parent)).state
    )
    return view._replace(inherited=inherited, watched=watched)


def recorded_view(workspace: Workspace, only_tells: bool = False) -> View:
    """The newest version alone, without deferred proposals or a hand edit."""
    store = workspace.store
    read_config = cache(store.config)
    basics = store.basics() if only_tells else basics_of(read_config())
    head = store.load()
    return View(head, basics, read_config, head.state, [], list(head.notices))


def _own_view(workspace: Workspace, only_tells: bool = False) -> View:
    view = recorded_view(workspace, only_tells)
    if view.head.edit is None and view.basics.branches != "defer":
        return view
    return _with_unrecorded_work(workspace, view)


def _with_unrecorded_work(workspace: Workspace, view: View) -> View:
    # Only these cases need the gate, whose import would slow every session's start.
    from scp.engine.branches.deferred import Branch, read_branch, warn_of_arrivals
    from scp.engine.hand_edits import read_hand_edit, stop_unless_passed
    from scp.gate.diff import diff
    from scp.repo.commands import Commands

    store, config, head = workspace.store, view.config, view.head
    if workspace.defers(config):
        branch = read_branch(store, config, head)
    else:
        branch = Branch(head, findings=warn_of_arrivals(store, config, head))
    view = view._replace(
        state=branch.head.state,
        overlay=diff(head.state, branch.head.state),
        findings=[*view.findings, *branch.findings],
        borrowed=branch.borrowed,
        deferred=branch.steps,
        records={record.id: record for step in branch.steps for record in step.draft.records},
    )
    if head.edit is None:
        return view

    commands = Commands(workspace.root, config.settings, only_looks=True)
    verdict = branch.gate(store, config, read_hand_edit(workspace, head, commands))
    try:
        stop_unless_passed(verdict)
    except DamagedError as error:
        notice = _notice(f"{error.message} The recorded v{head.version} is shown instead.", error.fix)
        return view._replace(findings=[*view.findings, notice], blocker=error)
    if not verdict.draft.changes:
        return view
    outlook = "The gate passes the edit, and the next write records it."
    if commands.skipped:
        outlook = f"The next write records the edit if these commands pass: {', '.join(commands.skipped)}."
    notice = _notice(f"{STATE_FILE} was edited by hand. {outlook}")
    state = apply(view.state, verdict.draft.changes)
    return view._replace(state=state, overlay=diff(head.state, state), findings=[*view.findings, notice])


def _notice(message: str, fix: str | None = None) -> Finding:
    return warning(Code.HAND_EDIT, message, fix, file=STATE_FILE)
