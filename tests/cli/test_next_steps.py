"""What a command tells a newcomer to do next really is the next step."""

from tests.audit.kit import new_key
from tests.kit import commit_all, git, stored_state

NO_FLOATS = ("invariant", "add", "Prices are whole cents", "--reason", "Floats round")


def test_a_rule_that_waits_for_a_review_does_not_point_to_approve(project, scp, root):
    (root / "scp.toml").write_text('[policy]\nreviewers = ["ann"]\n')
    ran = scp(*NO_FLOATS)
    assert "by ann approves it" in ran.out and "Next: scp approve" not in ran.out


def test_a_rule_that_waits_for_a_signer_names_the_key(project, scp, root, tmp_path):
    _, signer = new_key(tmp_path, "ann")
    (root / "scp.toml").write_text(f"[policy]\nsigners = ['{signer}']\n")
    assert "--sign KEY" in scp(*NO_FLOATS).out


def test_a_refusal_on_a_deferring_branch_is_not_said_to_be_in_the_journal(project, scp, root):
    (root / "scp.toml").write_text('branches = "defer"\n')
    commit_all(root)
    git(root, "switch", "-qc", "work")
    waiting = scp(*NO_FLOATS, "--json").json["pending_id"]
    assert "once this branch is merged" in scp("reject", waiting).out


def test_a_new_page_that_is_not_staged_is_to_be_added(project, scp, root):
    commit_all(root)
    scp(*NO_FLOATS, "--yes")
    git(root, "add", "--update")
    ran = scp("check", "--staged")
    assert ran.code == 1 and "`git add` it" in ran.out
    git(root, "add", "docs")
    assert scp("check", "--staged").code == 0


def test_a_pattern_looks_at_the_rules_paths_unless_it_is_given_files(project, scp, root):
    assert scp(*NO_FLOATS, "--forbid", "float", "--yes").code == 2
    scp(*NO_FLOATS, "--path", "billing/**", "--forbid", "float", "--yes")
    rule = stored_state(root)["invariants"][-1]
    assert rule["checks"] == [{"forbid": "float", "in": ["billing/**"]}]
    scp("invariant", "change", rule["id"], "--forbid", "round", "--yes")
    assert stored_state(root)["invariants"][-1]["checks"] == [{"forbid": "round", "in": ["billing/**"]}]


def test_a_rule_that_only_gets_a_path_keeps_its_reason(project, scp, root):
    scp(*NO_FLOATS, "--yes")
    name = stored_state(root)["invariants"][-1]["id"]
    assert scp("invariant", "change", name, "--path", "billing/**", "--yes").code == 0
    assert "Why: Floats round" in scp("context", "--file", "billing/fares.py").out
    assert scp("invariant", "change", name, "Prices are floats", "--yes").code == 2
    assert scp("invariant", "change", name, "--no-checks", "--yes").code == 2


def test_a_bad_pattern_is_named_without_advice_on_keys(project, scp):
    ran = scp(*NO_FLOATS, "--forbid", "eval(", "--in", "src")
    assert "forbid is wrong: the pattern is not a regular expression" in ran.out and "keys" not in ran.out


def test_an_import_says_what_went_through_and_that_its_rules_have_no_check(project, scp, root):
    (root / "CLAUDE.md").write_text("# Rules\n\n- Never lend maps.\n- Prefer small commits.\n")
    ran = scp("import", "CLAUDE.md")
    assert ran.out.count("Never lend maps") == 1
    assert "Only the rules wait" in ran.out and "scp invariant change I4 --forbid" in ran.out


def test_silence_on_a_file_mentions_the_rules_that_hold_everywhere(project, scp):
    assert "Every pack has 3 invariants with no paths" in scp("context", "--file", "x.py").out


def test_the_decisions_that_add_and_retire_a_rule_are_not_called_alike(project, scp):
    assert scp(*NO_FLOATS, "--yes").code == 0
    retired = scp("invariant", "retire", "I4", "--reason", "A trial", "--yes")
    added_again = scp(*NO_FLOATS, "--yes")
    for ran in (retired, added_again):
        assert ran.code == 0 and "similar_item" not in ran.out
    assert (
        "I6 (+) is close to I5"
        in scp("invariant", "add", "Prices are whole cents only", *NO_FLOATS[3:], "--yes").out
    )
