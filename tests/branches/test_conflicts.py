"""What a merge does when both sides changed one thing, and with protected changes."""

import shutil
import subprocess

import pytest

from tests.kit import (
    add,
    codes,
    commit_all,
    decision,
    journal,
    longer_loans,
    patch,
    remove,
    replace,
    tracked_bytes,
)


def diverge(team, trunk, branch):
    team.branch("feature")
    for proposal in branch:
        team.work(proposal)
    team.switch("main")
    for proposal in trunk:
        team.work(proposal)
    team.stop_in("merge", "feature")


def settle(team, *options):
    result = team.scp("merge", *options)
    team.git("commit", "-q", "--no-edit")
    team.assert_sound()
    return result


def loans(old, new, name):
    request = {"current_text": f"A loan lasts {old} days", "proposed_text": f"A loan lasts {new} days"}
    proposal = longer_loans(**request, required_decision_id=name)
    return {**proposal, "new_decisions": [decision(f"Lend for {new} days", id=name)]}


RAIN = patch(add("/risks/-", "Rain"))


@pytest.mark.parametrize("keep", ["trunk", "branch"])
def test_a_conflict_shows_both_sides_and_a_flag_settles_it(team, keep):
    branch = patch(
        replace("/next_actions/A3/text", "By the branch"), replace("/next_actions/A3/done_when", "Soon")
    )
    diverge(team, [patch(replace("/next_actions/A3/text", "By the trunk"))], [branch, RAIN])
    before = tracked_bytes(team.root)
    [finding] = team.scp("merge", exits=1)["findings"]
    assert (finding["code"], "--keep" in finding["fix"]) == ("conflict", True)
    assert "By the trunk" in finding["before"] and "By the branch" in finding["after"]
    assert tracked_bytes(team.root) == before
    assert codes(settle(team, "--keep", keep), "warning") == ["conflict_settled"]
    assert team.item("A3")["item"] == {"id": "A3", "text": f"By the {keep}", "done_when": "Soon"}
    assert team.item("R1")["item"]["text"] == "Rain"


def test_an_item_that_the_trunk_removed_comes_back_once_under_a_new_id(team):
    branch = [patch(replace("/next_actions/A4/text", "Reworded")), patch(add("/status/doing/-", "A4"))]
    diverge(team, [patch(remove("/next_actions/A4"))], branch)
    assert settle(team, "--keep", "branch")["renamed"] == {"A4": "A5"}
    assert (team.item("A5")["section"], team.item("A5")["item"]["text"]) == ("/status/doing", "Reworded")
    team.scp("show", "A6", exits=2)


def test_approvals_travel_with_a_branch_that_changed_an_invariant_twice(team):
    diverge(team, [{"new_decisions": [decision("Trunk one")]}], [loans(21, 28, "D3"), loans(28, 35, "D4")])
    assert "invariant_changed" in codes(settle(team), "info")
    assert team.item("I3")["item"] == {"id": "I3", "text": "A loan lasts 35 days", "decision": "D4"}
    parts = journal(team.root)[-1]["merged"]
    assert [part["approval"]["how"] for part in parts] == ["library", "library"]
    assert parts[0]["requests"][0]["required_decision_id"] == "D3"


def test_overruling_the_trunks_invariant_needs_a_new_approval(team):
    diverge(team, [loans(21, 14, "D3")], [loans(21, 28, "D3")])
    assert codes(team.scp("merge", exits=1)) == ["conflict"]
    before = tracked_bytes(team.root)
    assert "approval_required" in codes(team.scp("merge", "--keep", "branch", exits=3), "warning")
    assert tracked_bytes(team.root) == before
    settle(team, "--keep", "branch", "--yes")
    assert team.item("I3")["item"] == {"id": "I3", "text": "A loan lasts 28 days", "decision": "D4"}
    assert journal(team.root)[-1]["approval"]["how"] == "flag"


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
@pytest.mark.parametrize("signed", [True, False])
def test_ci_accepts_an_overruling_only_if_it_is_signed(team, tmp_path, signed):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key := tmp_path / "key"], check=True)
    signer = " ".join(["ann@example.com", *key.with_suffix(".pub").read_text().split()[:2]])
    (team.root / "scp.toml").write_text(f'[policy]\nsigners = ["{signer}"]\n')
    commit_all(team.root)
    diverge(team, [loans(21, 14, "D3")], [loans(21, 28, "D3")])
    settle(team, "--keep", "branch", "--yes", *(["--sign", key] if signed else []))
    assert team.scp("check", "--base", "HEAD~1", exits=0 if signed else 1)["ok"] is signed


def test_an_agent_that_may_only_read_cannot_merge(forked):
    (forked.root / "scp.toml").write_text('[policy.agents.reader]\nmay = "reference"\n')
    forked.stop_in("merge", "feature")
    assert codes(forked.scp("merge", "--agent", "reader", exits=1)) == ["agent_not_allowed"]


def test_the_decision_behind_a_change_that_lost_is_recorded_as_rejected(team):
    diverge(team, [loans(21, 14, "D3")], [loans(21, 28, "D3")])
    settle(team, "--keep", "trunk")
    assert team.item("I3")["item"]["text"] == "A loan lasts 14 days"
    assert team.item("D4")["item"]["status"] == "rejected"


@pytest.mark.parametrize(
    ("keep", "statuses"), [("trunk", ["accepted", "rejected"]), ("branch", ["superseded", "accepted"])]
)
def test_both_sides_superseded_one_decision(team, keep, statuses):
    diverge(team, *([{"new_decisions": [decision(text, supersedes=["D1"])]}] for text in ("Trunk", "Branch")))
    assert "conflict" in codes(team.scp("merge", exits=1))
    settle(team, "--keep", keep)
    assert team.item("D1")["item"]["superseded_by"] == "D3"
    assert [team.item(name)["item"]["status"] for name in ("D3", "D4")] == statuses


def test_a_branch_cannot_bring_an_unapproved_change_past_the_trunks_policy(team):
    team.branch("feature")
    (team.root / "scp.toml").write_text('policy = "autonomous"\n')
    team.project.propose(longer_loans())
    (team.root / "scp.toml").unlink()
    commit_all(team.root)
    team.switch("main")
    team.work(RAIN)
    team.stop_in("merge", "feature")
    assert team.scp("merge", exits=3)["status"] == "pending"


def test_what_passes_on_each_side_but_not_together(team):
    needy = add("/next_actions/-", {"text": "Notify", "done_when": "It does", "depends_on": ["A4"]})
    diverge(team, [patch(remove("/next_actions/A4"))], [patch(needy, add("/risks/-", "Rain"))])
    assert codes(team.scp("merge", "--keep", "branch", exits=1)) == ["unknown_reference"]
    assert codes(settle(team, "--keep", "trunk"), "warning") == ["left_out"]
    assert team.item("R1")["item"]["text"] == "Rain"


def test_a_dependency_loop_leaves_its_proposal_out(team):
    sides = [
        [patch(add(f"/next_actions/{one}/depends_on", [other]))]
        for one, other in (("A3", "A4"), ("A4", "A3"))
    ]
    diverge(team, *sides)
    assert codes(team.scp("merge", exits=1)) == ["dependency_cycle"]
    settle(team, "--keep", "trunk")
    assert journal(team.root)[-1]["merged"][0]["left_out"]


def test_an_id_that_came_and_went_on_a_branch_is_not_used_again(team):
    diverge(team, [{"new_decisions": [decision()]}], [RAIN, patch(remove("/risks/R1"))])
    settle(team)
    assert team.project.propose(patch(add("/risks/-", "Snow"))).changes[0].id == "R2"


def test_steps_that_do_not_pass_as_one_land_one_by_one(team):
    branch = [
        patch(add("/status/doing/-", "A5: Tidy")),
        patch({"op": "move", "from": "/status/doing/A5", "path": "/next_actions/-"}),
    ]
    diverge(team, [RAIN], branch)
    assert settle(team)["version"] == 8


@pytest.mark.parametrize("on_trunk", ["approve", "reject"])
def test_a_proposal_that_was_settled_on_both_sides(team, on_trunk):
    name = team.project.propose(longer_loans()).pending_id
    commit_all(team.root)
    team.branch("feature")
    team.project.approve(name)
    commit_all(team.root)
    team.switch("main")
    team.decide("Trunk one")
    getattr(team.project, on_trunk)(name)
    commit_all(team.root)
    team.stop_in("merge", "feature")
    if on_trunk == "reject":
        assert codes(team.scp("merge", exits=1)) == ["conflict"]
        team.scp("merge", "--keep", "branch", exits=3)
    settle(team, "--keep", "branch", "--yes")
    assert team.decisions == {"D3": "Trunk one", "D4": "Lend for four weeks"}
    assert team.project.review() == []


def test_a_refusal_on_a_branch_holds_on_the_trunk(team):
    name = team.project.propose(longer_loans()).pending_id
    commit_all(team.root)
    team.branch("feature")
    team.project.reject(name)
    commit_all(team.root)
    team.switch("main")
    team.work(RAIN)
    team.merge("feature")
    team.git("checkout", "HEAD~1", "--", ".scp/pending")
    assert team.project.review() == []


def test_a_merge_names_a_close_item_only_if_the_other_side_brought_it(team):
    team.decide("Print the overdue notices on Mondays")
    team.branch("feature")
    team.decide("Print overdue notices on Mondays")
    team.decide("Shelve the atlases upstairs")
    team.switch("main")
    team.decide("Shelve atlases upstairs")
    close = [one["before"] for one in team.merge("feature")["findings"] if one["code"] == "similar_item"]
    assert close == ["Shelve atlases upstairs"]
