"""Each way of combining branches, with real git."""

import shutil

import pytest

from scp import Project
from tests.branches.team import Team, assert_sound
from tests.kit import LIBRARY, add, codes, commit_all, edit_state, git, journal, patch, reply, tracked_bytes

BOTH = {"D3": "Trunk one", "D4": "Branch one"}
JOURNAL = ".scp/journal.jsonl"


def assert_joined(team):
    assert team.decisions == BOTH
    assert team.item("A5")["item"]["text"] == "Carry out D4"
    team.assert_sound()


def test_merging_a_branch_into_the_trunk(forked):
    trunk_head = journal(forked.root)[-1]["hash"]
    result = forked.merge("feature")
    assert (result["status"], result["version"], result["renamed"]) == ("applied", 7, {"D3": "D4"})
    entry = journal(forked.root)[-1]
    assert (entry["parents"][0], len(entry["parents"]), len(entry["merged"])) == (trunk_head, 2, 2)
    assert_joined(forked)
    assert forked.scp("merge")["status"] == "unchanged"
    forked.assert_sound()


def test_merging_the_trunk_into_a_branch_again_and_again(forked):
    forked.switch("feature")
    forked.merge("main")
    assert_joined(forked)
    forked.decide("Branch two", supersedes=["D4"])
    forked.switch("main")
    forked.decide("Trunk two")
    forked.plan("Trunk work")
    forked.switch("feature")
    forked.merge("main")
    forked.switch("main")
    forked.git("merge", "--ff-only", "feature")
    assert forked.decisions == {"D3": "Trunk one", "D4": "Trunk two", "D6": "Branch one", "D5": "Branch two"}
    assert forked.item("D6")["item"]["superseded_by"] == "D5"
    assert forked.item("A6")["item"]["text"] == "Carry out D6"


def rebase(team, *arguments):
    team.stop_in("rebase", *arguments)
    for _ in range(5):
        team.scp("merge")
        team.git("rebase", "--continue", check=False)
        if team.git("branch", "--show-current"):
            return
    pytest.fail("The rebase does not end.")


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_rebasing(forked, backend):
    forked.switch("feature")
    rebase(forked, backend, "main")
    assert_joined(forked)


def test_rebasing_a_branch_that_had_merged_the_trunk(forked):
    forked.switch("feature")
    forked.merge("main")
    forked.plan("Review D4")
    forked.switch("main")
    forked.decide("Trunk two")
    forked.switch("feature")
    rebase(forked, "main")
    assert forked.decisions == {"D3": "Trunk one", "D4": "Trunk two", "D5": "Branch one"}
    assert [forked.item(name)["item"]["text"] for name in ("A5", "A6")] == ["Carry out D5", "Review D5"]
    forked.assert_sound()


def squash(team, name):
    team.stop_in("merge", "--squash", name)
    team.scp("merge")
    team.git("commit", "-q", "-m", "Squash")


def test_squashing(forked):
    squash(forked, "feature")
    assert_joined(forked)


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_stacked_branch_after_its_base_was_squashed(forked, how):
    forked.branch("stacked", "feature")
    forked.decide("Stacked one", supersedes=["D3"])
    forked.switch("main")
    squash(forked, "feature")
    if how == "rebase":
        rebase(forked, "--onto", "main", "feature", "stacked")
    else:
        forked.merge("stacked") if how == "merge" else squash(forked, "stacked")
    assert forked.decisions == {**BOTH, "D5": "Stacked one"}
    assert [forked.item(name)["item"]["status"] for name in BOTH] == ["accepted", "superseded"]
    forked.assert_sound()


def test_cherry_picking_a_first_commit_then_merging_the_rest(forked):
    forked.stop_in("cherry-pick", "feature~1")
    forked.scp("merge")
    forked.git("cherry-pick", "--continue")
    assert forked.decisions == BOTH
    forked.scp("show", "A5", exits=2)
    forked.merge("feature")
    assert_joined(forked)


@pytest.mark.parametrize("trunk_moved", [True, False])
def test_cherry_picking_a_later_commit_brings_only_its_own_work(team, trunk_moved):
    team.branch("feature")
    team.decide("Not picked")
    picked = team.decide("Picked")
    team.switch("main")
    if trunk_moved:
        team.plan("Trunk work")
    team.stop_in("cherry-pick", picked)
    team.scp("merge")
    assert team.scp("merge")["status"] == "unchanged"
    team.git("cherry-pick", "--continue")
    assert team.decisions == {"D4": "Picked"}
    team.assert_sound()
    team.merge("feature")
    assert team.decisions == {"D4": "Picked", "D3": "Not picked"}


def test_a_picked_commit_never_changes_the_trunks_item_of_the_same_id(forked):
    forked.switch("feature")
    picked = forked.decide("Branch two", supersedes=["D3"])
    forked.switch("main")
    forked.stop_in("cherry-pick", picked)
    assert codes(forked.scp("merge", exits=1)) == ["unknown_reference"]


@pytest.mark.parametrize("side", ["HEAD", "MERGE_HEAD"])
@pytest.mark.parametrize("journal_too", [False, True])
@pytest.mark.parametrize("committed", [False, True])
def test_someone_took_one_side(forked, side, journal_too, committed):
    forked.stop_in("merge", "feature")
    forked.git("checkout", side, "--", "project_state.json", "docs", *([JOURNAL] if journal_too else []))
    if committed:
        commit_all(forked.root)
    forked.scp("merge")
    commit_all(forked.root)
    assert_joined(forked)


@pytest.mark.parametrize("option", ["-Xours", "-Xtheirs", "-sours"])
def test_git_took_one_side(forked, option):
    forked.git("merge", "--no-edit", option, "feature")
    forked.scp("merge")
    commit_all(forked.root)
    assert_joined(forked)


def test_a_fork_that_was_committed_on_the_branch_and_then_reached_the_trunk(forked):
    forked.switch("feature")
    forked.git("merge", "--no-edit", "-Xours", "main")
    forked.switch("main")
    forked.git("merge", "--ff-only", "feature")
    forked.scp("merge")
    assert forked.decisions == BOTH


def test_a_named_commit_gives_back_what_a_squash_lost(forked):
    forked.stop_in("merge", "--squash", "feature")
    forked.git("reset", "-q", "--hard")
    assert codes(forked.scp("merge", "nowhere", exits=2)) == ["usage"]
    assert "lines_restored" in codes(forked.scp("merge", "feature"), "info")
    assert forked.decisions == BOTH


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_journal_with_conflict_markers(forked, style):
    (forked.root / ".git/info/attributes").write_text("journal.jsonl merge=text\n")
    forked.git("config", "merge.conflictStyle", style)
    forked.stop_in("merge", "feature")
    assert b"<<<<<<<" in (forked.root / JOURNAL).read_bytes()
    assert codes(forked.scp("status", exits=4)) == ["needs_merge"]
    forked.scp("merge")
    forked.git("commit", "-q", "--no-edit")
    assert_joined(forked)


def test_every_other_command_points_to_merge_and_writes_nothing(forked):
    forked.stop_in("merge", "feature")
    commands = [
        "status",
        "session start",
        "session close",
        "show",
        "log",
        "review",
        "why D1",
        "diff 5",
        "render",
    ]
    for resolved in (False, True):
        if resolved:
            forked.git("checkout", "HEAD", "--", "project_state.json")
        before = tracked_bytes(forked.root)
        for command in [
            *commands,
            "add risk Rain",
            "revert 6",
            "reconcile",
            "reconcile --discard",
            "search loans",
        ]:
            [finding] = forked.scp(*command.split(), exits=4, stdin="{}")["findings"]
            assert (finding["code"], "scp merge" in finding["fix"]) == ("needs_merge", True), command
        assert forked.scp("merge", "--dry-run")["renamed"] == {"D3": "D4"}
        assert tracked_bytes(forked.root) == before


def test_pulling_keeps_the_ids_that_were_pushed_first(team, tmp_path, scp):
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", team.root, "clone")
    team.decide("Pushed first")
    clone = Team(tmp_path / "clone", scp)
    clone.decide("Made locally")
    clone.stop_in("pull", "--no-rebase")
    clone.scp("merge")
    assert clone.decisions == {"D3": "Pushed first", "D4": "Made locally"}
    clone.git("commit", "-q", "--no-edit")
    clone.assert_sound()


def test_the_trunks_ids_hold_when_two_branches_had_merged_each_other(team):
    for name in ("one", "two"):
        team.branch(name)
        team.decide(f"From {name}")
    team.merge("one")
    assert team.decisions == {"D3": "From two", "D4": "From one"}
    team.switch("main")
    team.git("merge", "--ff-only", "one")
    team.git("merge", "--no-commit", "--no-ff", "two")
    team.scp("merge")
    assert team.decisions == {"D3": "From one", "D4": "From two"}
    assert_sound(team.root)


def test_a_session_that_spans_a_merge_still_means_its_own_items(forked):
    forked.plan("Trunk work")
    forked.switch("feature")
    session = forked.project.start()
    forked.merge("main")
    assert session.close(reply(patch(add("/status/doing/-", "A5")))).status == "applied"
    assert [forked.item(name)["section"] for name in ("A5", "A6")] == ["/next_actions", "/status/doing"]


def test_a_reply_is_not_applied_again_after_its_branch_was_merged(forked):
    forked.switch("feature")
    text = reply(patch(add("/risks/-", "Rain")))
    forked.scp("session", "close", stdin=text)
    commit_all(forked.root)
    forked.merge("main")
    assert codes(forked.scp("session", "close", stdin=text), "info") == ["already_applied"]


def test_a_state_that_was_resolved_by_hand_is_kept_aside(forked):
    forked.stop_in("merge", "feature")
    forked.git("checkout", "HEAD", "--", "project_state.json")
    edit_state(forked.root, lambda state: state.update(objective="Mine"))
    assert "edit_set_aside" in codes(forked.scp("merge"), "warning")
    [copy] = (forked.root / ".scp/local/saved").glob("*project_state.json")
    assert "Mine" in copy.read_text()


def test_with_nothing_to_merge_a_hand_edit_stays(team):
    edit_state(team.root, lambda state: state.update(objective="Mine"))
    before = tracked_bytes(team.root)
    assert team.scp("merge")["status"] == "unchanged"
    assert tracked_bytes(team.root) == before


def test_only_the_projects_own_files_are_staged(forked):
    for name in ("feature", "main"):
        forked.switch(name)
        (forked.root / "docs/decisions/notes.md").write_text(name)
        commit_all(forked.root)
    forked.stop_in("merge", "feature")
    forked.scp("merge")
    assert forked.git("diff", "--name-only", "--diff-filter=U") == "docs/decisions/notes.md"


def test_stash_reset_and_old_checkouts(team):
    old = team.decide("First")
    team.project.propose(patch(add("/risks/-", "Stashed")))
    team.git("stash", "-q")
    assert team.scp("status")["version"] == 6
    team.git("stash", "pop", "-q")
    assert team.scp("status")["version"] == 7
    team.git("stash", "-q")
    team.decide("Second")
    team.stop_in("stash", "pop")
    team.scp("merge")
    commit_all(team.root)
    assert (team.item("R1")["item"]["text"], len(team.decisions)) == ("Stashed", 2)
    team.git("checkout", "-q", old)
    assert (team.scp("status")["version"], team.scp("status")["findings"]) == (6, [])
    team.switch("main")
    team.git("reset", "-q", "--hard", old)
    team.decide("Second, again")
    assert team.decisions == {"D3": "First", "D4": "Second, again"}
    team.assert_sound()


def test_a_worktree_inside_the_checkout_has_its_own_project(team, scp):
    (team.root / ".git/info/exclude").write_text("trees/\n")
    team.git("worktree", "add", "-q", "trees/one", "-b", "feature")
    tree = Team(team.root / "trees/one", scp)
    tree.decide("Branch one")
    tree.plan("Carry out D3")
    team.decide("Trunk one")
    tree.merge("main")
    assert_joined(tree)
    assert team.decisions == {"D3": "Trunk one"}


def test_a_project_in_a_subfolder_with_another_trunk(root, scp):
    git(root, "symbolic-ref", "HEAD", "refs/heads/develop")
    (folder := root / "apps/my library").mkdir(parents=True)
    (folder / "scp.toml").write_text('trunk = "develop"\n')
    Project.init(folder, state=LIBRARY)
    commit_all(root)
    team = Team(folder, scp)
    team.branch("main", "develop")
    team.decide("Branch one")
    team.switch("develop")
    team.decide("Trunk one")
    team.switch("main")
    team.merge("develop")
    assert team.decisions == BOTH


def test_a_fork_is_joined_without_git(forked):
    forked.stop_in("merge", "feature")
    shutil.rmtree(forked.root / ".git")
    forked.scp("merge")
    assert forked.decisions == BOTH


def test_a_deleted_line_comes_back_from_git(forked):
    forked.decide("Trunk two")
    lines = (forked.root / JOURNAL).read_bytes().splitlines(keepends=True)
    (forked.root / JOURNAL).write_bytes(lines[0] + lines[2])
    commit_all(forked.root)
    assert codes(forked.scp("status", exits=4)) == ["needs_merge"]
    assert forked.scp("merge")["version"] == 7
    assert_sound(forked.root)


def test_two_projects_are_not_merged(root, scp):
    commit_all(root)
    for name in ("feature", "main"):
        git(root, "switch", "-q", *(["-c"] if name == "feature" else []), name)
        Project.init(root, state=LIBRARY)
        commit_all(root)
    team = Team(root, scp)
    team.stop_in("merge", "feature")
    assert codes(team.scp("merge", exits=4)) == ["unrelated_projects"]
    team.git("checkout", "main", "--", JOURNAL)
    assert team.scp("merge")["status"] == "unchanged"
    assert_sound(root)
