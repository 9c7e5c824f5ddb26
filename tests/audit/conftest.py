import pytest

from tests.audit.github import GitHub
from tests.kit import commit_all, git
from tests.store.places import place_of, postgres  # noqa: F401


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


@pytest.fixture
def github(root, monkeypatch):
    """The stand-in, named in the environment as a workflow's runner names GitHub."""
    server = GitHub(root)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    yield server
    server.stop()
    assert server.faults == []
