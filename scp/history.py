"""The calls of a `Project` that read its history, undo a version or redact a text."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import overload

from scp import shapes
from scp.access import Access
from scp.arguments import as_id, checked
from scp.callbacks import awaitable, off_the_loop
from scp.engine import api
from scp.engine.api import Route, Workspace
from scp.errors import UsageError
from scp.model.proposed import Approval
from scp.model.result import Result


class History:
    def __init__(self, _workspace: Workspace) -> None:
        self._workspace = _workspace
        self._access = Access(_workspace)

    @overload
    def show(self, item_id: None = None, *, at: int | None = None) -> shapes.Snapshot: ...
    @overload
    def show(self, item_id: str, *, at: int | None = None) -> shapes.Item: ...
    @checked
    def show(self, item_id: str | None = None, *, at: int | None = None) -> shapes.Snapshot | shapes.Item:
        """The whole state, or one item in full: now, or as it was `at` a version."""
        view = api.view(self._workspace, at)
        if item_id is None:
            return shapes.Snapshot(version=view.head.version, state=deepcopy(view.state))
        return deepcopy(api.look_up(self._workspace, view, as_id(item_id)).stored())

    @checked
    def log(self, limit: int | None = 20) -> list[shapes.Entry]:
        """The journal's entries, newest first. With a limit of None or 0, all of them."""
        from scp.render.history import show_entry

        if limit is not None and limit < 0:
            raise UsageError("The limit cannot be negative.")
        entries = api.log(self._workspace, api.recorded(self._workspace), limit or None)
        return deepcopy([show_entry(entry) for entry in entries])

    @checked
    def diff(self, old: int, new: int | None = None) -> list[shapes.Change]:
        """What changed between two versions, item by item. `new` is by default the current one."""
        view = api.recorded(self._workspace)
        new = view.head.version if new is None else new
        changes = api.compare(self._workspace, view, old, new)
        return deepcopy([change.shown() for change in changes])

    @checked
    def why(self, item_id: str) -> shapes.ItemHistory:
        """An item with its `history`: each change, who made and approved it, and the decisions behind it."""
        return deepcopy(api.why(self._workspace, api.view(self._workspace), as_id(item_id)).stored())

    @checked
    def revert(
        self, version: int, *, reason: str | None = None, author: str | None = None, dry_run: bool = False
    ) -> Result:
        """Undo one version by proposing its inverse. It goes through the gate, and may wait for a person."""
        route = Route("revert", dry_run=dry_run)
        with self._access.acting_for(author) as workspace:
            return deepcopy(api.revert(workspace, version, route, reason))

    @checked
    def redact(
        self,
        texts: str | Sequence[str],
        *,
        reason: str,
        by: str | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Replace these texts with [redacted] in every version, on the word of the person `by`.

        It cannot be undone. Never offer this to a model as a tool.
        """
        from scp.redaction.redact import redact

        given = texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
        listed = list(given)
        if not all(isinstance(text, str) for text in listed):
            raise UsageError("Each passage to redact must be text.")
        with self._access.acting_for(by) as workspace:
            route = Route("redact", approval=Approval(by=workspace.author, how="library"), dry_run=dry_run)
            result = redact(workspace, listed, reason, route)
            api.forget_index(workspace)
            return result

    alog = awaitable(log)
    adiff = awaitable(diff)
    awhy = awaitable(why)
    arevert = awaitable(revert)
    aredact = awaitable(redact)

    @overload
    async def ashow(self, item_id: None = None, *, at: int | None = None) -> shapes.Snapshot: ...
    @overload
    async def ashow(self, item_id: str, *, at: int | None = None) -> shapes.Item: ...
    async def ashow(
        self, item_id: str | None = None, *, at: int | None = None
    ) -> shapes.Snapshot | shapes.Item:
        return await off_the_loop(lambda: self.show(item_id, at=at))
