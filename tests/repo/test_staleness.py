from scp import Project
from scp.repo.staleness import stale_state
from scp.store.files import FileStore
from tests.audit.kit import write
from tests.kit import LIBRARY, add, codes, commit_all, git, patch


def is_stale(root):
    store = FileStore(root)
    return bool(stale_state(store.root, store.load(), store.basics().stale_commits))


def test_twenty_commits_make_the_state_stale_until_the_next_close(scp, project, root):
    assert not is_stale(root)
    commit_all(root)
    for _ in range(19):
        git(root, "commit", "--allow-empty", "-qm", "Work")
    assert not is_stale(root)
    commit_all(root)
    for command in (["audit"], ["session", "start"]):
        assert "stale_state" in codes(scp(*command, "--json").json, "warning")
    project.propose(patch(add("/risks/-", "The disk is old")))
    assert not is_stale(root)


def test_only_the_projects_own_folder_counts_and_the_limit_can_be_set(root):
    write(root, "app/scp.toml", "[audit]\nstale_commits = 2\n")
    Project.init(root / "app", state=LIBRARY)
    for name in ("first", "other", "app/one", "another"):
        write(root, name, "")
        commit_all(root)
    assert not is_stale(root / "app")
    write(root, "app/two", "")
    commit_all(root)
    assert is_stale(root / "app")


def test_a_journal_that_git_does_not_hold_is_judged_by_time(root, monkeypatch):
    write(root, "scp.toml", "[audit]\nstale_commits = 1\n")
    git(root, "commit", "--allow-empty", "-qm", "Before")
    Project.init(root)
    assert not is_stale(root)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
    git(root, "commit", "--allow-empty", "-qm", "After")
    assert is_stale(root)
