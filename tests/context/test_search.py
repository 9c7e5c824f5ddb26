import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scp import ScpError
from scp.context.keywords import rank
from scp.engine import api
from tests.context.kit import found
from tests.kit import add, commit_all, decision, git, patch


def decide(project, text, **fields):
    assert project.propose({"new_decisions": [decision(text, **fields)]}).status == "applied"


def test_a_decision_is_found_by_its_whole_record_and_its_topics(project):
    decide(project, "Move to PostgreSQL", context="Two branches share the catalogue.", topics=["storage"])
    assert found(project, "branch") == found(project, "storage") == found(project, "postgres") == ["D3"]
    assert found(project, "what did D2 say?") == ["D2"]
    assert found(project, "zeppelin") == []


def test_scripts_without_spaces_are_found(project):
    decide(project, "借阅记录保存在本地数据库中")
    assert found(project, "哪个数据库？") == found(project, "库") == ["D3"]


@given(st.text() | st.sampled_from(['"', "a AND (", "NEAR(", "x:y*", "\0", "\ud800", "-", "^"]))
def test_any_query_is_safe(text):
    assert rank(f"webcam {text}", ["scanner", "a webcam"])[0][0] in (0, 1)


def test_a_superseded_hit_brings_its_successor_and_only_that_is_offered(project, scp):
    decide(project, "Buy a laser reader", supersedes=["D2"])
    decide(project, "Type numbers in", supersedes=["D3"])
    assert found(project, "webcam") == ["D4", "D2"]
    started = scp("session", "start", "--task", "Fix the webcam", "--json").json
    assert started["decisions"] == ["D4"] and "Scan ISBNs" not in started["prompt"]


def test_a_rejected_decision_that_bears_on_the_task_is_shown_as_rejected(project):
    decide(project, "Charge fines", status="rejected")
    session = project.start("Add fines")
    assert "D3 (REJECTED" in session.prompt and "Charge fines" not in session.pack


def test_with_no_task_the_work_in_progress_is_the_query(project, scp):
    decide(project, "Send overdue notices on paper")
    assert scp("session", "start", "--json").json["decisions"] == ["D3"]


def test_the_relevant_section_of_an_artifact_is_brought_and_kept_current(project, root):
    (root / "spec.md").write_text(
        "# Loans\nThree weeks.\n\n# Holds\nA hold lapses after 7 days.\n10) Next Actions\n"
    )
    project.propose(patch(add("/artifacts/-", "spec.md")))
    prompt = project.start("When does a hold lapse?").prompt
    assert "spec.md:4 (Holds): A hold lapses after 7 days. 10)" in prompt and "Three weeks" not in prompt
    (root / "spec.md").write_text("# Holds\nA hold lapses after 9 days.\n")
    assert "9 days" in project.start("When does a hold lapse?").prompt


def test_an_artifact_never_reaches_outside_the_project(project, root):
    (root.parent / "private.md").write_text("zeppelin")
    (root / "link.md").symlink_to(root.parent / "private.md")
    project.propose(patch(add("/artifacts/-", "link.md")))
    assert found(project, "zeppelin") == []


def test_the_index_follows_branches_and_survives_deletion_and_damage(project, root):
    commit_all(root)
    decide(project, "Lend zeppelins")
    assert found(project, "zeppelin") == ["D3"]
    git(root, "stash", "-u")
    decide(project, "Lend canoes")
    assert (found(project, "zeppelin"), found(project, "canoe")) == ([], ["D3"])
    next(root.glob(".scp/local/search*")).write_bytes(b"not a database" * 100)
    assert found(project, "canoe") == ["D3"]
    shutil.rmtree(root / ".scp/local")
    assert found(project, "canoe") == ["D3"]


def test_search_by_meaning_finds_what_shares_no_word(project):
    decide(
        project, "Keep a nightly copy on a USB drive", context="Disks fail.", reasoning="Data must survive."
    )
    assert found(project, "disaster recovery backups") == []
    try:
        assert found(project, "disaster recovery backups", semantic=True)[0] == "D3"
    except ScpError as error:
        pytest.skip(error.message)


def test_without_its_model_a_session_falls_back_to_keywords(project, scp, root, monkeypatch):
    monkeypatch.setenv("SCP_EMBEDDING_MODEL", str(root))
    started = scp("session", "start", "--task", "webcam", "--semantic", "--json").json
    assert (started["decisions"], started["findings"][0]["code"]) == (["D2"], "semantic_unavailable")
    assert scp("search", "webcam", "--semantic").code == 4


def test_a_reader_with_an_older_head_does_not_rebuild_the_index(project, root):
    workspace = api.open_project(root)
    old = api.view(workspace)
    decide(project, "Mount the webcam")
    assert sorted(found(project, "webcam")) == ["D2", "D3"]
    index = next(root.glob(".scp/local/search*")).read_bytes()
    assert "D2" in [hit.id for hit in api.search(workspace, old, "webcam", limit=5)]
    assert next(root.glob(".scp/local/search*")).read_bytes() == index


def test_every_kind_of_item_is_found(project):
    texts = {
        "/risks/-": "The quokka bites",
        "/lessons/-": "Feed the wombat",
        "/constraints/prefs/-": "Use numbat",
    }
    project.propose(patch(*(add(path, text) for path, text in texts.items())))
    queries = ["quokka", "wombat", "numbat", "SQLite", "offline", "e-books", "renewed", "village"]
    assert [project.search(query)[0]["kind"] for query in queries] == [
        *("risk", "lesson", "preference", "invariant", "constraint", "scope", "action", "objective")
    ]
    assert found(project, "L1") == ["L1"]


def test_c_and_its_namesakes_are_kept_apart(project):
    for language in ("C++17", "C#", "C"):
        decide(project, f"Write it in {language}.")
    assert [found(project, query) for query in ("c++", "C#?", "C")] == [["D3"], ["D4"], ["D5"]]


def test_our_own_instructions_are_not_found(project, root, scp):
    assert scp("install", "codex").code == 0
    with (root / "AGENTS.md").open("a") as file:
        file.write("\n# Pets\nFeed the wombat.\n")
    project.propose(patch(add("/artifacts/-", "AGENTS.md")))
    assert found(project, "scp_propose session") == []
    [place] = found(project, "wombat")
    assert (root / "AGENTS.md").read_text().splitlines()[int(place.split(":")[1]) - 1] == "# Pets"


def test_a_new_secret_pattern_masks_an_artifact_that_is_indexed_already(project, root):
    (root / "spec.md").write_text("The vault code is ACME-123456 today.\n")
    project.propose(patch(add("/artifacts/-", {"path": "spec.md"})))
    assert "ACME-123456" in str(project.search("vault"))
    (root / "scp.toml").write_text('[policy.secret_patterns]\nacme = "ACME-[0-9]{6}"\n')
    [hit] = project.search("vault")
    assert "ACME-123456" not in str(hit)
