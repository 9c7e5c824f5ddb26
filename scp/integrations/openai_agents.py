"""An adapter for the OpenAI Agents SDK."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from agents import Agent, AgentHooks, FunctionTool, ModelResponse, RunContextWrapper
from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from scp.integrations.tools import Tools
from scp.model.result import Result
from scp.project import Project

__all__ = ["with_continuity"]

Context = TypeVar("Context")


def with_continuity(
    base: Agent[Context],
    project: Project,
    *,
    agent: str | None = None,
    on_result: Callable[[Result], object] | None = None,
) -> Agent[Context]:
    """A copy of `base` that starts each run with the pack and has the tools. The rest is as for `Tools`."""
    memory = Tools(project, agent=agent, on_result=on_result)
    packs: WeakKeyDictionary[RunContextWrapper[Context], str] = WeakKeyDictionary()

    async def instructions(run: RunContextWrapper[Context], _: Agent[Context]) -> str:
        if run not in packs:
            packs[run] = await memory.ainstructions(_task(run))
        return f"{await base.get_system_prompt(run) or ''}\n\n{packs[run]}".lstrip()

    tools = [_tool(memory, **definition) for definition in memory.definitions()]
    return base.clone(
        instructions=instructions, tools=[*base.tools, *tools], hooks=_Hooks(memory, base.hooks)
    )


class _Hooks(AgentHooks[Any]):
    """The agent's own hooks, after a proposal has been taken out of the answer."""

    def __init__(self, memory: Tools, own: AgentHooks[Any] | None) -> None:
        self._memory, self._own = memory, own
        for name in dir(own):
            if name.startswith("on_") and name != "on_llm_end":
                setattr(self, name, getattr(own, name))

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        is_final = all(item.type != "function_call" for item in response.output)
        for item in response.output if is_final and agent.output_type in (None, str) else ():
            for part in item.content if isinstance(item, ResponseOutputMessage) else ():
                if isinstance(part, ResponseOutputText):
                    part.text = await self._memory.afinish(part.text)
        if self._own:
            await self._own.on_llm_end(context, agent, response)


def _task(run: RunContextWrapper[Any]) -> str | None:
    items: list[Any] = run.turn_input
    asked = [item["content"] for item in items if item.get("role") == "user"]
    if not asked or isinstance(asked[-1], str):
        return asked[-1] if asked else None
    return "\n".join(part.get("text", "") for part in asked[-1])


def _tool(memory: Tools, name: str, description: str, parameters: dict[str, Any]) -> FunctionTool:
    async def run(_: object, arguments: str) -> str:
        return await memory.acall(name, arguments)

    return FunctionTool(name, description, parameters, run, strict_json_schema=False)
