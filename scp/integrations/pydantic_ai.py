"""A capability for Pydantic AI agents."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from pydantic_ai import RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.toolsets import FunctionToolset

from scp.integrations.tools import Tools
from scp.model.result import Result
from scp.project import Project

__all__ = ["Continuity"]


class Continuity(AbstractCapability[Any]):
    """Starts each run with the pack, and gives the agent the tools. The arguments are those of `Tools`."""

    def __init__(
        self,
        project: Project,
        *,
        agent: str | None = None,
        on_result: Callable[[Result], object] | None = None,
    ) -> None:
        super().__init__()
        self._memory = Tools(project, agent=agent, on_result=on_result)
        self._instructions: str | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        """An open project cannot be written into an agent's spec."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        parts = [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt or []
        run = copy.copy(self)
        run._instructions = await self._memory.ainstructions(
            "\n".join(p for p in parts if isinstance(p, str))
        )
        return run

    def get_instructions(self) -> str | None:
        return self._instructions

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset(
            [_tool(self._memory, **definition) for definition in self._memory.definitions()]
        )

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, response: ModelResponse
    ) -> ModelResponse:
        if response.tool_calls or not (text := response.text):
            return response
        if (answer := await self._memory.afinish(text)) == text:
            return response
        kept = [part for part in response.parts if not isinstance(part, TextPart)]
        # An empty response would make the framework ask the model again.
        return replace(response, parts=[*kept, TextPart(answer or " ")])


def _tool(memory: Tools, name: str, description: str, parameters: dict[str, Any]) -> Tool[Any]:
    async def run(**arguments: Any) -> str:
        return await memory.acall(name, arguments)

    tool: Tool[Any] = Tool.from_schema(run, name, description, parameters)
    # A provider's strict mode would close the open objects that hold patch operations.
    tool.strict = False
    return tool
