"""A model that calls tools, in a loop of your own. The messages have the Chat Completions shape."""

import json

from scp.integrations.tools import Tools
from scp.testing import temporary_project

STATE = {"objective": "Lend books", "invariants": ["A loan lasts 21 days"]}
PROPOSAL = {"pmp_updates": [{"op": "add", "path": "/risks/-", "value": "Reminders may go unread"}]}


def scripted_model(messages, tools):
    """Stands in for a provider: it calls scp_propose, then answers."""
    if messages[-1]["role"] == "tool":
        return {"role": "assistant", "content": "Send a reminder on day 18."}
    session = messages[0]["content"].rpartition("Session ID: ")[2]
    call = {"name": "scp_propose", "arguments": json.dumps({"session": session, **PROPOSAL})}
    return {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]}


with temporary_project(STATE) as project:  # Yours: project = Project.open(".")
    tools, task = Tools(project), "Cut the number of late returns"
    messages = [{"role": "system", "content": tools.instructions(task)}, {"role": "user", "content": task}]
    while (message := scripted_model(messages, tools.definitions("openai"))).get("tool_calls"):
        messages.append(message)
        for call in message["tool_calls"]:
            text = tools.call(call["function"]["name"], call["function"]["arguments"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    answer = tools.finish(message["content"])
    print(f"v{project.state.version}: {answer}")
