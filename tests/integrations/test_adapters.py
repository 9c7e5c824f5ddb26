"""Each adapter in its real framework, with that framework's fake model."""

import asyncio
import json
import re

import pytest

from scp.integrations.tools import Tools
from scp.testing import ScriptedModel, reply, temporary_project
from tests.kit import LIBRARY, add, journal, patch, replace

SILENT = patch(replace("/invariants/I3/text", "A loan lasts 90 days"))
RISK = patch(add("/risks/-", "The webcam may fail"))
OWN = "You are a librarian."

# A driver plays steps (a proposal to send as a tool call, or a final text) and returns the answer, and for
# each model call its instructions and its messages.


def langchain(project, steps, is_async, **options):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    from scp.integrations.langchain import ContinuityMiddleware

    seen = []

    class Fake(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *rest, **more):
            seen.append((messages[0].text, str(messages[1:])))
            return super()._generate(messages, *rest, **more)

    script = (
        step
        if isinstance(step, str)
        else AIMessage(
            "", tool_calls=[{"name": "scp_propose", "args": in_session(step, seen), "id": f"c{n}"}]
        )
        for n, step in enumerate(steps)
    )
    agent = create_agent(
        Fake(messages=script), system_prompt=OWN, middleware=[ContinuityMiddleware(project, **options)]
    )
    asked = {"messages": ["Which scanner?"]}
    state = asyncio.run(agent.ainvoke(asked)) if is_async else agent.invoke(asked)
    assert "MEMORY PACK" not in str(state)
    return state["messages"][-1].text, seen


def pydantic_ai(project, steps, is_async, **options):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from scp.integrations.pydantic_ai import Continuity

    seen, script = [], iter(steps)

    def answer(messages, info):
        seen.append((info.instructions, str([message.parts for message in messages])))
        step = next(script)
        return ModelResponse(
            [TextPart(step) if isinstance(step, str) else ToolCallPart("scp_propose", in_session(step, seen))]
        )

    agent = Agent(FunctionModel(answer), instructions=OWN, capabilities=[Continuity(project, **options)])
    return (
        asyncio.run(agent.run("Which scanner?")) if is_async else agent.run_sync("Which scanner?")
    ).output, seen


def openai_agents(project, steps, is_async, **options):
    from agents import Agent, AgentHooks, RunConfig, Runner
    from agents import testing as fake

    from scp.integrations.openai_agents import with_continuity

    seen, ends = [], []

    class Own(AgentHooks):
        async def on_llm_start(self, context, agent, system_prompt, input_items):
            seen.append((system_prompt, str(input_items)))
            step = steps[len(seen) - 1]
            if isinstance(step, str):
                model.enqueue([fake.assistant_message(step)])
            else:
                model.enqueue(
                    [fake.function_call("scp_propose", in_session(step, seen), call_id=f"c{len(seen)}")]
                )

        async def on_llm_end(self, context, agent, response):
            ends.append(response)

    model = fake.ScriptedModel([])
    agent = with_continuity(Agent(name="a", instructions=OWN, model=model, hooks=Own()), project, **options)
    config = {"run_config": RunConfig(tracing_disabled=True)}
    result = (
        asyncio.run(Runner.run(agent, "Which scanner?", **config))
        if is_async
        else Runner.run_sync(agent, "Which scanner?", **config)
    )
    assert len(ends) == len(steps)
    return result.final_output, seen


def in_session(proposal, seen):
    return {"session": re.search(r"Session ID: (\S+)", seen[-1][0])[1], **proposal}


each_framework = pytest.mark.parametrize("drive", [langchain, pydantic_ai, openai_agents])
sync_and_async = pytest.mark.parametrize("is_async", [False, True])


@each_framework
@sync_and_async
def test_a_run_gets_the_pack_is_rejected_and_repairs_its_proposal(project, root, drive, is_async):
    results = []
    answer, seen = drive(
        project, [SILENT, RISK, "A webcam."], is_async, agent="desk", on_result=results.append
    )
    (instructions,) = {text for text, _ in seen}
    assert answer == "A webcam." and instructions.startswith(OWN) and "A loan lasts 21 days" in instructions
    assert "silent_invariant_change" in seen[1][1]
    assert [result.status for result in results] == ["rejected", "applied"] and results[1].findings == []
    assert (project.state.version, journal(root)[-1]["agent"]) == (6, "desk")
    assert "Which scanner?" in "".join(path.read_text() for path in (root / ".scp/local").glob("sessions*/*"))


@each_framework
@sync_and_async
@pytest.mark.parametrize(("proposal", "version"), [(RISK, 6), (SILENT, 5)])
def test_a_proposal_in_the_answer_is_gated_and_kept_from_the_user(
    project, drive, is_async, proposal, version
):
    answer, _ = drive(project, [reply("A webcam.", proposal)], is_async)
    assert (answer, project.state.version) == ("A webcam.", version)


def test_plain_tools_come_in_each_providers_shape(project):
    tools = Tools(project)
    assert [tool["name"] for tool in tools.definitions()] == [
        "scp_propose",
        "scp_search",
        "scp_show",
        "scp_review",
    ]
    assert tools.definitions("openai")[0] == {"type": "function", "function": tools.definitions()[0]}
    assert set(tools.definitions("anthropic")[0]) == {"name", "description", "input_schema"}
    assert tools.call("scp_propose", json.dumps(RISK)).startswith("Applied")


@pytest.mark.parametrize(("name", "arguments"), [("scp_approve", {}), ("scp_show", "{"), ("scp_show", "[]")])
def test_a_models_mistake_is_text_for_the_model(project, name, arguments):
    assert Tools(project).call(name, arguments).startswith("Error: ")


def test_a_repeated_key_is_refused_so_that_no_update_is_lost(project):
    arguments = json.dumps(RISK).removesuffix("}") + ', "pmp_updates": []}'
    assert Tools(project).call("scp_propose", arguments).startswith("Error: The arguments are not valid JSON")


def test_half_a_character_in_an_argument_is_no_crash(project):
    assert "Nothing has the ID" in Tools(project).call("scp_show", {"id": "\ud800"})
    assert "21 days" in Tools(project).call("scp_start", {"task": "\ud800", "agent": "\ud800"})


def test_an_ordinary_answer_is_left_exactly_as_it_is(project):
    answer = '  Use this:\r\n```json\n{"changelog": ["v2"]}\n```\n'
    assert Tools(project).finish(answer) == answer and project.state.version == 5


def test_the_testing_kit_passes_the_strict_policy_and_cleans_up():
    model = ScriptedModel(reply("Noted.", RISK))
    with temporary_project(LIBRARY, policy="strict") as project:
        session = project.start()
        result = session.close(model(session.prompt))
    assert (result.status, result.work_output, result.findings) == ("applied", "Noted.", [])
    assert model.prompts == [session.prompt] and not project._workspace.store.root.exists()
    with pytest.raises(AssertionError, match="no reply for call 2"):
        model("again")
