"""The project's memory as plain tools, for any agent loop. The framework adapters are built on this."""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

from scp.arguments import check_user, checked
from scp.callbacks import awaitable, call_back
from scp.engine import api
from scp.engine.api import Route
from scp.errors import ScpError, UsageError
from scp.integrations.agent_session import session_text
from scp.integrations.calls import call
from scp.integrations.catalogue import SPECS, START
from scp.model.canonical import loads
from scp.model.result import Result
from scp.project import Files, Project
from scp.session import AnswerStream, Chunks
from scp.text.display import visible

__all__ = ["Tools"]


class Tools:
    """Instructions and tools for one project. It keeps no state, so runs and threads can share one.

    The journal credits `agent`, and the user `author`. `on_result`, sync or async, gets each proposal's result.
    """

    @checked
    def __init__(
        self,
        project: Project,
        *,
        agent: str | None = None,
        author: str | None = None,
        on_result: Callable[[Result], object] | None = None,
    ) -> None:
        if not isinstance(project, Project):
            raise UsageError(
                f"Expected a Project, not {type(project).__name__}.", fix='Pass Project.open(".").'
            )
        check_user(author)
        self._acting = partial(project._access.acting_for, author)
        self._route = Route("tools", agent)
        self._on_result = on_result

    @checked
    def instructions(self, task: str | None = None, *, files: Files = ()) -> str:
        """Open a session, and return the text for the system prompt: the pack, the rules and the session ID."""
        with self._acting() as workspace:
            return session_text(api.start_for_agent(workspace, task, files=files, agent=self._route.agent))

    @staticmethod
    def definitions(style: Literal["plain", "openai", "anthropic"] = "plain") -> list[dict[str, Any]]:
        """Each tool's `name`, `description` and `parameters`, or the same in a provider's shape."""
        if style not in ("plain", "openai", "anthropic"):
            raise UsageError(f"There is no style {style!r}.", fix="Use plain, openai or anthropic.")
        key = "input_schema" if style == "anthropic" else "parameters"
        tools = [
            {"name": spec.name, "description": spec.description, key: copy.deepcopy(spec.input_schema())}
            for spec in SPECS.values()
            if spec is not START
        ]
        return [{"type": "function", "function": tool} for tool in tools] if style == "openai" else tools

    @checked
    def call(self, name: str, arguments: Mapping[str, Any] | str) -> str:
        """Run a tool call, and return the text for the model. A mistake of the model's is text too."""
        try:
            with self._acting() as workspace:
                answer = call(workspace, self._route, name, _as_object(arguments))
        except ScpError as error:
            return visible(f"Error: {error}")
        if answer.result:
            self._report(answer.result)
        return answer.text

    @checked
    def finish(self, answer: str) -> str:
        """The answer for the end user. A proposal that the model wrote into it is gated and taken out."""
        result = self._close(answer)
        return answer if result is None else result.work_output

    def stream(self, chunks: Chunks) -> AnswerStream:
        """As `finish`, for an answer that arrives in chunks. Its text is passed on at once."""
        return AnswerStream(chunks, self._close)

    def _close(self, answer: str) -> Result | None:
        with self._acting() as workspace:
            result = api.close_answer(workspace, answer, self._route)
        if result is None:
            return None
        self._report(result)
        return result

    def _report(self, result: Result) -> None:
        if self._on_result:
            call_back(self._on_result, copy.deepcopy(result))

    ainstructions = awaitable(instructions)
    acall = awaitable(call)
    afinish = awaitable(finish)


def _as_object(arguments: Mapping[str, Any] | str) -> Mapping[str, Any]:
    try:
        value = loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The arguments are not valid JSON: {error}.", fix="Send them again.") from None
    if not isinstance(value, Mapping):
        raise UsageError("The arguments must be a JSON object.", fix="Send them again.")
    return value
