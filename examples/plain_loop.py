"""A model that only writes text: send the prompt, gate the reply, and ask again if it is rejected."""

from scp.testing import ScriptedModel, reply, temporary_project

STATE = {"objective": "Lend books", "invariants": ["A loan lasts 21 days"]}
SILENT = {"pmp_updates": [{"op": "replace", "path": "/invariants/I1/text", "value": "A loan lasts 90 days"}]}
HONEST = {"pmp_updates": [{"op": "add", "path": "/open_questions/-", "value": "Should loans be longer?"}]}

# Any function from messages to text will do in its place.
model = ScriptedModel(reply("Loans are longer now.", SILENT), reply("Loans stay as they are.", HONEST))

with temporary_project(STATE) as project:  # Yours: project = Project.open(".")
    session = project.start(task="Cut the number of late returns")
    messages = session.messages
    for _ in range(3):
        result = session.close(text := model(messages))
        print(result.status, [finding.code for finding in result.findings if finding.severity == "error"])
        if result.repair_prompt is None:
            break
        messages = [
            *messages,
            {"role": "assistant", "content": text},
            {"role": "user", "content": result.repair_prompt},
        ]
    print(f"v{project.state.version}: {result.work_output}")
