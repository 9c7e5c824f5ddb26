"""What the library's objects share of an open project: its workspace, and who listens to it."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from scp.arguments import check_user
from scp.callbacks import call_back
from scp.codes import Code
from scp.engine import api
from scp.engine.api import Workspace
from scp.errors import ScpError
from scp.model.event import Event

Subscriber = Callable[[Event], object]


@dataclass
class Subscribers:
    callbacks: list[Subscriber] = field(default_factory=list)
    parent: "Subscribers | None" = None
    """Those of the project's database."""

    def add(self, callback: Subscriber) -> Callable[[], None]:
        self.callbacks.append(callback)

        def unsubscribe() -> None:
            with suppress(ValueError):
                self.callbacks.remove(callback)

        return unsubscribe

    def tell(self, event: Event) -> None:
        for callback in list(self.callbacks):
            call_back(callback, copy.deepcopy(event))
        if self.parent:
            self.parent.tell(event)


@dataclass(frozen=True)
class Access:
    workspace: Workspace
    subscribers: Subscribers = field(default_factory=Subscribers)

    @contextmanager
    def acting_for(self, user: str | None) -> Iterator[Workspace]:
        """The workspace for one call. Subscribers are told at its end, when no lock is held."""
        check_user(user)
        happened: list[Event] = []
        try:
            workspace = self.workspace.copy_for(user)
            workspace.on_event = happened.append
            yield workspace
        except ScpError as error:
            # A project that is deleted in the middle of a call loses its rows and its lock.
            if error.code in (Code.DAMAGED, Code.STORE_FAILED):
                api.raise_if_deleted(self.workspace)
            raise
        finally:
            for event in happened:
                self.subscribers.tell(event)
