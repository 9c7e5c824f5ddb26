import gc
import io
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from scp import Project
from scp.cli.main import main
from tests.kit import LIBRARY, Ran, git

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("deep", settings.get_profile("seeded"), derandomize=False, max_examples=1500)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

# Tests see no settings of the person who runs them, and cannot reach a real provider by accident.
for name in list(os.environ):
    if (
        name in ("SCP_STORE", "SCP_PROJECT", "SCP_AGENT", "SCP_LOG")
        or name.endswith("_API_KEY")
        or name.startswith(("CLAUDE_CODE_", "GIT_", "GITHUB_", "PG"))
    ):
        del os.environ[name]
os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", SCP_AUTHOR="tester", SCP_DEBUG="1")
for role in ("AUTHOR", "COMMITTER"):
    os.environ.update({f"GIT_{role}_NAME": "tester", f"GIT_{role}_EMAIL": "tester@example.com"})
# Git would start one more process after each commit and merge.
os.environ.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="maintenance.auto", GIT_CONFIG_VALUE_0="false")
# The commands under test are the ones installed beside this Python.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

# The agent frameworks bring millions of objects, and each full collection walks them all.
gc.set_threshold(50_000)


def pytest_sessionfinish():
    """Spare pytest and Python their last collections."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """A database's local files stay out of the home folder."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def empty_repository(tmp_path_factory):
    """With only one of the sample hooks, it is quicker to copy than to make."""
    folder = tmp_path_factory.mktemp("empty")
    git(folder, "init", "-q", "-b", "main")
    for sample in folder.glob(".git/hooks/*.sample"):
        if sample.name != "pre-commit.sample":
            sample.unlink()
    return folder


@pytest.fixture
def root(tmp_path, empty_repository):
    """An empty git repository."""
    return shutil.copytree(empty_repository, tmp_path / "library")


@pytest.fixture
def project(root):
    """The village library at v5, in `root`."""
    return Project.init(root, state=LIBRARY)


@pytest.fixture
def format_1(monkeypatch):
    """Projects start in format 1, as they do with an older release. Name it before `project`."""
    monkeypatch.setattr("scp.engine.create.FORMAT", 1)


@pytest.fixture
def scp(root, monkeypatch, capsys):
    """Runs the command line in this process, from `root`."""
    monkeypatch.chdir(root)

    def run(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Ran(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    """Outside test data, which is not part of the project."""
    folder = Path(os.environ.get("SCP_SHARED") or "/nonexistent")
    if not folder.is_dir():
        pytest.skip("SCP_SHARED does not name the folder of outside test data")
    return folder.resolve()
