"""Checks and merges work through what is new, and still notice whatever a commit does to what is old."""

import shutil
import zlib

import pytest

from benchmarks.projects import build, proposal
from scp import Project
from scp.model.entry import Entry
from scp.repo import branches
from tests.audit.kit import JOURNAL, errors, passed, swap, write
from tests.branches.team import Team, assert_sound
from tests.kit import commit_all, decision, git

VERSIONS = 97
WAYS = pytest.mark.parametrize("way", [("--staged",), ("--base", "main")], ids=["staged", "base"])
OLD_CHANGELOG = "docs/changelog/v00001-v00050.md"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    git(folder, "init", "-qb", "main")
    build(folder, VERSIONS - 1)
    commit_all(folder)
    git(folder, "switch", "-qc", "work")
    return folder


@pytest.fixture
def team(built, root, scp):
    """A long history on main, with the branch `work` checked out."""
    shutil.copytree(built, root, dirs_exist_ok=True)
    team = Team(root, scp)
    team.scp("status")
    return team


@pytest.fixture
def parsed(monkeypatch):
    """The versions whose lines were parsed."""
    versions = set()
    parse = Entry.parse

    def note(line):
        entry = parse(line)
        versions.add(entry.version)
        return entry

    monkeypatch.setattr(Entry, "parse", note)
    return versions


def page_of(root, name):
    [path] = root.glob(f"docs/decisions/{name}-*.md")
    return path.relative_to(root).as_posix()


def checked(scp, root, way):
    git(root, "add", "-A")
    return scp("check", "--json", *way)


def damage_an_old_line(root):
    swap(root, JOURNAL, '"Roll out change 20"', '"Roll out change XX"')


@WAYS
def test_a_check_parses_no_line_of_the_middle_of_history(team, scp, root, parsed, way):
    team.project.propose({"new_decisions": [decision(supersedes=["D7"])]})
    for number in range(5):
        team.project.propose(proposal(number))
    parsed.clear()
    passed(checked(scp, root, way))
    assert 8 in parsed and parsed.isdisjoint(range(9, 45))


def test_a_merge_parses_none_either_and_leaves_every_page_right(team, root, parsed):
    team.decide("Branch one", supersedes=["D7"])
    for number in range(4):
        team.work(proposal(number))
    team.switch("main")
    team.decide("Trunk one")
    team.decide("Trunk two")
    team.switch("work")
    assert (root / "docs/changelog/v00051-v00100.md").exists()
    team.stop_in("merge", "main")
    parsed.clear()
    assert team.scp("merge")["version"] == 100
    assert parsed.isdisjoint(range(9, 45))
    assert_sound(root)


def test_after_git_changes_the_journal_only_its_new_lines_are_checked(team, parsed):
    team.decide("Branch one")
    team.switch("main")
    parsed.clear()
    team.scp("log")
    assert parsed.isdisjoint(range(2, 45))


def test_a_line_that_is_damaged_after_it_was_checked_is_noticed(team, root):
    damage_an_old_line(root)
    assert team.scp("log", exits=4)["findings"][0]["line"] == 21


@WAYS
@pytest.mark.parametrize(
    ("harm", "code"),
    [
        (lambda root: swap(root, page_of(root, "D3"), "accepted", "rejected"), "stale_rendering"),
        (lambda root: (root / page_of(root, "D3")).unlink(), "stale_rendering"),
        (lambda root: swap(root, OLD_CHANGELOG, "Roll out change 20", "Nothing"), "stale_rendering"),
        (
            lambda root: shutil.copy(root / page_of(root, "D3"), root / "docs/decisions/D3-b.md"),
            "stale_rendering",
        ),
        (lambda root: swap(root, "project_state.json", "for route 3", "for route 0"), "hand_edit"),
        (damage_an_old_line, "damaged"),
    ],
    ids=["page edited", "page deleted", "changelog edited", "page added", "state edited", "line edited"],
)
def test_harm_to_something_old_fails(team, scp, root, way, harm, code):
    harm(root)
    assert code in errors(checked(scp, root, way))


@WAYS
def test_an_old_page_that_a_new_version_outdates_must_change(team, scp, root, way):
    # D25 supersedes D24, and so links to a page that the amendment renames.
    team.scp("amend", "D24", "--decision", "Keep it short", "--reason", "Clearer", "--yes")
    git(root, "checkout", "HEAD", "--", page_of(root, "D25"))
    ran = checked(scp, root, way)
    assert [one["file"] for one in ran.json["findings"] if one["severity"] == "error"] == [
        page_of(root, "D25")
    ]


@WAYS
def test_pages_behind_a_symlink_are_always_compared(team, scp, root, way):
    team.switch("main")
    git(root, "mv", "docs/decisions", "docs/adr")
    (root / "docs/decisions").symlink_to("adr")
    commit_all(root)
    team.branch("linked")
    passed(checked(scp, root, way))
    swap(root, page_of(root, "D3"), "accepted", "rejected")
    assert errors(checked(scp, root, way)) == {"stale_rendering"}


def test_damage_that_the_base_has_is_left_to_the_full_check_and_the_audit(team, scp, root):
    team.switch("main")
    damage_an_old_line(root)
    commit_all(root)
    team.branch("later")
    passed(scp("check", "--base", "main", "--json"))
    assert errors(scp("check", "--json")) == errors(scp("audit", "--json")) == {"damaged"}


@pytest.mark.parametrize("command", [("check", "--base", "main"), ("check",), ("audit",)], ids=" ".join)
def test_no_check_believes_a_local_note(team, scp, root, command):
    damage_an_old_line(root)
    lines = (root / JOURNAL).read_bytes().splitlines()
    write(root, ".scp/local/checked-lines", " ".join(f"{zlib.crc32(line):08x}" for line in lines))
    assert Project.open(root).state.version == VERSIONS
    assert "damaged" in errors(scp(*command, "--json"))


def test_a_merge_commit_that_dropped_nothing_is_compared_only_once(team, monkeypatch):
    team.decide("Branch one")
    team.switch("main")
    team.git("merge", "-q", "--no-ff", "work")
    compared = []
    compare = branches.lines_dropped_by

    def note(root, merges, name):
        compared.append(len(merges))
        return compare(root, merges, name)

    monkeypatch.setattr(branches, "lines_dropped_by", note)
    team.scp("merge")
    team.scp("merge")
    assert compared == [1, 0]
