"""A database of many projects, as a service uses it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from scp import events
from scp.access import Subscriber, Subscribers
from scp.arguments import check_rules, checked
from scp.callbacks import awaitable
from scp.engine import api
from scp.errors import DamagedError, NoProjectError
from scp.model.review import Rule
from scp.model.state import State
from scp.project import Project
from scp.shapes import ProjectPending


class Database:
    """Its projects are apart: they read no file, run no command and keep nothing on this machine's disk.

    Keep one for the life of the program, since it holds the connections. `rules` hold in every project.
    """

    @checked
    def __init__(self, url: str, *, rules: Sequence[Rule] = ()) -> None:
        self._pool = api.connect(url)
        # A SQLite path is made absolute, so that a change of folder does not change the database.
        self._url = self._pool.address.shown if self._pool.address.path else url
        self._rules = check_rules(rules)
        self._subscribers = Subscribers()

    def __repr__(self) -> str:
        return f"Database({self._pool.address.shown!r})"

    @checked
    def open(self, name: str, *, rules: Sequence[Rule] = ()) -> Project:
        """Open a project. It is cheap enough to do for each request."""
        all_rules = [*self._rules, *check_rules(rules)]
        return self._adopt(Project.open(self._url, name=name, root=None, rules=all_rules, keep_replies=False))

    @checked
    def init(
        self,
        name: str,
        state: Mapping[str, Any] | State | None = None,
        *,
        policy: str | Mapping[str, Any] | None = None,
        rules: Sequence[Rule] = (),
        author: str | None = None,
    ) -> Project:
        """Start a project, and the tables if there are none. It never overwrites one."""
        project = Project.init(
            self._url,
            state,
            name=name,
            policy=policy,
            root=None,
            rules=[*self._rules, *check_rules(rules)],
            keep_replies=False,
            author=author,
        )
        return self._adopt(project)

    def projects(self) -> list[str]:
        """The names of all projects, in order."""
        return api.project_names(self._pool)

    def pending(self) -> list[ProjectPending]:
        """Every project's waiting proposals, as `Project.review` gives them, each with its `project`."""
        found: list[ProjectPending] = []
        for name in api.project_names(self._pool, with_pending=True):
            try:
                waiting = self.open(name).review()
            except NoProjectError:
                continue
            except DamagedError:
                events.log_failure(f"The pending proposals of {name} cannot be read.")
                continue
            found += [{**proposal, "project": name} for proposal in waiting]
        return found

    @checked
    def delete(self, name: str) -> None:
        """Delete a project with its history, sessions and pending proposals. It cannot be undone."""
        api.delete_project(self._url, name, root=None)

    @checked
    def subscribe(self, callback: Subscriber) -> Callable[[], None]:
        """As `Project.subscribe`, for every project that this object opens."""
        return self._subscribers.add(callback)

    def _adopt(self, project: Project) -> Project:
        project._access.subscribers.parent = self._subscribers
        return project

    aopen = awaitable(open)
    ainit = awaitable(init)
    aprojects = awaitable(projects)
    apending = awaitable(pending)
    adelete = awaitable(delete)
