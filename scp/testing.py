"""For your own tests: a temporary project, and a model that answers from a script."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scp.model.review import Rule
from scp.model.state import State
from scp.project import Project

__all__ = ["ScriptedModel", "reply", "temporary_project"]


@contextmanager
def temporary_project(
    state: Mapping[str, Any] | State | None = None, *, policy: str | None = None, rules: Sequence[Rule] = ()
) -> Iterator[Project]:
    """A real project, with the real gate, in a folder that is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="scp-") as folder:
        (root := Path(folder) / "project").mkdir()
        yield Project.init(root, state, policy=policy, rules=rules)


def reply(work: str, proposal: Mapping[str, Any] | None = None) -> str:
    """A model's whole reply, in the form that a session's prompt asks for. Its check covers every invariant."""
    return (
        "CONSISTENCY CHECK\n- I will not change: I1 to I9999\n\n"
        f"(1) WORK OUTPUT\n{work}\n\n"
        f"(2) STATE UPDATE PROPOSAL\n```json\n{json.dumps(dict(proposal or {}), indent=2)}\n```\n"
    )


class ScriptedModel:
    """Call it with a prompt or with messages, and it returns its next reply. `prompts` keeps what it was sent."""

    def __init__(self, *replies: str) -> None:
        self._replies = iter(replies)
        self.prompts: list[Any] = []

    def __call__(self, prompt: Any) -> str:
        self.prompts.append(prompt)
        if (text := next(self._replies, None)) is None:
            raise AssertionError(f"The script has no reply for call {len(self.prompts)}.")
        return text
