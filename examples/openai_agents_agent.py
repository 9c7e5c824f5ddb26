"""An OpenAI Agents SDK agent with the project's memory. The model is scripted: put your own in its place."""

from agents import Agent, RunConfig, Runner
from agents.testing import ScriptedModel, assistant_message, function_call

from scp.integrations.openai_agents import with_continuity
from scp.testing import temporary_project

STATE = {"objective": "Lend books", "invariants": ["A loan lasts 21 days"]}
PROPOSAL = {"pmp_updates": [{"op": "add", "path": "/risks/-", "value": "Reminders may go unread"}]}

model = ScriptedModel(
    [[function_call("scp_propose", PROPOSAL, call_id="1")], [assistant_message("Send a reminder on day 18.")]]
)

with temporary_project(STATE) as project:  # Yours: project = Project.open(".")
    agent = with_continuity(Agent(name="librarian", model=model), project)
    result = Runner.run_sync(
        agent, "Cut the number of late returns", run_config=RunConfig(tracing_disabled=True)
    )
    print(f"v{project.state.version}: {result.final_output}")
