"""The hooks' door."""

import subprocess
import sys
import time

import pytest

from scp import Project
from scp.engine.recall import Forbid, open_memory
from tests.kit import LIBRARY, commit_all, decision, edit_state, git


def told(root, request="", files=(), **options):
    with open_memory(root) as memory:
        return memory.tell(request, files, **options)


def modules_loaded_by_a_hook(root):
    program = (
        "import sys, pathlib; from scp.engine.recall import open_memory\n"
        "with open_memory(pathlib.Path(sys.argv[1])) as memory:\n"
        "    assert memory.tell('Scan ISBNs faster', ['scan.py']).text and memory.invariants()\n"
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program, root], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def test_a_warm_answer_loads_no_model_and_starts_no_process(project, root):
    project.start("Scan")
    assert not {"pydantic", "subprocess", "dataclasses", "scp.store"} & modules_loaded_by_a_hook(root)


def test_an_item_is_said_once(project, root):
    first = told(root, "Scan ISBNs faster")
    assert [item.id for item in first.items] == ["D2"] and "Scanners cost money" in first.text
    assert told(root, "Scan ISBNs faster", said={first.items[0].digest}).text == ""


def test_a_new_item_is_seen_at_once(project, root):
    assert "D3" not in told(root, "Send overdue notices").text
    project.propose({"new_decisions": [decision("Send overdue notices on paper")]})
    assert "D3" in told(root, "Send overdue notices").text


def test_invariants_come_with_their_checks_and_reasons(project, root, scp):
    forbid = ("--forbid", r"time\.time", "--in", "app/**")
    assert (
        scp("invariant", "add", "No direct clock", *forbid, "--reason", "Tests freeze it", "--yes").code == 0
    )
    with open_memory(root) as memory:
        last = memory.invariants()[-1]
    assert (last.id, last.reason, last.forbids) == (
        "I4",
        "Tests freeze it",
        [Forbid(r"time\.time", ["app/**"])],
    )
    assert [item.id for item in told(root, files=[root / "app/new.py"]).items][:1] == ["I4"]


def is_current(root):
    return "scp.store" not in modules_loaded_by_a_hook(root)


@pytest.mark.parametrize(
    "change",
    [
        lambda root: commit_all(root),
        lambda root: git(root, "checkout", "-q", "-b", "other"),
        lambda root: (root / "scp.toml").write_text("[audit]\npattern_timeout = 1\n"),
        lambda root: edit_state(root, lambda state: state["risks"].append({"id": "R1", "text": "Damp"})),
        lambda root: next(root.glob(".scp/local/search*")).write_bytes(b"not a database" * 100),
    ],
)
def test_a_change_is_caught_up_with_once(project, root, change):
    commit_all(root)
    project.context()
    change(root)
    assert [is_current(root), is_current(root)] == [False, True]


def test_a_commit_in_a_linked_worktree_is_noticed(project, root):
    commit_all(root)
    linked = root.parent / "linked"
    git(root, "worktree", "add", "-q", linked)
    (linked / "lens.py").touch()
    assert told(linked, files=["lens.py"]).text == ""
    commit_all(linked, "Focus (D2)")
    assert "D2" in told(linked, files=["lens.py"]).text


def test_a_deferred_decision_is_told_on_its_branch_only(project, root):
    (root / "scp.toml").write_text('branches = "defer"\n')
    commit_all(root)
    git(root, "checkout", "-q", "-b", "work")
    assert told(root, "Lend zeppelins").text == ""
    assert project.propose({"new_decisions": [decision("Lend zeppelins")]}).status == "deferred"
    assert "Fewer late returns" in told(root, "Lend zeppelins").text
    commit_all(root)
    git(root, "checkout", "-q", "main")
    assert told(root, "Lend zeppelins").text == ""


@pytest.mark.parametrize("named_by", ["scp.toml", "SCP_STORE"])
def test_a_project_in_a_database_is_followed(root, database, named_by, monkeypatch):
    database_url = database.location
    if named_by == "scp.toml":
        (root / "scp.toml").write_text(f'store = "{database_url}"\nproject = "library"\n')
    else:
        monkeypatch.setenv("SCP_STORE", database_url)
        monkeypatch.setenv("SCP_PROJECT", "library")
    project = Project.init(database_url, state=LIBRARY, name="library")
    started = []
    monkeypatch.setattr("scp.engine.recall._start_indexing", lambda *arguments: started.append(arguments))
    assert told(root, "Lend zeppelins").text == ""
    assert bool(started) == database_url.startswith("postgres")
    project.propose({"new_decisions": [decision("Lend zeppelins")]})
    assert "D3" in told(root, "Lend zeppelins").text
    if not started:
        assert is_current(root)


def test_a_cold_index_answers_with_what_is_declared_and_is_finished_in_the_background(project, root):
    many = [decision(f"Shelve genre{number} apart") for number in range(200)]
    project.propose({"new_decisions": [*many, decision("Keep whole cents", paths=["pay/**"])]})
    with open_memory(root) as memory:
        assert len(memory.invariants()) == 3 and "D203" in memory.tell(files=["pay/a.py"]).text
        assert memory.tell("Where is genre77?").text == ""
    deadline = time.monotonic() + 60
    while list(root.glob(".scp/local/*.indexing")):
        assert time.monotonic() < deadline
        time.sleep(0.1)
        told(root)
    assert "D80" in told(root, "Where is genre77?").text


def test_every_rule_of_a_file_is_said_whole(project, root):
    texts = [f"Rule {number}: {'keep to it, ' * 20}always" for number in range(9)]
    asked = {
        "current_text": None,
        "proposed_paths": ["pay/**"],
        "reason": "Law",
        "required_decision_id": "D3",
    }
    requests = [{**asked, "proposed_text": text} for text in texts]
    waiting = project.propose({"new_decisions": [decision(id="D3")], "invariant_change_request": requests})
    project.approve(waiting.pending_id)
    text = told(root, files=["pay/a.py"], limit=0).text
    assert all(rule in text for rule in texts)
