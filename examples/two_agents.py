"""Two agents hand work over: a reviewer that may only read, and a builder that takes its findings in.

No model is called; the agents' proposals are written out below. It works in a temporary folder.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from scp import Project

REGISTRY = """
[policy.agents.builder]
role = "Writes the code"

[policy.agents.reviewer]
role = "Reviews the work"
may = "reference"
routing = ["Findings go to builder"]
"""
FINDINGS = {
    "pmp_updates": [
        {"op": "add", "path": "/risks/-", "value": "Two desks can lend the same copy at once"},
        {
            "op": "add",
            "path": "/next_actions/-",
            "value": {"text": "Lock a copy while it is lent", "done_when": "A second loan of it is refused"},
        },
    ]
}


def savepoint(folder: str, agent: str, *arguments: str, stdin: str = "") -> dict:
    command = [sys.executable, "-m", "scp", "savepoint", *arguments, "--agent", agent, "--json"]
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scp.toml").write_text(REGISTRY, encoding="utf-8")
        project = Project.init(folder, state={"objective": "Lend books for a village library"})

        attempt = project.propose(FINDINGS, agent="reviewer")
        print(f"1. The reviewer proposes its findings: {attempt.status} ({attempt.findings[0].code})")

        note = "Seen with two browser tabs"
        options = ("--to", "builder", "--note", note, "--proposal", "-")
        saved = savepoint(folder, "reviewer", "save", *options, stdin=json.dumps(FINDINGS))
        print(f"2. It hands them over instead, in {Path(saved['handoff']).parent.as_posix()}")

        project.propose(
            {"pmp_updates": [{"op": "add", "path": "/risks/-", "value": "The barcode reader is slow"}]},
            agent="builder",
        )
        preview = savepoint(folder, "builder", "absorb")
        print(f"3. The builder has worked on, and previews {len(preview['changes'])} changes")

        result = savepoint(folder, "builder", "absorb", "--commit", preview["preview"])
        print(f"4. It commits that preview: {result['status']} as v{result['version']}")
        for item in (*project.state.risks, *project.state.next_actions):
            print(f"   {item.id}: {item.text}")


if __name__ == "__main__":
    main()
