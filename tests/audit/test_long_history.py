"""Checks and merges work through what is new, and still notice whatever a commit does to what is old."""

import shutil
import zlib

import pytest

from benchmarks.projects import build, proposal
from scp import Project
from scp.model.change import Change
from scp.model.draft import Draft
from scp.model.entry import Entry
from scp.repo import branches
from tests.audit.kit import JOURNAL, errors, forge, passed, swap, write
from tests.branches.team import Team, assert_sound
from tests.kit import commit_all, decision, git, stored_state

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

    def note(line, **options):
        entry = parse(line, **options)
        versions.add(entry.version)
        return entry

    monkeypatch.setattr(Entry, "parse", note)
    monkeypatch.setattr("scp.store.journal._parse_short_entry", note)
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


@WAYS
def test_nothing_passes_for_unchanged_where_git_cannot_compare(team, scp, root, way):
    git(root, "config", "diff.orderFile", "missing")
    swap(root, page_of(root, "D3"), "accepted", "rejected")
    assert checked(scp, root, way).code == 4


def test_early_versions_are_compared_from_the_start_of_history(team, parsed, monkeypatch):
    from_the_end = team.scp("diff", 3, 5), team.scp("diff", 5, 3), team.scp("show", "--at", 1)
    monkeypatch.setattr("scp.store.history._RECENT_VERSIONS", 10)
    parsed.clear()
    assert (team.scp("diff", 3, 5), team.scp("diff", 5, 3), team.scp("show", "--at", 1)) == from_the_end
    assert 5 in parsed and parsed.isdisjoint(range(9, 90))
    assert f"is at v{VERSIONS}" in team.scp("diff", 0, 5, exits=2)["findings"][0]["message"]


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


def forge_change(root, **fields):
    forge(root, draft=Draft(changes=[Change(**fields)]), format=2)


@WAYS
def test_a_second_copy_of_an_old_item_fails(team, scp, root, way):
    copy = stored_state(root)["decisions"][3]
    forge_change(root, kind="added", section="/decisions", key="D4", after=copy, at=2)
    assert "duplicate_id" in errors(checked(scp, root, way))


@WAYS
def test_removing_a_decision_that_an_old_item_names_fails(team, scp, root, way):
    forge(root, lambda state: state["decisions"].pop(0), format=2)
    assert "unknown_reference" in errors(checked(scp, root, way))


def test_a_decision_that_changes_under_another_id_outdates_its_page(team, scp, root):
    old = stored_state(root)["decisions"][3]
    new = {**old, "status": "rejected"}
    forge_change(root, kind="edited", section="/decisions", key="D59", before=old, after=new, was_at=3)
    git(root, "checkout", "HEAD", "--", page_of(root, "D4"))
    assert errors(checked(scp, root, ["--staged"])) == {"stale_rendering"}


def test_a_merge_replays_everything_where_a_change_cannot_be_undone(team, root):
    # It does not say where the item stood.
    done = stored_state(root)["status"]["done"][3]
    forge_change(root, kind="removed", section="/status/done", key=done["id"], before=done)
    commit_all(root)
    team.switch("main")
    team.decide("Trunk one")
    team.switch("work")
    team.stop_in("merge", "main")
    assert team.scp("merge")["status"] == "applied"


def test_a_project_may_begin_at_a_very_high_version(scp, root):
    first = 10**9 - 1
    Project.init(root, {"objective": "Go on", "version": first}).propose({"new_decisions": [decision()]})
    assert [path.name for path in root.glob("docs/changelog/*")] == [f"v{first}-v{first + 1}.md"]
    passed(scp("check", "--json"))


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
