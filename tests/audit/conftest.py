import pytest

from tests.kit import commit_all, git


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
