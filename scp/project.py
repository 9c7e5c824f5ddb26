"""The library's facade. It holds no rules: each method hands over to a room."""

import os
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scp import shapes
from scp.access import Subscriber
from scp.arguments import as_seed, check_rules, check_user, checked
from scp.callbacks import awaitable, off_the_loop, waiting_for
from scp.codes import Code
from scp.engine import api
from scp.engine.api import Root, Route
from scp.errors import InputError, UsageError
from scp.history import History
from scp.model.canonical import canonical
from scp.model.proposal import Proposal
from scp.model.proposed import Approval
from scp.model.result import Result
from scp.model.review import Rule
from scp.model.state import State
from scp.model.stored import Purpose, ReplyFormat
from scp.render.findings import findings_text
from scp.session import Session, session_of
from scp.text.display import clip, one_line

if TYPE_CHECKING:
    from scp.audit.report import Report

Files = Sequence[str | os.PathLike[str]]


class Project(History):
    """A project's memory. One instance can be shared by threads. What it returns is the caller's own copy."""

    def __repr__(self) -> str:
        return f"Project({self.name!r})"

    # Opening

    @classmethod
    @checked
    def open(
        cls,
        location: str | os.PathLike[str] = ".",
        *,
        name: str | None = None,
        root: Root = ...,
        rules: Sequence[Rule] = (),
        keep_replies: bool = True,
    ) -> "Project":
        """Open the project at or above a folder, or the one called `name` at a database's URL.

        `root` is a database project's working tree: by default the one around the current folder. With None,
        the project reads no file and runs no command. The gate runs `rules` on every write.
        """
        workspace = api.open_project(location, name, root=root, rules=check_rules(rules))
        workspace.keeps_replies = keep_replies
        return cls(workspace)

    @classmethod
    @checked
    def init(
        cls,
        location: str | os.PathLike[str] = ".",
        state: Mapping[str, Any] | State | None = None,
        *,
        name: str | None = None,
        policy: str | Mapping[str, Any] | None = None,
        root: Root = ...,
        rules: Sequence[Rule] = (),
        keep_replies: bool = True,
        author: str | None = None,
    ) -> "Project":
        """Start a project. It never overwrites one, and with no `state` it adopts a bare state file."""
        check_user(author)
        workspace, result = api.create_project(
            location,
            as_seed(state),
            name=name,
            policy=dict(policy) if isinstance(policy, Mapping) else policy,
            root=root,
            rules=check_rules(rules),
            author=author,
        )
        if result.status == "rejected":
            raise InputError(
                f"The first state was rejected:\n{findings_text(result.findings)}", code=Code.REJECTED
            )
        workspace.keeps_replies = keep_replies
        return cls(workspace)

    @property
    def name(self) -> str:
        """The project's name in its database, or its folder's."""
        return self._workspace.name

    @property
    def root(self) -> Path | None:
        """The working tree that evidence and artifacts refer to. A project in a database may have none."""
        return self._workspace.root

    @checked
    def subscribe(self, callback: Subscriber) -> Callable[[], None]:
        """Call a function, sync or async, with an `Event` for each proposal made through this object.

        Returns a function that unsubscribes it.
        """
        return self._access.subscribers.add(callback)

    # Sessions and proposals

    @checked
    def start(
        self,
        task: str | None = None,
        *,
        agent: str | None = None,
        author: str | None = None,
        budget: int | None = None,
        files: Files = (),
        format: ReplyFormat = "json",
        chat: bool | None = None,
    ) -> Session:
        """Open a session, with a prompt that holds the pack and what bears on the task and the files.

        `author` is the user whom the journal credits. With `format="markdown"`, the prompt asks for the whole
        updated pack in place of a JSON proposal. With `chat`, which is the default where `root=None`, a plain
        answer is `unchanged` and not rejected.
        """
        purpose = Purpose(chat=True) if self._is_chat(chat) else None
        with self._access.acting_for(author) as workspace:
            started = api.start(
                workspace, task, agent=agent, budget=budget, format=format, files=files, purpose=purpose
            )
        return session_of(started, self._access, author)

    def session(self, session_id: str) -> Session:
        """A session that was started earlier, in any process, so that it can be closed."""
        record = api.find_session(self._workspace, str(session_id))
        if record is None:
            raise UsageError(
                f"{self.name} has no session {clip(one_line(str(session_id)), 40)}.",
                fix="A session is kept for 30 days. Start a new one.",
                code=Code.UNKNOWN_SESSION,
            )
        return Session(record.id, record.version, "", [], "", [], self._access, record.author)

    @checked
    def propose(
        self,
        proposal: Mapping[str, Any] | Proposal | str,
        *,
        agent: str | None = None,
        author: str | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Gate a proposal and record it. Unless it names a session, it is against the current version."""
        if isinstance(proposal, Proposal):
            proposal = proposal.model_dump(mode="json", by_alias=True, exclude_unset=True)
        raw = dict(proposal) if isinstance(proposal, Mapping) else proposal
        with self._access.acting_for(author) as workspace:
            return deepcopy(api.propose(workspace, raw, Route("library", agent, dry_run=dry_run)))

    @checked
    def run(
        self,
        task: str | None = None,
        *,
        model: str | None = None,
        api_base: str | None = None,
        agent: str | None = None,
        author: str | None = None,
        budget: int | None = None,
        chat: bool | None = None,
        profile: str | None = None,
        second_opinion: bool = False,
        max_tokens: int | None = None,
        deadline: float | None = None,
        token_cap: int | None = None,
        cost_cap: float | None = None,
        on_text: Callable[[str], object] | None = None,
        on_answer: Callable[[str], object] | None = None,
    ) -> Result:
        """Start a session, call the model, gate its reply and have it repaired. It needs the `llm` extra.

        `on_text` gets the reply as it streams, and `on_answer` the same without the proposal. What is left at
        None comes from `scp.toml`.
        """
        from scp.llm.run import run_session

        with self._access.acting_for(author) as workspace:
            result = run_session(
                workspace,
                task,
                model=model,
                api_base=api_base,
                agent=agent,
                budget=budget,
                chat=self._is_chat(chat),
                profile=profile,
                second_opinion=second_opinion,
                max_tokens=max_tokens,
                deadline=deadline,
                token_cap=token_cap,
                cost_cap=cost_cap,
                on_text=waiting_for(on_text) if on_text else None,
                on_answer=waiting_for(on_answer) if on_answer else None,
            )
            return deepcopy(result)

    def _is_chat(self, chat: bool | None) -> bool:
        return self._workspace.store.is_apart if chat is None else chat

    # Approvals

    def review(self) -> list[shapes.Pending]:
        """The proposals that wait, each with its `id`, and the `changes` and `findings` it would have now."""
        return deepcopy([waiting.stored() for waiting in api.review(self._workspace)])

    def approve(self, pending_id: str, *, by: str | None = None) -> Result:
        """Apply a pending proposal on the word of the person `by`. Never offer this to a model as a tool."""
        with self._access.acting_for(by) as workspace:
            approval = Approval(by=workspace.author, how="library")
            return deepcopy(api.approve(workspace, str(pending_id), approval))

    @checked
    def reject(
        self, pending_id: str, *, reason: str | None = None, by: str | None = None, keep_rest: bool = False
    ) -> Result:
        """Refuse a pending proposal. The journal records the refusal.

        `keep_rest` refuses only the protected part and what depends on it, and gates the rest.
        """
        with self._access.acting_for(by) as workspace:
            return api.reject(workspace, str(pending_id), reason, keep_rest=keep_rest)

    # Looking

    @property
    def state(self) -> State:
        """The current state, read afresh. Changing the copy changes nothing."""
        return State.model_validate_json(canonical(api.view(self._workspace).state))

    @checked
    def search(self, text: str, *, limit: int = 5, semantic: bool = False) -> list[shapes.Hit]:
        """Items and artifact sections, best first, each with `id`, `kind`, `title`, `status` and `score`."""
        view = api.view(self._workspace)
        hits = api.search(self._workspace, view, text, limit=limit, semantic=semantic)
        return [hit.stored() for hit in hits]

    @checked
    def context(
        self, task: str | None = None, *, files: Files = (), limit: int = 5, budget: int | None = None
    ) -> shapes.Context:
        """What bears on a task and on files: ranked `items`, and a `text` that is empty unless one clearly applies.

        A relative path starts at the project's root, and a file need not exist. It opens no session.
        """
        return api.context(self._workspace, task, files, limit=limit, budget=budget).shown

    @checked
    def check(self, *, base: str | None = None) -> "Report":
        """Verify the project as `scp check` does. The report has `ok` and `findings`."""
        from scp.audit.check import check

        return check(self._workspace.store, base=base)

    def audit(self) -> "Report":
        """All of `check`, a full replay, and drift."""
        from scp.audit.audit import audit

        return audit(self._workspace.store)

    # The awaitable twins

    astart = awaitable(start)
    asession = awaitable(session)
    apropose = awaitable(propose)
    areview = awaitable(review)
    aapprove = awaitable(approve)
    areject = awaitable(reject)
    asearch = awaitable(search)
    acontext = awaitable(context)
    acheck = awaitable(check)
    aaudit = awaitable(audit)

    @classmethod
    async def aopen(
        cls,
        location: str | os.PathLike[str] = ".",
        *,
        name: str | None = None,
        root: Root = ...,
        rules: Sequence[Rule] = (),
        keep_replies: bool = True,
    ) -> "Project":
        return await off_the_loop(
            partial(cls.open, location, name=name, root=root, rules=rules, keep_replies=keep_replies)
        )

    @classmethod
    async def ainit(
        cls,
        location: str | os.PathLike[str] = ".",
        state: Mapping[str, Any] | State | None = None,
        *,
        name: str | None = None,
        policy: str | Mapping[str, Any] | None = None,
        root: Root = ...,
        rules: Sequence[Rule] = (),
        keep_replies: bool = True,
        author: str | None = None,
    ) -> "Project":
        init = partial(cls.init, location, state, name=name, policy=policy, root=root, rules=rules)
        return await off_the_loop(partial(init, keep_replies=keep_replies, author=author))

    async def arun(self, task: str | None = None, **options: Any) -> Result:
        """It takes the options of `run`."""
        for name in ("on_text", "on_answer"):
            if options.get(name):
                options[name] = waiting_for(options[name])
        return await off_the_loop(partial(self.run, task, **options), is_long=True)
