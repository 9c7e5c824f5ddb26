"""What a start and a close import. Most of their time is imports, so a new one here costs every session."""

import json
import subprocess
import sys

import pytest

from tests.kit import add, commit_all, decision, git, patch, reply

RUN = """
import sys
from scp.cli.main import main
code = main(sys.argv[1:])
print(*sys.modules)
sys.exit(code)
"""
SETTINGS = """
[commands]
test = "true"
[policy]
budget = 100
[policy.agents.reviewer]
may = "reference"
[audit]
stale_commits = 1
"""
FOR_NEITHER = {
    *("litellm", "sqlmodel", "structlog", "jsonschema", "mcp", "numpy", "markdown_it", "yaml", "regex"),
    *("asyncio", "logging", "scp.audit", "scp.importers", "scp.llm", "scp.project", "scp.store.address"),
}
NOT_FOR_A_START = {
    "dataclasses",
    "pydantic",
    "pydantic_core",
    "tomllib",
    "jsonpatch",
    "scp.gate.judge",
    "scp.store.pages",
}
NOT_FOR_A_CLOSE = {"scp.context", "scp.render.budget", "scp.render.prompt", "scp.reply.closeout"}


def run(root, *arguments, stdin=""):
    """What a command prints, and the modules that it has imported."""
    done = subprocess.run(
        [sys.executable, "-c", RUN, *arguments], cwd=root, input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    printed, _, modules = done.stdout.rstrip().rpartition("\n")
    return printed, set(modules.split())


@pytest.fixture
def used(project, root):
    """A project with settings, a history and a scoped lesson, which has had a session before."""
    (root / "scp.toml").write_text(SETTINGS)
    (root / "scan.py").write_text("SPEED = 1\n")
    project.propose(patch(add("/lessons/-", {"text": "The scanner drops a digit", "paths": ["scan.py"]})))
    commit_all(root)
    project.start("Scan")
    project.propose({"new_decisions": [decision("Scan with a webcam")]})
    commit_all(root)
    (root / "scan.py").write_text("SPEED = 2\n")
    git(root, "commit", "-qam", "Scan faster")
    return project


def test_a_start_needs_no_pydantic_even_to_index_a_new_decision_and_to_warn(used, root):
    printed, modules = run(root, "session", "start", "--task", "webcam", "--json")
    assert not (FOR_NEITHER | NOT_FOR_A_START) & modules
    started = json.loads(printed)
    assert "Scan with a webcam" in started["prompt"]
    assert started["findings"] == [finding.stored() for finding in used.start("webcam").findings]
    assert [finding["code"] for finding in started["findings"]] == ["stale_state", "over_budget"]


@pytest.mark.parametrize("event", ["start", "subagent"])
def test_nor_does_a_hook_that_gives_the_pack(used, root, event):
    payload = json.dumps({"session_id": "1", "cwd": str(root), "agent_id": "2"})
    printed, modules = run(root, "hook", "claude", event, stdin=payload)
    assert "PROJECT MEMORY PACK" in printed
    assert not (FOR_NEITHER | NOT_FOR_A_START) & modules


def test_a_close_imports_nothing_that_a_plain_reply_does_not_need(project, root):
    project.start("Scan")
    printed, modules = run(root, "session", "close", stdin=reply(patch(add("/risks/-", "Damp"))))
    assert printed.startswith("Applied")
    assert not (FOR_NEITHER | NOT_FOR_A_CLOSE) & modules
