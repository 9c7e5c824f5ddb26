"""The MCP server: the tools, two resources and two prompts."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp import MCPError
from mcp.server.mcpserver import MCPServer
from mcp.types import INVALID_PARAMS, CallToolResult, TextContent, Tool, ToolAnnotations

from scp.arguments import as_id
from scp.codes import Code
from scp.engine import api
from scp.engine.api import Route
from scp.errors import ScpError
from scp.integrations.calls import call
from scp.integrations.catalogue import SPECS, START
from scp.integrations.mcp.worktrees import Worktrees
from scp.model.finding import from_error
from scp.text.display import one_line, visible, visible_values
from scp.text.templates import read_template
from scp.version import VERSION

_FOLDER = {"type": "string", "description": "Your absolute working directory"}


class Server(MCPServer[Any]):
    """It lists and calls tools itself: the SDK's own way would drop a proposal's mistyped key without a word."""

    def __init__(self, worktrees: Worktrees, agent: str | None = None) -> None:
        super().__init__(
            "scp",
            instructions=read_template("integrations/templates/server.txt").strip(),
            version=VERSION,
            log_level="WARNING",
        )
        self._worktrees, self._route = worktrees, Route("mcp", agent)
        self.resource("scp://pack", name="pack", mime_type="text/plain")(self._pack)
        self.resource("scp://decisions", name="decisions", mime_type="text/plain")(self._decisions)
        self.resource("scp://decisions/{id}", name="decision", mime_type="text/plain")(self._decision)
        self.prompt("start")(self._start)
        self.prompt("closeout")(self._closeout)

    async def list_tools(self) -> list[Tool]:
        more = {} if self._worktrees.fixed else {"folder": _FOLDER}
        reads = ToolAnnotations(read_only_hint=True, open_world_hint=False)
        # The journal only grows, and a proposal that is sent twice applies once.
        writes = ToolAnnotations(
            read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
        )
        return [
            Tool(
                name=spec.name,
                description=spec.description,
                input_schema=spec.input_schema(**more),
                output_schema=spec.output_schema(),
                annotations=writes if spec.writes else reads,
            )
            for spec in SPECS.values()
        ]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> CallToolResult:
        return await asyncio.to_thread(self._call, name, dict(arguments))

    def _call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        try:
            workspace = self._worktrees.find(arguments.pop("folder", None), arguments.get("session"))
            answer = call(workspace, self._route, name, arguments)
        except ScpError as error:
            return CallToolResult(
                content=[TextContent(type="text", text=visible(str(error)))],
                structured_content={"findings": [visible_values(from_error(error).stored())]},
                is_error=True,
            )
        return CallToolResult(
            content=[TextContent(type="text", text=answer.text)], structured_content=dict(answer.data)
        )

    def _pack(self) -> str:
        """The Project Memory Pack."""
        with _readable_errors():
            briefing = api.brief(self._worktrees.find(), with_news=True, agent=self._route.agent)
        return visible("\n".join(filter(None, [briefing.pack.text, *briefing.blocks])))

    def _decisions(self) -> str:
        """Every decision's ID, status and summary."""
        with _readable_errors():
            decisions = api.view(self._worktrees.find()).state["decisions"]
        return "\n".join(f"{one['id']} ({one['status']}): {one_line(one['summary'])}" for one in decisions)

    def _decision(self, id: str) -> str:
        """One decision's whole record."""
        with _readable_errors():
            workspace = self._worktrees.find()
            return visible(api.look_up(workspace, api.view(workspace), as_id(id)).text())

    def _start(self, task: str = "") -> str:
        """Start work with the project's memory."""
        request = f"\nTask: {visible(task)}" if task else ""
        try:
            return call(self._worktrees.find(), self._route, START.name, {"task": task}).text + request
        except ScpError as error:
            return f"Call scp_start before you work. It could not be called for you: {visible(str(error))}{request}"

    def _closeout(self) -> str:
        """Record this session in the project's memory."""
        return read_template("integrations/templates/closeout.txt").strip()


@contextmanager
def _readable_errors() -> Iterator[None]:
    """The SDK hides the message of any other exception."""
    try:
        yield
    except ScpError as error:
        fix = "Use the tools, which take a `folder`." if error.code == Code.UNKNOWN_WORKTREE else error.fix
        raise MCPError(INVALID_PARAMS, visible(f"{error.message} {fix or ''}".strip())) from None
