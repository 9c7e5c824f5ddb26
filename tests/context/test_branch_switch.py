"""After git moves to another branch, the index takes in what differs and keeps the rest."""

import pytest

from scp import Project
from scp.engine.recall import open_memory
from tests.context.kit import found
from tests.kit import add, commit_all, decision, git, patch


def on_a_new_branch(project, root, name, proposal):
    git(root, "switch", "-qc", name, "main")
    assert project.propose(proposal).status in ("applied", "deferred")
    commit_all(root)


def fork(project, root):
    """Two branches whose D3 differs only in its record, which the state does not hold."""
    commit_all(root)
    for name in ("canoes", "zeppelins"):
        on_a_new_branch(project, root, name, {"new_decisions": [decision("Lend more", context=name)]})


@pytest.fixture
def forked(project, root):
    fork(project, root)
    return project


@pytest.mark.parametrize("settings", ["", 'branches = "defer"'])
def test_each_branch_is_searched_by_its_own_records(project, root, settings):
    (root / "scp.toml").write_text(settings)
    fork(project, root)
    for here, there in [("canoes", "zeppelins"), ("zeppelins", "canoes")] * 2:
        git(root, "switch", "-q", here)
        assert (found(project, here), found(project, there)) == (["D3"], [])


def test_a_trail_that_another_build_left_behind_is_not_followed(forked, root, monkeypatch):
    assert found(forked, "zeppelins") == ["D3"]
    git(root, "switch", "-q", "canoes")
    with monkeypatch.context() as without_a_trail:
        without_a_trail.setattr("scp.context.items.follow_journal", lambda *arguments: None)
        assert found(forked, "canoes") == ["D3"]
    git(root, "switch", "-q", "zeppelins")
    assert found(forked, "zeppelins") == ["D3"]


def test_work_on_another_branch_leaves_the_order_of_equals_alone(project, root, scp):
    towns = ("Avon", "Bath", "Cork", "Deal")
    project.propose({"new_decisions": [decision(f"Open in {town}", paths=["src/*"]) for town in towns]})
    commit_all(root)
    before = project.context(files=["src/a.py"], limit=3)["items"]
    git(root, "switch", "-qc", "amended")
    assert scp("amend", "D3", "--context", "Staff asked.", "--reason", "A slip", "--yes").code == 0
    commit_all(root)
    assert found(project, "staff") == ["D3"]
    git(root, "switch", "-q", "main")
    assert project.context(files=["src/a.py"], limit=3)["items"] == before


def test_a_branch_that_parted_before_the_trail_is_searched_by_its_own_records(forked, root, monkeypatch):
    monkeypatch.setattr("scp.context.trail._LENGTH", 1)
    assert found(forked, "zeppelins") == ["D3"]
    git(root, "switch", "-q", "canoes")
    assert (found(forked, "canoes"), found(forked, "zeppelins")) == (["D3"], [])


def test_an_amendment_goes_with_its_branch(forked, root, scp):
    git(root, "switch", "-qc", "amended")
    assert scp("amend", "D3", "--context", "kayaks", "--reason", "A slip", "--yes").code == 0
    commit_all(root)
    assert found(forked, "kayaks") == ["D3"]
    git(root, "switch", "-q", "zeppelins")
    assert (found(forked, "zeppelins"), found(forked, "kayaks")) == (["D3"], [])


def test_a_redaction_goes_with_its_branch(forked, root):
    git(root, "switch", "-qc", "redacted")
    forked.redact(["zeppelins"], reason="A code name")
    commit_all(root)
    for branch, hits in [("redacted", []), ("zeppelins", ["D3"]), ("redacted", [])]:
        git(root, "switch", "-q", branch)
        assert found(forked, "zeppelins") == hits


def test_a_hook_still_knows_many_shared_decisions_at_once(project, root, monkeypatch):
    started = []
    monkeypatch.setattr("scp.engine.recall._start_indexing", lambda *arguments: started.append(arguments))
    project.propose({"new_decisions": [decision(f"Open branch {number}") for number in range(200)]})
    commit_all(root)
    on_a_new_branch(project, root, "work", patch(add("/risks/-", "Damp")))
    project.start("Scan")
    git(root, "switch", "-q", "main")
    with open_memory(root) as memory:
        assert "Scanners cost money" in memory.tell("Scan ISBNs faster", ()).text
    assert not started


def test_a_redaction_that_was_merged_elsewhere_is_followed(forked, root, scp, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    git(root, "switch", "-qC", "main")
    git(root, "clone", "-q", str(root), str(other))
    teammate = Project.open(other)
    assert found(teammate, "zeppelins") == ["D3"]

    git(root, "switch", "-qc", "redacted")
    forked.redact(["zeppelins"], reason="A code name")
    commit_all(root)
    git(root, "switch", "-q", "main")
    forked.propose(patch(add("/risks/-", "Damp")))
    commit_all(root)
    git(root, "merge", "redacted", check=False)
    assert scp("merge").code == 0
    commit_all(root)

    git(other, "pull", "-q")
    assert found(teammate, "zeppelins") == []
