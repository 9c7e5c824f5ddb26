"""Inherited rules in the check, and the check of every project under a folder."""

import json
import shutil

import pytest

from scp import Project
from tests.audit.kit import errors, gated, only, passed, write
from tests.engine.test_inherit import COUNTY, inherit
from tests.kit import codes, commit_all, git, tracked_bytes

BREACH = "due = time.time()\n"
LOANS = "apps/loans"
LIFT = ("invariant", "change", "I1", "--no-checks", "--reason", "It is slow", "--yes")


def start(root, name, *parents):
    inherit(root / name, *parents)
    write(root, f"{name}/main.py", "days = 21\n")
    Project.init(root / name, state={"objective": name})


@pytest.fixture
def monorepo(root):
    Project.init(root, state=COUNTY)
    start(root, LOANS, "../..")
    start(root, "apps/bins", "../..")
    commit_all(root)
    git(root, "switch", "-qc", "work")


def test_a_parents_pattern_holds_this_projects_files_and_no_others(scp, root, monorepo):
    write(root, "apps/bins/main.py", BREACH)
    assert passed(scp("check", "-C", LOANS, "--json")) == []
    finding = only(scp("check", "-C", "apps/bins", "--json").json["findings"], "invariant_violated")
    assert (finding["path"], finding["file"]) == ("/invariants/county-it:I1", "main.py")


def test_a_parents_command_is_not_run_and_its_requirement_may_be_met_elsewhere(scp, root, monorepo):
    write(root, "scp.toml", '[commands]\nmark = "touch ran"\n')
    for checks in (["--run", "mark"], ["--require", "Licence", "--in", "**/*.py"]):
        assert scp("invariant", "add", "A rule", *checks, "--reason", "Why not", "--yes").code == 0
    passed(scp("check", "-C", LOANS, "--json"))
    assert not list(root.rglob("ran"))
    scp("invariant", "add", "Own", "--require", "Licence", "--in", f"{LOANS}/*.py", "--reason", "So", "--yes")
    assert errors(scp("check", "-C", LOANS, "--json")) == {"invariant_violated"}


def test_a_parents_pattern_passes_over_the_records_of_the_projects_under_it(scp, root, monorepo):
    scp("invariant", "add", "No other database", "--forbid", "Mongo", "--in", "**", "--reason", "So", "--yes")
    assert scp("add", "risk", "Someone may want Mongo", "-C", LOANS).code == 0
    passed(scp("check", "--all", "--json"))


@pytest.mark.parametrize("escape", ["drop", "repoint", "lift", "move", "new project"])
def test_a_branch_escapes_no_rule(scp, root, monorepo, escape):
    folder = LOANS
    if escape == "drop":
        inherit(root / LOANS)
    elif escape == "repoint":
        start(root, "lax")
        inherit(root / LOANS, "../../lax")
    elif escape == "lift":
        assert scp(*LIFT).code == 0
    elif escape == "move":
        folder = "loans"
        git(root, "mv", LOANS, folder)
        inherit(root / folder)
    else:
        folder = "apps/new"
        assert scp(*LIFT).code == 0
        start(root, folder, "../..")
    write(root, f"{folder}/main.py", BREACH)
    passed(scp("check", "-C", folder, "--json"))
    assert errors(gated(scp, root, "-C", folder)) == {"invariant_violated"}


def test_a_parent_beside_the_project_binds_it_in_words_only(scp, root, tmp_path):
    (tmp_path / "rules").mkdir()
    Project.init(tmp_path / "rules", state=COUNTY)
    start(root, ".", "../rules")
    commit_all(root)
    git(root, "switch", "-qc", "work")
    write(root, "main.py", BREACH)
    report = gated(scp, root)
    assert "not inside that" in only(passed(report), "check_skipped")["message"]
    assert "What governs the files changed\n  county-it:I1 (" in scp("check", "--base", "main").out


def test_the_parent_is_read_as_the_base_has_it_now(scp, root, monorepo):
    write(root, f"{LOANS}/main.py", BREACH)
    commit_all(root)
    git(root, "switch", "-q", "main")
    assert scp(*LIFT).code == 0
    commit_all(root)
    git(root, "switch", "-q", "work")
    passed(gated(scp, root, "-C", LOANS))


def test_a_branch_cannot_break_the_list_and_can_mend_it(scp, root, monorepo):
    inherit(root / LOANS, "../..", "../gone")
    assert errors(gated(scp, root, "-C", LOANS)) == {"bad_inherit"}
    git(root, "branch", "-f", "main")
    inherit(root / LOANS)
    assert "bad_inherit" in codes({"findings": passed(gated(scp, root, "-C", LOANS))}, "warning")
    write(root, f"{LOANS}/main.py", BREACH)
    assert errors(gated(scp, root, "-C", LOANS)) == {"invariant_violated"}


def test_the_staged_check_reads_the_staged_parent(scp, root, monorepo):
    write(root, f"{LOANS}/main.py", BREACH)
    git(root, "add", "-A")
    assert scp(*LIFT).code == 0
    assert errors(scp("check", "--staged", "-C", LOANS, "--json")) == {"invariant_violated"}


def test_format_1_is_bound_and_warned(format_1, scp, root):
    Project.init(root, state=COUNTY | {"invariants": COUNTY["invariants"][:1]})
    start(root, LOANS, "../..")
    write(root, f"{LOANS}/main.py", BREACH)
    report = scp("check", "-C", LOANS, "--json").json
    assert (codes(report), codes(report, "warning")) == (["invariant_violated"], ["upgrade_needed"])


def test_all_checks_each_project_and_names_it(scp, root, monorepo):
    write(root, "apps/bins/main.py", BREACH)
    write(root, f"{LOANS}/.scp/journal.jsonl", "damaged\n")
    write(root, "examples/project_state.json", "{}")
    before = tracked_bytes(root)
    report = scp("check", "--all", "--json")
    assert errors(report) == {"invariant_violated", "damaged"}
    assert list(report.json["projects"]) == [".", "apps/bins", LOANS]
    assert "== apps/bins\n" in scp("check", "--all").out
    assert "# apps/bins\n" in scp("check", "--all", "--format", "markdown").out
    annotations = scp("check", "--all", "-C", "apps", "--format", "github").out
    assert "::error file=apps/bins/main.py,line=1" in annotations and "of 2 projects" in annotations
    sarif = json.loads(scp("check", "--all", "--format", "sarif").out)
    assert f"{LOANS}/.scp/journal.jsonl" in json.dumps(sarif["runs"][0]["results"])
    assert scp("check", "--all", "--fail-on", "never").code == 0
    assert tracked_bytes(root) == before


@pytest.mark.parametrize("gone", [LOANS, f"{LOANS}/.scp"])
def test_all_fails_a_branch_that_deletes_a_project(scp, root, monorepo, gone):
    shutil.rmtree(root / gone)
    report = gated(scp, root, "--all")
    assert "project_deleted" in errors(report)
    assert [name for name, one in report.json["projects"].items() if not one["ok"]] == [LOANS]


def test_all_follows_projects_that_move(scp, root, monorepo):
    git(root, "mv", "apps", "services")
    report = gated(scp, root, "--all")
    passed(report)
    assert list(report.json["projects"]) == [".", "services/bins", "services/loans"]


def test_all_needs_a_project_and_no_store(scp, root):
    assert "no project in or under" in scp("check", "--all").err
    assert scp("check", "--all", "--store", "sqlite:///memory.db").code == 2
