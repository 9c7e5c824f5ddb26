"""The built wheel, away from the checkout, and the two older things that are called scp."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from scp.cli.file_copy import is_a_copy
from scp.cli.table import split_command

CHECKOUT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


def python_with(site, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=site.parent, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_wheel_holds_all_that_it_needs(unpacked):
    assert str(unpacked) in python_with(unpacked, "-c", "import scp; print(scp.__file__)")
    assert "silent_invariant_change" in python_with(unpacked, "-m", "scp", "demo")
    assert all(
        (unpacked / "scp" / name).exists()
        for name in ("py.typed", "schemas/state.schema.json", "policies/strict.toml")
    )


def test_the_names_of_a_hidden_scp_py_still_import(unpacked):
    (unpacked / "scp.py").write_text("class SCPClient:\n    port = 22\n")
    script = "import scp; from scp import SCPClient, Project; print(SCPClient.port, hasattr(scp, 'other'))"
    assert python_with(unpacked, "-c", script) == "22 False\n"


@pytest.mark.parametrize(
    ("line", "copies"),
    [("a.txt host:", True), ("-r folder me@host:/srv", True), ("-C a.txt host:b", True), ("-t /srv", True),
     ("a.txt b.txt", True), ("host:log .", True), ("log me@host:/srv", True), ("stats me@host:", True),
     ("sesion start", False), ("session strat", False), ("stauts", False), ("-C . sesion start", False),
     ("search me@host:", False), ("done A1 --evidence pr:https://example.com/1", False),
     ("-h", False), ("--version", False)],
)  # fmt: skip
def test_a_file_copy_is_told_from_a_command(tmp_path, monkeypatch, line, copies):
    monkeypatch.chdir(tmp_path)
    Path("log").touch()
    assert is_a_copy(line.split(), names_a_command=split_command(line.split())[0] is not None) == copies


def test_a_local_copy_reaches_openssh(tmp_path):
    if not shutil.which("scp", path=os.defpath):
        pytest.skip("OpenSSH's scp is not installed")
    (tmp_path / "a file").write_text("x")
    ours = Path(sys.executable).with_name("scp")
    assert subprocess.run([ours, "-p", "a file", "copy"], cwd=tmp_path).returncode == 0
    assert (tmp_path / "copy").read_text() == "x"
