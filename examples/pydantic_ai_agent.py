"""A Pydantic AI agent with the project's memory. The model is scripted: put your own in its place."""

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from scp.integrations.pydantic_ai import Continuity
from scp.testing import temporary_project

STATE = {"objective": "Lend books", "invariants": ["A loan lasts 21 days"]}
PROPOSAL = {"pmp_updates": [{"op": "add", "path": "/risks/-", "value": "Reminders may go unread"}]}

script = iter([ToolCallPart("scp_propose", PROPOSAL), TextPart("Send a reminder on day 18.")])
model = FunctionModel(lambda messages, info: ModelResponse([next(script)]))

with temporary_project(STATE) as project:  # Yours: project = Project.open(".")
    agent = Agent(model, capabilities=[Continuity(project)])
    answer = agent.run_sync("Cut the number of late returns").output
    print(f"v{project.state.version}: {answer}")
