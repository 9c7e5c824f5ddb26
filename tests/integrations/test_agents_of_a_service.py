"""One agent for many customers, in each real framework. The models are scripted."""

import asyncio
import json
from dataclasses import dataclass, field

import pytest
from pydantic import BaseModel

from scp import Database, ScpError
from scp.integrations.tools import Tools
from scp.testing import reply
from tests.kit import LIBRARY, add, patch

RISK = patch(add("/risks/-", "The webcam may fail"))
WITH_A_PROPOSAL = reply("Use a webcam. It is cheap.", RISK)


@dataclass
class Caller:
    customer: str
    user: str = "ann"


@dataclass
class Run:
    """Steps are proposals to send as tool calls, and then a final text."""

    steps: list
    caller: Caller = field(default_factory=lambda: Caller("acme"))
    task: str = "Which scanner?"
    output: type | None = None
    is_streamed: bool = False
    instructions: list = field(default_factory=list)
    seen: list = field(default_factory=list)
    """Each piece that the user got, with the number of chunks that the model had sent by then."""
    sent: int = 0

    def next_step(self, instructions):
        self.instructions.append(instructions)
        step = self.steps[len(self.instructions) - 1]
        return (
            step if isinstance(step, str) else {"session": instructions.split("Session ID: ")[1][:10], **step}
        )

    def chunks(self, text):
        for start in range(0, len(text), 5):
            self.sent += 1
            yield text[start : start + 5]

    def show(self, text):
        if text:
            self.seen.append((text, self.sent))

    @property
    def shown(self):
        return "".join(text for text, _ in self.seen)


def langchain_agent(run, project, *, blocks=False, streams=True, **options):
    from langchain.agents import create_agent
    from langchain.agents.structured_output import ProviderStrategy
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage, AIMessageChunk
    from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

    from scp.integrations.langchain import ContinuityMiddleware

    def calling(kind, arguments):
        return kind("", tool_calls=[{"name": "scp_propose", "args": arguments, "id": "1"}])

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *_, **__):
            step = run.next_step(messages[0].text)
            message = AIMessage(step) if isinstance(step, str) else calling(AIMessage, step)
            return ChatResult(generations=[ChatGeneration(message=message)])

        def _stream(self, messages, *_, **__):
            step = run.next_step(messages[0].text)
            if not isinstance(step, str):
                yield ChatGenerationChunk(message=calling(AIMessageChunk, step))
                return
            for text in run.chunks(step):
                content = [{"type": "text", "text": text, "index": 0}] if blocks else text
                yield ChatGenerationChunk(message=AIMessageChunk(content))

        async def _astream(self, messages, *_, **__):
            for chunk in self._stream(messages):
                yield chunk
                await asyncio.sleep(0.001)

    return create_agent(
        Scripted(disable_streaming=not streams),
        middleware=[ContinuityMiddleware(project, **options)],
        context_schema=Caller,
        response_format=run.output and ProviderStrategy(run.output),
    )


async def langchain(run, choose, **options):
    agent = langchain_agent(
        run, lambda runtime: choose(runtime.context), author=lambda runtime: runtime.context.user, **options
    )
    modes = ["values", "messages"] if run.is_streamed else ["values"]
    async for mode, part in agent.astream({"messages": [run.task]}, context=run.caller, stream_mode=modes):
        if mode == "values":
            state = part
        elif part[1]["langgraph_node"] == "model":
            run.show(part[0].text)
    return state["structured_response"] if run.output else state["messages"][-1].text


async def pydantic_ai(run, choose, **options):
    from pydantic_ai import Agent, PromptedOutput
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import DeltaToolCall, FunctionModel

    from scp.integrations.pydantic_ai import Continuity

    def answer(_, info):
        step = run.next_step(info.instructions)
        return ModelResponse([TextPart(step) if isinstance(step, str) else ToolCallPart("scp_propose", step)])

    async def stream(_, info):
        step = run.next_step(info.instructions)
        if isinstance(step, str):
            for text in run.chunks(step):
                yield text
        else:
            yield {0: DeltaToolCall("scp_propose", json.dumps(step))}

    memory = Continuity(
        lambda context: choose(context.deps), author=lambda context: context.deps.user, **options
    )
    output = PromptedOutput(run.output) if run.output else str
    agent = Agent(FunctionModel(answer, stream_function=stream), output_type=output, capabilities=[memory])
    if not run.is_streamed:
        return (await agent.run(run.task, deps=run.caller)).output
    async with agent.run_stream(run.task, deps=run.caller) as result:
        async for text in result.stream_text(delta=True, debounce_by=None):
            run.show(text)
        return await result.get_output()


async def openai_agents(run, choose, **options):
    from agents import Agent, RunConfig, Runner
    from agents import testing as fake

    from scp.integrations.openai_agents import stream_answer, with_continuity

    def answer(call):
        step = run.next_step(call.system_instructions)
        if isinstance(step, str):
            return [fake.assistant_message(step)]
        return [fake.function_call("scp_propose", step, call_id="1")]

    class Scripted(fake.ScriptedModel):
        async def stream_response(self, *arguments, **more):
            async for event in super().stream_response(*arguments, **more):
                if event.type != "response.output_text.delta":
                    yield event
                    continue
                for text in run.chunks(event.delta):
                    yield event.model_copy(update={"delta": text})
                    await asyncio.sleep(0.001)

    model = Scripted([fake.ModelStep.respond(answer) for _ in run.steps])
    base = Agent(name="desk", model=model, output_type=run.output)
    agent = with_continuity(base, lambda at: choose(at.context), author=lambda at: at.context.user, **options)
    given = {"context": run.caller, "run_config": RunConfig(tracing_disabled=True)}
    if not run.is_streamed:
        return (await Runner.run(agent, run.task, **given)).final_output
    result = Runner.run_streamed(agent, run.task, **given)
    async for text in stream_answer(result):
        run.show(text)
    return result.final_output


each_framework = pytest.mark.parametrize("drive", [langchain, pydantic_ai, openai_agents])


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/memory.db")
    for name in ("acme", "globex"):
        database.init(name, {**LIBRARY, "objective": f"Lend books for {name}"})
    return database


@pytest.fixture
def choose(database):
    return lambda caller: database.open(caller.customer)


def risks(database, name="acme"):
    return [risk.text for risk in database.open(name).state.risks]


@each_framework
@pytest.mark.parametrize("opens", ["open", "aopen"])
def test_each_run_gets_the_project_and_the_user_of_its_context(database, drive, opens):
    runs = [
        Run([patch(add("/risks/-", f"Damp at {name}")), "Noted."], Caller(name, user))
        for name, user in [("acme", "ann"), ("globex", "bob")]
    ]
    events = []
    database.subscribe(events.append)

    async def main():
        return await asyncio.gather(
            *(drive(run, lambda at: getattr(database, opens)(at.customer)) for run in runs)
        )

    assert asyncio.run(main()) == ["Noted.", "Noted."]
    assert (risks(database), risks(database, "globex")) == (["Damp at acme"], ["Damp at globex"])
    assert "acme" in runs[0].instructions[0] and "acme" not in str(runs[1].instructions)
    assert sorted((event.project, event.author) for event in events) == [("acme", "ann"), ("globex", "bob")]


@each_framework
@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_turn_with_nothing_to_record_takes_one_call(database, choose, drive, is_streamed):
    run, results = Run(["Hello!\n\n# 1"], is_streamed=is_streamed), []
    assert asyncio.run(drive(run, choose, on_result=results.append)) == "Hello!\n\n# 1"
    assert (len(run.instructions), results, database.open("acme").state.version) == (1, [], 5)
    assert run.shown == ("Hello!\n\n# 1" if is_streamed else "")


@each_framework
def test_structured_output_is_left_alone_even_with_our_keys(database, choose, drive):
    class Audit(BaseModel):
        pmp_updates: list[str]

    run = Run(['{"pmp_updates": ["none today"]}'], output=Audit)
    assert asyncio.run(drive(run, choose)) == Audit(pmp_updates=["none today"])


@each_framework
def test_a_streamed_answer_comes_early_and_its_proposal_is_gated_once(database, choose, drive):
    run, results = Run([patch(add("/risks/-", "Damp")), WITH_A_PROPOSAL], is_streamed=True), []
    answer = asyncio.run(drive(run, choose, on_result=results.append))
    assert run.shown == answer == "Use a webcam. It is cheap."
    assert run.seen[-1][1] < run.sent - 10
    assert [result.status for result in results] == ["applied", "applied"]
    assert risks(database) == ["Damp", "The webcam may fail"]


@pytest.mark.parametrize("model", [{"blocks": True}, {"streams": False}, {}])
@pytest.mark.parametrize(
    ("text", "answer"), [(WITH_A_PROPOSAL, "Use a webcam. It is cheap."), ("A\n# 1", "A\n# 1")]
)
def test_langchain_filters_each_kind_of_model_in_a_sync_run(database, model, text, answer):
    agent = langchain_agent(Run([text]), database.open("acme"), **model)
    parts = list(agent.stream({"messages": ["Which?"]}, stream_mode=["messages", "values"]))
    assert "".join(part[0].text for mode, part in parts if mode == "messages") == answer
    assert parts[-1][1]["messages"][-1].text == answer and len(risks(database)) == (text != answer)


def test_a_sync_run_refuses_an_async_choice(database):
    agent = langchain_agent(Run(["Hello"]), lambda _: database.aopen("acme"))
    with pytest.raises(ScpError, match="is async, and this run is not"):
        agent.invoke({"messages": ["Hello"]})


@each_framework
def test_an_async_callback_runs_on_the_callers_loop_and_may_raise(database, choose, drive, caplog):
    loops = []

    async def on_result(_):
        loops.append(asyncio.get_running_loop())
        raise RuntimeError("The mail server is down")

    async def main():
        answer = await drive(Run([RISK, "Noted."]), choose, on_result=on_result)
        return answer, [asyncio.get_running_loop()]

    assert asyncio.run(main()) == ("Noted.", loops)
    assert risks(database) == ["The webcam may fail"] and "The mail server is down" in caplog.text


@each_framework
def test_each_turn_is_told_what_bears_on_its_request(database, drive):
    decisions = [
        {"id": f"D{number}", "summary": f"Shelve genre {number} by the {word}", "rationale": f"Room {word}"}
        for number, word in enumerate(["gazebo", *["window"] * 400], 1)
    ]
    project = database.init("large", {**LIBRARY, "decisions": decisions})
    asked, other = Run(["There."], task="What is shelved by the gazebo?"), Run(["Hello"], task="Hello")
    for run in (asked, other):
        asyncio.run(drive(run, lambda _: project))
    assert "Room gazebo" in asked.instructions[0] and "Room gazebo" not in other.instructions[0]


def test_plain_tools_stream_an_answer(database):
    stream = Tools(database.open("acme"), author="ann").stream(iter(WITH_A_PROPOSAL))
    assert "".join(stream) == "Use a webcam. It is cheap."
    assert (stream.result.status, database.open("acme").log(1)[0]["author"]) == ("applied", "ann")


def test_an_answer_that_says_there_is_no_proposal_is_not_rejected(database):
    results = []
    tools = Tools(database.open("acme"), on_result=results.append)
    assert tools.finish("(1) WORK OUTPUT\nHello\n(2) STATE UPDATE PROPOSAL\nNone.") == "Hello"
    assert [result.status for result in results] == ["unchanged"]
