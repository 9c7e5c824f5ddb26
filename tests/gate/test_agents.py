import json

import pytest

from scp.errors import DamagedError
from tests.kit import add, codes, decision, patch, reply, tracked_bytes

REGISTRY = """
[policy.agents.Reader]
may = "reference"
[policy.agents.scout]
sections = ["risks/", "/status"]
"""
RISK = patch(add("/risks/-", "Damp shelves"))
QUESTION = patch(add("/open_questions/-", "Who has the key?"))


@pytest.fixture(autouse=True)
def registry(project, root):
    (root / "scp.toml").write_text(REGISTRY)


@pytest.mark.parametrize("name", ["Reader", "reader", " READER "])
def test_an_agent_that_may_only_reference_cannot_commit(project, name):
    assert codes(project.propose(RISK, agent=name)) == ["agent_not_allowed"]


def test_a_limited_agent_changes_its_own_part(project):
    assert project.propose(RISK, agent="scout").status == "applied"
    assert project.propose(patch(add("/status/blocked/-", "A2")), agent="scout").status == "applied"


@pytest.mark.parametrize(
    "proposal",
    [QUESTION, {"new_decisions": [decision()]}, patch(add("/status/doing/-", "A3"))],
    ids=["another list", "a decision", "a move out of another list"],
)
def test_a_limited_agent_changes_nothing_else(project, proposal):
    assert codes(project.propose(proposal, agent="scout")) == ["agent_not_allowed"]


def test_the_limit_holds_on_every_route(project, root, scp):
    project.propose(patch(add("/open_questions/-", "Is there a bell?")))
    (root / "adr").mkdir()
    (root / "adr/0001-use-labels.md").write_text(
        "# 1. Use labels\n\n## Status\n\nAccepted\n\n## Context\n\nLost books.\n\n## Decision\n\nUse labels.\n"
    )
    before, scout = tracked_bytes(root), ("--agent", "scout", "--json")
    results = [
        project.start(agent="scout").close(reply(QUESTION)),
        scp("session", "close", "-", *scout, stdin=json.dumps(QUESTION)).json,
        scp("add", "question", "Who has the key?", *scout).json,
        scp("invariant", "retire", "I1", "--reason", "Old", "--yes", *scout).json,
        scp("revert", "6", *scout).json,
        scp("import", "adr", *scout).json,
    ]
    assert [set(codes(result)) for result in results] == [{"agent_not_allowed"}] * len(results)
    assert tracked_bytes(root) == before


def test_an_agent_does_not_borrow_rights_from_anothers_session(project, scp):
    session = project.start(agent="builder").id
    ran = scp("session", "close", "-", "--session", session, "--agent", "reader", "--json", stdin=reply(RISK))
    assert codes(ran.json) == ["agent_not_allowed"]


def test_the_star_entry_covers_unlisted_agents_and_not_people(project, root):
    assert project.propose(RISK, agent="stranger").status == "applied"
    (root / "scp.toml").write_text(REGISTRY + '[policy.agents."*"]\nmay = "reference"\n')
    assert codes(project.propose(QUESTION, agent="stranger")) == ["agent_not_allowed"]
    assert project.propose(QUESTION).status == "applied"


def test_a_misspelt_part_is_an_error_in_the_policy(project, root):
    (root / "scp.toml").write_text('[policy.agents.scout]\nsections = ["/risk"]\n')
    with pytest.raises(DamagedError, match="the parts of the state are"):
        project.propose(RISK)
