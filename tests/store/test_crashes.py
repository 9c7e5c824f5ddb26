"""A kill, a full disk or an I/O error at any step leaves the old version or the new one."""

import errno
import io
import os
import random
import shutil
import time
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from scp import Project, ScpError
from scp.engine.branches.choices import Choices
from scp.engine.branches.merge import merge
from scp.engine.workspace import Workspace
from scp.store.files import FileStore
from tests.branches.team import Team, assert_sound
from tests.branches.writer import write_forever
from tests.kit import LIBRARY, commit_all, decision, edit_state, journal, longer_loans, reply
from tests.store import fleet

KILLS = int(os.environ.get("SCP_TEST_KILLS", "3"))


class Killed(BaseException):
    pass


class Faults:
    """Counts the steps that change the disk, and fails one. After a kill nothing more is done, not even tidying."""

    def __init__(self, kind, at):
        self.kind, self.at, self.steps = kind, at, 0

    @property
    def struck(self):
        return self.steps > self.at

    def step(self, before_failing=lambda: None):
        self.steps += 1
        is_first = self.steps == self.at + 1
        if is_first:
            before_failing()
        if is_first or (self.struck and self.kind != "error"):
            number = errno.EIO if self.kind == "error" else errno.ENOSPC
            raise Killed if self.kind == "kill" else OSError(number, os.strerror(number))

    @contextmanager
    def injected(self):
        def failing(real):
            return lambda *arguments, **options: (self.step(), real(*arguments, **options))[1]

        def opening(path, mode="r", *arguments, real=io.open, **options):
            if mode[0] == "r" or isinstance(path, int):
                return real(path, mode, *arguments, **options)
            return FailingFile(failing(real)(path, mode, *arguments, **options), self)

        with pytest.MonkeyPatch.context() as patches, suppress(Killed, ScpError):
            patches.setattr(io, "open", opening)
            for name in ("replace", "fsync", "unlink", "chmod", "truncate"):
                patches.setattr(os, name, failing(getattr(os, name)))
            yield


class FailingFile:
    def __init__(self, file, faults):
        self._file, self._faults = file, faults

    def write(self, data):
        self._faults.step(lambda: self._file.write(data[: len(data) // 2]))
        return self._file.write(data)

    def truncate(self, size):
        self._faults.step()
        return self._file.truncate(size)

    def __getattr__(self, name):
        return getattr(self._file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()


def each_fault(root, kind, least):
    """A fresh copy of the project for each step, until the work finishes before its fault."""
    for at in count():
        copy = shutil.copytree(root, root.with_name(f"copy{at}"))
        yield copy, (faults := Faults(kind, at))
        if not faults.struck:
            assert at >= least
            return
        assert_sound(copy)
        assert [path for path in copy.rglob("*.tmp") if "local" not in path.parts] == []


def summaries(root):
    return [item.summary for item in Project.open(root).state.decisions[2:]]


@pytest.fixture
def plain(tmp_path):
    Project.init(folder := tmp_path / "plain", state=LIBRARY)
    return folder


@pytest.mark.parametrize("kind", ["error", "full", "kill"])
def test_a_fault_at_each_step_of_a_close(plain, kind):
    text = reply({"new_decisions": [decision("Once")], "session": Project.open(plain).start().id})
    for copy, faults in each_fault(plain, kind, least=25):
        acknowledged = []
        with faults.injected():
            from_a_close = Project.open(copy).propose(text)
            acknowledged = ["Once"] if from_a_close.status == "applied" else []
        assert summaries(copy) in (acknowledged, ["Once"])
        Project.open(copy).propose(text)
        assert summaries(copy) == ["Once"]


def test_a_kill_at_each_step_of_an_approval_on_top_of_a_hand_edit(plain):
    name = Project.open(plain).propose(longer_loans()).pending_id
    edit_state(plain, lambda state: state["risks"].append("Rain"))
    for copy, faults in each_fault(plain, "kill", least=40):
        with faults.injected():
            Project.open(copy).approve(name)
        if (project := Project.open(copy)).review():
            project.approve(name)
        assert (len(project.state.risks), project.state.invariants[2].text) == (1, "A loan lasts 28 days")
        assert [entry["via"] for entry in journal(copy)] == ["init", "hand-edit", "library"]


def test_a_kill_at_each_step_of_holding_a_proposal(plain):
    for copy, faults in each_fault(plain, "kill", least=4):
        with faults.injected():
            Project.open(copy).propose(longer_loans())
        Project.open(copy).propose(longer_loans())
        assert len(Project.open(copy).review()) == 1


def test_a_kill_at_each_step_of_starting_a_project(tmp_path):
    (empty := tmp_path / "empty").mkdir()
    for copy, faults in each_fault(empty, "kill", least=15):
        with faults.injected():
            Project.init(copy, state=LIBRARY)
        started = (copy / ".scp/journal.jsonl").exists()
        assert (Project.open(copy) if started else Project.init(copy, state=LIBRARY)).state.version == 5


def test_a_kill_at_each_step_of_a_merge(root, project, scp, monkeypatch):
    commit_all(root)
    team = Team(root, scp)
    team.branch("feature")
    team.decide("Branch")
    team.switch("main")
    team.decide("Trunk")
    team.stop_in("merge", "feature")
    shutil.rmtree(root / ".git")
    monkeypatch.setattr("scp.repo.branches.git", lambda *_, **__: None)
    monkeypatch.setattr("scp.repo.branches.git_bytes", lambda *_, **__: None)
    for copy, faults in each_fault(root, "kill", least=20):
        with faults.injected():
            merge(Workspace(FileStore(copy)), Choices())
        merge(Workspace(FileStore(copy)), Choices())
        assert (summaries(copy), len(journal(copy))) == (["Trunk", "Branch"], 4)


def test_a_real_writer_is_killed_again_and_again(plain):
    """Each writer starts by sending again what the last one never heard back about."""
    chance, acknowledged = random.Random(4), 0
    for _ in range(KILLS):
        heard, said = fleet.context.Pipe(duplex=False)
        (writer := fleet.context.Process(target=write_forever, args=(plain, acknowledged, said))).start()
        said.close()
        started, acknowledged = time.monotonic(), heard.recv() + 1
        # The first write shows how long one takes on this machine now.
        time.sleep(chance.uniform(0, 2) * (time.monotonic() - started))
        writer.kill()
        writer.join()
        with heard, suppress(EOFError):
            while True:
                acknowledged = heard.recv() + 1
        found = summaries(plain)
        assert found == [f"Choice {number}" for number in range(len(found))]
        assert len(found) - acknowledged in (0, 1)
    assert_sound(plain)
    assert [path for path in plain.rglob("*.tmp") if "local" not in path.parts] == []
