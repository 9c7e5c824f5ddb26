"""The peers, each set up with the same objective, invariants, decisions and tasks as our project."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from projects import INVARIANTS, OBJECTIVE, decision


@dataclass
class Job:
    """A command to time. `arguments` and `stdin` get the round's number, so that each write is new."""

    name: str
    folder: Path
    arguments: Callable[[int], list]
    stdin: Callable[[int], str] = lambda _: ""
    environment: dict = field(default_factory=dict)
    expected: str = ""
    """Text in its output that shows that it did its work."""


def peer_jobs(programs: Path, work: Path, size: int) -> Iterator[Job]:
    """`programs` is the node_modules/.bin that holds the Node peers."""
    quiet = {
        "DO_NOT_TRACK": "1",
        "OPENSPEC_TELEMETRY": "0",
        "OPENSPEC_NO_UPDATE_CHECK": "1",
        "VISUAL": "true",
    }
    for name, program, jobs in (
        ("OpenSpec", shutil.which("openspec", path=programs), _openspec),
        ("Backlog.md", shutil.which("backlog", path=programs), _backlog),
        ("MCP memory", shutil.which("mcp-server-memory", path=programs), _memory),
        ("adr-tools", shutil.which("adr"), _adr_tools),
    ):
        if program is None:
            print(f"{name} is not installed, and is left out.")
            continue
        folder = work / name
        folder.mkdir()
        environment = {**quiet, "HOME": str(folder), "MEMORY_FILE_PATH": str(folder / "memory.jsonl")}

        def run(*arguments, folder=folder, environment=environment):
            subprocess.run(
                arguments,
                cwd=folder,
                env=os.environ | environment,
                check=True,
                capture_output=True,
                input=b"",
            )

        run("git", "init")
        for kind, job in zip(("read", "write"), jobs(program, folder, size, run), strict=True):
            yield Job(f"{name} {kind}, {size:,}", folder, environment=environment, **job)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _record(number: int) -> str:
    fields = decision(number)
    return f"## Context\n\n{fields['context']}\n\n## Decision\n\n{fields['decision']}\n"


def _openspec(program, folder, size, run):
    run(program, "init", "--tools", "none")
    change = folder / "openspec/changes/work"
    _write(
        folder / "openspec/config.yaml", "schema: spec-driven\ncontext: " + json.dumps("\n".join(INVARIANTS))
    )
    _write(change / "proposal.md", OBJECTIVE)
    _write(change / "design.md", "\n".join(map(_record, range(size))))
    _write(change / "tasks.md", "".join(f"- [ ] 1.{n} Roll out change {n}\n" for n in range(size)))
    yield {
        "arguments": lambda _: [program, "instructions", "apply", "--change", "work", "--json"],
        "expected": "Roll out",
    }
    yield {"arguments": lambda n: [program, "new", "change", f"change-{n}"]}


def _backlog(program, folder, size, run):
    run(program, "init", "ferry", "--defaults", "--integration-mode", "none", "--check-branches", "false")
    for n in range(1, size + 1):
        task = (
            f"---\nid: TASK-{n}\ntitle: Roll out change {n}\nstatus: To Do\ncreated_date: '2026-01-01'\n---\n"
        )
        _write(folder / f"backlog/tasks/task-{n} - Roll-out-change-{n}.md", task)
        head = f"---\nid: decision-{n}\ntitle: Decision {n}\ndate: '2026-01-01'\nstatus: accepted\n---\n"
        _write(folder / f"backlog/decisions/decision-{n} - Decision-{n}.md", head + _record(n))
    yield {"arguments": lambda _: [program, "task", "list", "--plain"], "expected": "Roll out"}
    yield {"arguments": lambda n: [program, "task", "create", f"New task {n}"]}


def _memory(program, folder, size, run):
    def entity(name, kind, *observations):
        return {"name": name, "entityType": kind, "observations": observations}

    def call(tool, arguments):
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "1"},
        }
        messages = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
        ]
        return "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)

    entities = [entity("project", "project", OBJECTIVE, *INVARIANTS)]
    entities += [entity(f"D{n}", "decision", _record(n)) for n in range(size)]
    entities += [entity(f"A{n}", "task", f"Roll out change {n}") for n in range(size)]
    _write(folder / "memory.jsonl", "\n".join(json.dumps({"type": "entity", **item}) for item in entities))
    yield {
        "arguments": lambda _: [program],
        "stdin": lambda _: call("read_graph", {}),
        "expected": "Roll out",
    }
    yield {
        "arguments": lambda _: [program],
        "stdin": lambda n: call(
            "create_entities", {"entities": [entity(f"new {n}", "decision", _record(n))]}
        ),
        "expected": "Context",
    }


def _adr_tools(program, folder, size, run):
    for n in range(1, size + 1):
        _write(folder / f"doc/adr/{n:04}-decision-{n}.md", f"# {n}. Decision {n}\n\n{_record(n)}")
    yield {"arguments": lambda _: [program, "list"], "expected": "decision-1"}
    yield {"arguments": lambda n: [program, "new", f"Another {n}"]}
