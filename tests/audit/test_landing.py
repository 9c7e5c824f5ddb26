"""Under `defer`, the check's verdict is what landing would do."""

import json
import re

import pytest

from tests.audit.kit import approved, errors, gated, only, passed, swap, write
from tests.kit import codes, commit_all, git, journal, longer_loans, patch, replace


@pytest.fixture(autouse=True)
def deferring(root):
    write(root, "scp.toml", 'branches = "defer"\n')
    write(root, "src/db.py", "import sqlite3\n" + "\n" * 9 + "DAYS = 21\n")


@pytest.fixture
def meanwhile(root):
    """Commits the branch, and what an action does on main. The branch stays behind."""

    def do(action):
        commit_all(root)
        git(root, "switch", "-q", "main")
        result = action()
        commit_all(root)
        git(root, "switch", "-q", "work")
        return result

    return do


def forbid(scp, word, *options):
    ran = scp(
        "invariant", "change", "I1", f"No {word}", "--forbid", word, "--in", "**", "--reason", "Why", *options
    )
    assert ran.code in (0, 3), ran.out + ran.err


def reword(project, text):
    return project.propose(patch(replace("/next_actions/A3/text", text))).pending_id


def squash(root, name):
    git(root, "merge", "-q", "--squash", name)
    commit_all(root)


def test_the_code_is_held_to_the_branchs_own_invariants(scp, branch, root, on_main):
    on_main(lambda: forbid(scp, "psycopg", "--yes"))
    forbid(scp, "sqlite3", "--yes")
    assert errors(gated(scp, root)) == {"invariant_violated"}
    write(root, "src/db.py", "import psycopg\n")
    passed(gated(scp, root, "--require-approved"))
    assert scp("check", "--staged").code == scp("check").code == 0


def test_a_change_that_waits_frees_no_code_and_says_what_it_would_do(scp, branch, root, on_main):
    on_main(lambda: forbid(scp, "psycopg", "--yes"))
    forbid(scp, "sqlite3")
    write(root, "src/new.py", "import psycopg\n")
    ran = gated(scp, root)
    now, later = (one for one in ran.json["findings"] if one["code"] == "invariant_violated")
    assert (now["severity"], now["file"]) == ("error", "src/new.py") and "once it is approved" in now["fix"]
    assert (later["severity"], later["file"]) == ("warning", "src/db.py")


def test_a_branch_that_is_behind_meets_the_bases_invariants_with_the_bases_code(scp, branch, root, meanwhile):
    swap(root, "src/db.py", "21", "28")
    meanwhile(lambda: [swap(root, "src/db.py", "sqlite3", "psycopg"), forbid(scp, "sqlite3", "--yes")])
    passed(gated(scp, root))
    write(root, "src/new.py", "import sqlite3\n")
    assert only(gated(scp, root).json["findings"], "invariant_violated")["file"] == "src/new.py"


def test_a_command_that_is_newer_than_the_branch_is_not_run_on_its_code(scp, branch, root, meanwhile):
    def add_check():
        write(root, "scp.toml", 'branches = "defer"\n[commands]\nnew = "test -e new"\n')
        write(root, "new", "")
        scp("invariant", "add", "It is there", "--run", "new", "--reason", "Why", "--yes")

    meanwhile(add_check)
    assert only(passed(gated(scp, root)), "check_skipped")["path"] == "/invariants/I4"


@pytest.mark.parametrize("is_applied", [True, False])
@pytest.mark.parametrize("is_behind", [True, False])
def test_a_proposal_that_conflicts_with_the_base_fails(scp, branch, root, meanwhile, is_applied, is_behind):
    name = reword(branch, "Ours")
    commit_all(root)
    git(root, "switch", "-qc", "other", "main")
    reword(branch, "Theirs")
    meanwhile(lambda: [squash(root, "other"), is_applied and scp("merge")])
    if not is_behind:
        git(root, "merge", "-q", "--no-edit", "main")
    ran = gated(scp, root)
    conflict = only(ran.json["findings"], "conflict")
    assert errors(ran) == {"conflict"} and name in conflict["file"]
    assert "Theirs" in conflict["before"] and "Ours" in conflict["after"]
    branch.reject(name)
    passed(gated(scp, root, "--require-approved"))


def test_proposals_land_in_the_order_of_their_pull_requests(scp, branch, root, monkeypatch):
    monkeypatch.setattr("scp.engine.workspace.Workspace.now", lambda _: "2026-01-01T00:00:00Z")
    older = reword(branch, "Older")
    commit_all(root)
    git(root, "switch", "-qc", "other", "main")
    monkeypatch.setattr("scp.engine.workspace.Workspace.now", lambda _: "2026-02-01T00:00:00Z")
    newer = reword(branch, "Newer")
    commit_all(root)
    git(root, "switch", "-q", "main")
    for name in ("other", "work"):
        squash(root, name)
    scp("merge")
    assert journal(root)[-1]["id"] == newer and [one["id"] for one in branch.review()] == [older]


def test_only_the_branchs_own_proposals_must_be_approved(scp, branch, root, on_main):
    on_main(lambda: branch.propose(longer_loans()))
    passed(gated(scp, root, "--require-approved"))
    assert errors(scp("check", "--require-approved", "--json")) == {"approval_required"}
    forbid(scp, "mongo")
    assert only(passed(gated(scp, root)), "awaiting_approval")
    assert errors(gated(scp, root, "--require-approved")) == {"approval_required"}


@pytest.mark.parametrize("is_applied", [True, False])
@pytest.mark.parametrize(
    ("first", "second"),
    [("approve", "reject"), ("reject", "approve"), ("approve", "approve"), ("reject", "reject")],
)
def test_two_branches_settle_one_proposal(scp, branch, root, on_main, meanwhile, first, second, is_applied):
    name = on_main(lambda: branch.propose(longer_loans()).pending_id)
    getattr(branch, second)(name)
    commit_all(root)
    git(root, "switch", "-qc", "other", "main")
    assert scp(first, name, *(["--yes"] if first == "approve" else ["--reason", "No"])).code == 0
    meanwhile(lambda: [squash(root, "other"), is_applied and scp("merge")])
    assert codes(gated(scp, root, "--require-approved").json) == ([] if first == second else ["conflict"])

    git(root, "switch", "-q", "main")
    squash(root, "work")
    warnings = codes(scp("merge", "--json").json, "warning")
    (entry,) = [entry for entry in journal(root) if entry["id"] == name]
    if is_applied:
        assert ("refusal" in entry) == (first == "reject")
        assert warnings == ([] if first == second else ["conflict_settled"])
    else:
        assert ("refusal" in entry) == ("reject" in (first, second))
    assert list(root.glob(".scp/pending/*")) == []


def test_format_1_settles_in_the_proposals_own_file(format_1, scp, branch, root, on_main):
    name = on_main(lambda: branch.propose(longer_loans()).pending_id)
    branch.approve(name)
    assert [path.name for path in root.glob(".scp/pending/*")] == [f"{name}.json"]


@pytest.mark.parametrize(("base", "code"), [("as written", "conflict"), ("after the settlement", "damaged")])
def test_a_file_with_a_settled_id_fails_and_is_never_applied(scp, branch, root, meanwhile, base, code):
    name = approved(scp, branch)
    meanwhile(lambda: scp("add", "risk", "Damp"))
    settled = json.loads(git(root, "show", "main:.scp/journal.jsonl").splitlines()[-1])
    file = root / f".scp/pending/{name}.json"
    forged = json.loads(file.read_text()) | {"id": settled["id"]}
    if base != "as written":
        forged["base"] = settled["hash"]
    write(root, f".scp/pending/{settled['id']}.json", json.dumps(forged))
    file.unlink()
    assert errors(gated(scp, root)) == {code}

    git(root, "switch", "-q", "main")
    squash(root, "work")
    assert codes(scp("merge", "--json").json, "warning") == ["conflict_settled"]
    assert journal(root)[-1] == settled


def test_a_stacked_branch_may_bring_its_parents_file_again(scp, branch, root, meanwhile):
    approved(scp, branch)
    git(root, "branch", "parent", commit_all(root))
    own = reword(branch, "Stacked")
    meanwhile(lambda: [scp("add", "risk", "Damp"), commit_all(root), squash(root, "parent"), scp("merge")])
    ran = gated(scp, root, "--require-approved")
    assert passed(ran) == []
    assert re.findall(r"^  (p-\w+), by ", scp("check", "--base", "main").out, re.MULTILINE) == [own]


def test_a_revert_does_not_take_the_next_proposal_for_a_renamed_one(scp, branch, root):
    reword(branch, "One")
    first = commit_all(root)
    git(root, "switch", "-qc", "other", "main")
    name = reword(branch, "Two")
    second = commit_all(root)
    git(root, "switch", "-qC", "main", first)
    scp("merge")
    commit_all(root)
    git(root, "cherry-pick", second)
    git(root, "revert", "--no-commit", first)
    assert [one["id"] for one in branch.review()] == [name]
