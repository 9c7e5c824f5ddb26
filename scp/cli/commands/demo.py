"""Watch a rule arrive, a breach stopped, the gate at work and a correction captured. It needs no key: a scripted
agent meets the real hooks and the real engine in a temporary repository, which is removed afterwards."""

import json
import os
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from unittest.mock import patch

from scp.capture import material
from scp.capture.extract import prepare_extract
from scp.cli.output import Output
from scp.cli.receipt import receipt
from scp.engine import api
from scp.engine.api import Route, Seed, Workspace
from scp.integrations.hooks.entry import answer
from scp.integrations.hooks.payload import Payload
from scp.integrations.hosts import load_host
from scp.model.proposed import Approval
from scp.model.result import Result
from scp.repo.git import git
from scp.text.templates import read_template

_FARES = "billing/fares.py"
_BREACH = "child_fare = float(fare) / 2"

Step = tuple[str, Result]
Said = tuple[str, str]


def configure(parser: ArgumentParser) -> None:
    """It has no options of its own."""


def run(args: Namespace) -> Output:
    # The hooks would follow these variables to the user's own database.
    own_store = patch.dict(os.environ, SCP_STORE="", SCP_PROJECT="")
    with own_store, tempfile.TemporaryDirectory(prefix="scp-demo-") as folder:
        root = Path(folder).resolve()
        workspace = _create_project(root)
        delivery = _play_delivery(root)
        steps = [*_play_gate(workspace), _play_capture(workspace, root)]
        recall = ("In the next conversation, the file brings that too", _read_fares(root, "tuesday"))
        prompt = api.start(workspace).prompt.text
    receipts = [
        (title, receipt(result.model_copy(update={"reply_file": None})).text) for title, result in steps
    ]
    parts = ["The agent below is scripted. The hooks and the engine that answer it are the real ones."]
    for number, (title, text) in enumerate([*delivery, *receipts, recall], 1):
        parts += [f"== {number}. {title}", text]
    parts.append("Next: scp init, in your own repository")
    data = {
        "scripted": True,
        "steps": [{"title": title, **result.stored()} for title, result in steps],
        "prompt": prompt,
    }
    return Output(data, "\n\n".join(part.rstrip() for part in parts), coloured=True)


def _create_project(root: Path) -> Workspace:
    git(root, "init", "--quiet")
    (root / "sailings.py").write_text("SAILINGS = []\n")
    (root / _FARES).parent.mkdir()
    (root / _FARES).write_text("fare = 450\n")
    seed = Seed(json.loads(read_template("cli/demo/state.json")))
    workspace, _ = api.create_project(root, seed, name="ferry")
    return workspace


def _play_delivery(root: Path) -> list[Said]:
    rule = _read_fares(root, "monday")
    denial = _call_hook(root, "monday", "tool", "Write", {"file_path": _FARES, "content": _BREACH})
    return [
        (f"An agent reads {_FARES}, and the rule for that file arrives", rule),
        (f"It tries to write `{_BREACH}` all the same", denial.text("permissionDecisionReason")),
    ]


def _play_gate(workspace: Workspace) -> list[Step]:
    def close(reply: str) -> Result:
        session = api.start(workspace).session
        return api.close(workspace, read_template(f"cli/demo/{reply}"), Route("close"), session)

    applied = close("applied.md")
    silent = close("silent.md")
    asked = close("requested.md")
    approved = api.approve(workspace, asked.pending_id or "", Approval(by="demo", how="flag"))
    return [
        ("It finishes an action and cites its evidence", applied),
        ("It quietly loosens an invariant", silent),
        ("It asks openly instead, with a decision", asked),
        ("A person approves", approved),
    ]


def _play_capture(workspace: Workspace, root: Path) -> Step:
    transcript = root / "monday.jsonl"
    transcript.write_text(read_template("cli/demo/monday.jsonl"))
    started = prepare_extract(workspace, material.from_file(root, transcript)).start(1, None)
    result = api.close(workspace, read_template("cli/demo/extracted.md"), Route("close"), started.session)
    return "The person corrected the agent in passing. `scp extract` keeps that, in their words", result


def _read_fares(root: Path, conversation: str) -> str:
    return _call_hook(root, conversation, "file", "Read", {"file_path": _FARES}).text("additionalContext")


def _call_hook(root: Path, conversation: str, event: str, tool: str, arguments: dict[str, str]) -> Payload:
    """Send what Claude Code sends about a tool call."""
    payload = Payload(
        {"session_id": conversation, "cwd": str(root), "tool_name": tool, "tool_input": arguments}
    )
    return Payload(answer(load_host("claude"), event, payload, str(root))).part("hookSpecificOutput")
