"""Work that began on one branch's version and ends on another's."""

import pytest

from tests.kit import add, codes, commit_all, decision, longer_loans, patch, remove, reply, stored_state

AFTER_A5 = add("/next_actions/-", {"text": "Follow A5", "done_when": "It works", "depends_on": ["A5"]})


@pytest.fixture
def rivals(team):
    """Each side has an A5 of its own. We are on the branch."""
    team.plan("Trunk work")
    team.branch("feature", "main^")
    team.plan("Branch work")
    return team


def test_a_proposal_that_waits_through_a_merge_still_means_its_own_items(rivals):
    waiting = rivals.project.propose(patch(AFTER_A5, **longer_loans())).pending_id
    commit_all(rivals.root)
    rivals.switch("main")
    assert rivals.merge("feature")["renamed"] == {"A5": "A6"}
    assert "Follow A6" in str(rivals.scp("review")["pending"][0]["changes"])
    rivals.scp("approve", waiting, "--yes")
    follower = stored_state(rivals.root)["next_actions"][-1]
    assert (follower["text"], follower["depends_on"]) == ("Follow A6", ["A6"])


def test_a_waiting_proposal_that_was_picked_alone_does_not_link_to_the_trunks_item(rivals):
    waiting = rivals.project.propose(patch(AFTER_A5, **longer_loans())).pending_id
    picked = commit_all(rivals.root)
    rivals.switch("main")
    rivals.git("cherry-pick", picked)
    assert codes(rivals.scp("approve", waiting, "--yes", exits=1)) == ["unknown_reference"]


def test_a_session_of_another_branch_cannot_finish_the_trunks_item_of_the_same_id(rivals):
    session = rivals.project.start()
    rivals.switch("main")
    finished = '{"pmp_updates": [{"op": "add", "path": "/status/done/-", "value": {"id": "%s"}}]}'
    assert codes(session.close(finished % "A5")) == ["ambiguous_session"]
    assert codes(rivals.scp("session", "close", "-", stdin=finished % "A5", exits=1)) == ["ambiguous_session"]
    assert session.close(finished % "A4").status == "applied"


def test_a_session_of_another_branch_can_add_an_item_under_an_id_that_is_free_here(team):
    team.branch("feature")
    team.decide("Branch one")
    session = team.project.start()
    team.switch("main")
    assert session.close(reply({"new_decisions": [decision("Trunk one")]})).status == "applied"
    assert team.decisions == {"D3": "Trunk one"}


def test_git_can_abort_a_merge_that_was_settled_twice(forked):
    forked.stop_in("merge", "feature")
    forked.scp("merge")
    forked.scp("merge")
    forked.git("merge", "--abort")
    assert forked.decisions == {"D3": "Trunk one"}


def test_a_deferred_proposal_that_changed_nothing_does_not_come_back(team):
    (team.root / "scp.toml").write_text('branches = "defer"\n', encoding="utf-8")
    commit_all(team.root)
    team.branch("feature")
    team.work(patch(add("/risks/-", "The disk fails")))
    team.switch("main")
    team.work(patch(add("/risks/-", {"text": "The disk fails"})))

    def squash():
        team.git("merge", "--squash", "feature")
        commit_all(team.root)
        team.scp("merge")

    squash()
    team.work(patch(remove("/risks/R1")))
    squash()
    assert stored_state(team.root)["risks"] == []
    commit_all(team.root)
    team.scp("check", "--base", "feature^")
