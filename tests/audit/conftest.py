import pytest

from tests.kit import commit_all, git


@pytest.fixture(autouse=True)
def no_git_maintenance(monkeypatch):
    """Git would start one more process after each commit and merge."""
    for name, value in {"COUNT": "1", "KEY_0": "maintenance.auto", "VALUE_0": "false"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)


@pytest.fixture
def branch(project, root):
    """The library, committed on main, with the branch `work` checked out."""
    commit_all(root, "Adopt")
    git(root, "switch", "-qc", "work")
    return project


@pytest.fixture
def on_main(root):
    """Commits what an action does on main, and starts `work` again from there."""

    def do(action):
        git(root, "switch", "-q", "main")
        result = action()
        commit_all(root)
        git(root, "switch", "-qC", "work")
        return result

    return do
