"""A LangChain agent with the project's memory. The model is scripted: put your own in its place."""

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from scp.integrations.langchain import ContinuityMiddleware
from scp.testing import temporary_project

STATE = {"objective": "Lend books", "invariants": ["A loan lasts 21 days"]}
PROPOSAL = {"pmp_updates": [{"op": "add", "path": "/risks/-", "value": "Reminders may go unread"}]}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


proposing = AIMessage("", tool_calls=[{"name": "scp_propose", "args": PROPOSAL, "id": "1"}])
model = Scripted(messages=iter([proposing, "Send a reminder on day 18."]))

with temporary_project(STATE) as project:  # Yours: project = Project.open(".")
    agent = create_agent(model, middleware=[ContinuityMiddleware(project)])
    answer = agent.invoke({"messages": ["Cut the number of late returns"]})["messages"][-1].text
    print(f"v{project.state.version}: {answer}")
