import hashlib
import json

import pytest

from scp.llm.library import load_litellm
from tests.kit import add, decision, longer_loans, patch
from tests.llm.replies import BAD, GOOD, REPAIRED


def test_the_prefix_is_the_same_until_a_stable_item_changes(project, run, serve, scp):
    server = serve(*[GOOD] * 3)
    run(server)
    project.propose(patch(add("/risks/-", "The printer jams"), new_decisions=[decision()]))
    run(server)
    report = scp("models", "prime", "--json").json
    project.approve(
        project.propose(
            {**longer_loans(required_decision_id="D4"), "new_decisions": [decision(id="D4")]}
        ).pending_id
    )
    run(server)
    first, second, third = (request["messages"][0]["content"].encode() for request in server.requests)
    assert first == second != third
    assert (report["sha256"], report["bytes"]) == (hashlib.sha256(first).hexdigest(), len(first))
    assert sum(block["bytes"] for block in report["blocks"] if block["cache"]) == len(first)
    assert "cache_control" not in json.dumps(server.requests)


def test_anthropic_gets_a_marked_prefix_and_its_cache_is_priced(run, serve):
    table = load_litellm().model_cost
    name = min(
        name
        for name, row in table.items()
        if row.get("litellm_provider") == "anthropic" and row.get("supports_native_structured_output")
    )
    server = serve(BAD, REPAIRED)
    server.url = server.url.removesuffix("/v1")
    result = run(server, "--json", model=f"anthropic/{name}").json
    assert server.requests[0]["system"][-1]["cache_control"] == {"type": "ephemeral"}
    assert "cache_control" not in json.dumps(server.requests[0]["messages"])
    assert "value_json" in json.dumps(server.requests[1])
    tokens = {
        "input_cost_per_token": 300,
        "cache_read_input_token_cost": 600,
        "cache_creation_input_token_cost": 100,
        "output_cost_per_token": 200,
    }
    assert (result["status"], result["usage"]["input_tokens"], result["usage"]["cached_tokens"]) == (
        "applied",
        2000,
        1200,
    )
    assert result["usage"]["cost"] == pytest.approx(
        2 * sum(table[name][kind] * n for kind, n in tokens.items())
    )


def test_priming_opens_no_session(project, scp, root):
    assert "Stable prefix" in scp("models", "prime").out
    assert not list(root.glob(".scp/local/sessions/*"))
