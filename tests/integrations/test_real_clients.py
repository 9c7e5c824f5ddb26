"""The real Codex CLI and Gemini CLI, set up by `scp install`, against a scripted model on loopback."""

import json
import os
import re
import subprocess
from itertools import count
from pathlib import Path

import pytest

from tests.integrations.scripted_host_model import scripted_model
from tests.kit import LIBRARY, add, commit_all, journal, longer_loans, replace, stored_state

CLIENTS = Path(os.environ.get("SCP_CLIENTS") or "/nonexistent").resolve() / "node_modules" / ".bin"
pytestmark = pytest.mark.skipif(
    not os.environ.get("SCP_CLIENTS"),
    reason="SCP_CLIENTS does not name the folder where the real clients are installed (make test-hosts)",
)

SILENT = [replace("/invariants/I3/text", "A loan lasts 90 days")]
VALID = [add("/risks/-", "The webcam may fail")]
ASKED = "The code has changed since the last closeout"
CODEX_SETTINGS = """
model = "fake"
model_provider = "fake"
model_auto_compact_token_limit = 50000
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false
unbounded_connection_retries = false
[model_providers.fake]
name = "fake"
base_url = "http://127.0.0.1:{port}/v1"
wire_api = "responses"
env_key = "FAKE_KEY"
[projects."{root}"]
trust_level = "trusted"
"""
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


def session_in(body):
    return re.findall(r"(?:Session ID: |Use session )(s-[0-9a-f]{8})", body)[-1]


def run_client(root, home, command, **variables):
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), **variables}
    done = subprocess.run(
        [CLIENTS / command[0], *command[1:]],
        cwd=root,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def codex(root, home, *steps):
    """Each step is a final text, or a tool's name, its arguments and perhaps the tokens used so far."""
    script, calls = iter(steps), count()

    def answer(body):
        step, used = next(script, "Out of script."), 10
        if isinstance(step, str):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": step}],
            }
        else:
            name, arguments, used = (*step, used)[:3]
            item = {"type": "function_call", "call_id": f"c{next(calls)}", "name": name}
            if name == "scp_propose":
                item["namespace"], arguments = "mcp__scp", {"session": session_in(body), **arguments}
            item["arguments"] = json.dumps(arguments)
        usage = {"input_tokens": used, "output_tokens": 1, "total_tokens": used + 1}
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r1", "usage": usage}},
        ]

    with scripted_model(answer) as (port, bodies):
        (home / ".codex").mkdir(parents=True)
        (home / ".codex/config.toml").write_text(CODEX_SETTINGS.format(port=port, root=root))
        # The flag stands in for a person's review of the hooks.
        run_client(
            root, home, ["codex", "exec", "--json", "--dangerously-bypass-hook-trust", "hi"], FAKE_KEY="dummy"
        )
    return bodies


def gemini(root, home, *steps, options=()):
    script = iter(steps)

    def answer(body):
        step, used = next(script, "Out of script."), 10
        if isinstance(step, str):
            part = {"text": step}
        else:
            name, arguments, used = (*step, used)[:3]
            if name == "scp_propose":
                name, arguments = "mcp_scp_scp_propose", {"session": session_in(body), **arguments}
            part = {"functionCall": {"name": name, "args": arguments}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [
            {"candidates": [candidate], "usageMetadata": {"promptTokenCount": used, "totalTokenCount": used}}
        ]

    settings = json.loads((root / ".gemini/settings.json").read_text())
    settings["mcpServers"]["scp"]["trust"] = True
    (root / ".gemini/settings.json").write_text(json.dumps(settings))
    (home / ".gemini").mkdir(parents=True)
    (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    with scripted_model(answer) as (port, bodies):
        run_client(
            root,
            home,
            ["gemini", "-m", "gemini-2.5-flash", "-o", "json", *options, "-p", "hi"],
            GEMINI_API_KEY="dummy",
            GOOGLE_GEMINI_BASE_URL=f"http://127.0.0.1:{port}",
            GEMINI_CLI_TRUST_WORKSPACE="true",
        )
    return bodies


@pytest.fixture
def installed(project, root, scp):
    def install(host):
        assert scp("install", host).code == 0
        commit_all(root)

    return install


@pytest.mark.parametrize("client", [codex, gemini])
def test_a_real_client_gets_the_invariants_is_rejected_and_lands_a_change(installed, root, tmp_path, client):
    installed(client.__name__)
    steps = [("scp_propose", {"pmp_updates": SILENT}), ("scp_propose", {"pmp_updates": VALID}), "Done."]
    first, rejected, applied = client(root, tmp_path / "home", *steps)
    assert all(text in first for text in [*LIBRARY["invariants"], "scp:begin", "scp_propose"])
    assert "silent_invariant_change" in rejected and "silent_invariant_change" not in first
    assert "It is recorded" in applied
    state, entry = stored_state(root), journal(root)[-1]
    assert (state["version"], state["invariants"][2]["text"]) == (6, "A loan lasts 21 days")
    assert (state["risks"][0]["text"], entry["via"], entry["session"]) == (
        VALID[0]["value"],
        "mcp",
        session_in(first),
    )


def test_codex_gets_the_pack_again_after_a_compaction(installed, root, tmp_path):
    installed("codex")
    steps = [("scp_propose", {"pmp_updates": VALID}, 90_000), "A summary with no facts.", "Done."]
    first, _, after = codex(root, tmp_path / "home", *steps)
    assert "A summary with no facts." in after and "It is recorded" not in after
    assert "A loan lasts 21 days" in after and "PROJECT MEMORY PACK v6" in after
    assert session_in(after) != session_in(first)


def test_gemini_gets_the_pack_again_after_a_compression(installed, root, tmp_path):
    installed("gemini")
    # It compresses only up to a user's turn, and the request for a closeout is one.
    write = ("write_file", {"file_path": "long.txt", "content": "A line of the catalogue.\n" * 1500})
    closeout, summary = (
        ("scp_propose", {"pmp_updates": VALID}, 700_000),
        "<state_snapshot>No facts.</state_snapshot>",
    )
    steps = [write, "Done.", closeout, summary, summary, "Recorded."]
    first, *_, after = gemini(root, tmp_path / "home", *steps, options=["--approval-mode", "auto_edit"])
    history = json.dumps(json.loads(after)["contents"])
    assert "No facts." in history and "PROJECT MEMORY PACK v5" not in history
    assert "A loan lasts 21 days" in history and "PROJECT MEMORY PACK v6" in history
    assert "functionResponse" in history
    assert json.loads(after)["tools"] == json.loads(first)["tools"]


def test_codex_is_kept_from_editing_and_approving(installed, project, root, tmp_path):
    installed("codex")
    waiting = project.propose(longer_loans()).pending_id
    steps = [
        ("exec_command", {"cmd": command})
        for command in ("echo > project_state.json", f"scp approve {waiting}")
    ]
    _, edit, approval = codex(root, tmp_path / "home", *steps, "Done.")
    assert "never edited directly" in edit and "only a person may do" in approval
    assert stored_state(root)["version"] == 5


def test_gemini_is_kept_from_editing_and_is_asked_once_for_a_closeout(installed, root, tmp_path):
    installed("gemini")
    steps = [
        ("write_file", {"file_path": name, "content": "{}"}) for name in ("project_state.json", "loans.py")
    ]
    options = ["--approval-mode", "auto_edit"]
    _, denied, written, asked = gemini(root, tmp_path / "home", *steps, "Done.", "No.", options=options)
    assert "never edited directly" in denied and stored_state(root)["version"] == 5
    assert ASKED in asked and ASKED not in written
