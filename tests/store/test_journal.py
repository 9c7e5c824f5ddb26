"""The journal file, as git, editors and crashes leave it."""

import json
import shutil

import pytest

from scp import Project
from tests.branches.team import assert_sound
from tests.kit import add, codes, patch, tracked_bytes


@pytest.fixture
def path(root, project):
    for text in ("Rain", "x" * 200_000, "Snow"):
        project.propose(patch(add("/risks/-", text)))
    return root / ".scp/journal.jsonl"


SAVED = {
    "crlf": lambda lines: b"".join(line + b"\r\n" for line in lines),
    "bom": lambda lines: b"\xef\xbb\xbf" + b"\n".join(lines) + b"\n",
    "no last newline": b"\n".join,
    "blank lines": lambda lines: b"\n\n".join([b"", *lines, b""]),
    "reversed": lambda lines: b"\n".join(lines[::-1]) + b"\n",
    "twice": lambda lines: b"\n".join(lines * 2) + b"\n",
    "respelled": lambda lines: b"".join(
        json.dumps(json.loads(x), sort_keys=True).encode() + b"\n" for x in lines
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_it_reads_the_same_however_it_was_saved(root, path, scp, how):
    path.write_bytes(SAVED[how](path.read_bytes().splitlines()))
    before = tracked_bytes(root)
    assert scp("merge", "--json").json["status"] == "unchanged"
    assert tracked_bytes(root) == before
    assert Project.open(root).propose(patch(add("/risks/-", "Hail"))).version == 9
    assert_sound(root)


@pytest.mark.parametrize("command", ["status", "merge"])
def test_a_torn_last_line_is_dropped_and_kept_aside(root, path, scp, command):
    whole = path.read_bytes()
    path.write_bytes(whole + b'{"hash":"12')
    assert codes(scp(command, "--json").json, "warning") == ["recovered"]
    assert path.read_bytes() == whole
    assert [copy.read_bytes() for copy in root.glob(".scp/local/saved/*")] == [b'{"hash":"12']


@pytest.mark.parametrize("command", ["status", "merge"])
def test_an_altered_line_is_named_and_nothing_is_touched(root, path, scp, command):
    path.write_bytes(path.read_bytes().replace(b"Rain", b"Ruin"))
    before = tracked_bytes(root)
    [finding] = scp(command, "--json").json["findings"]
    assert (finding["code"], finding["line"]) == ("damaged", 2)
    assert tracked_bytes(root) == before


def test_a_line_that_git_never_had_cannot_be_put_back(path, scp):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([lines[0], *lines[2:]]))
    assert codes(scp("merge", "--json").json) == ["damaged"]


def test_the_journal_alone_rebuilds_everything(root, path, scp):
    before = tracked_bytes(root)
    for folder in ("docs", ".scp/local"):
        shutil.rmtree(root / folder)
    (root / "project_state.json").unlink()
    assert codes(scp("status", "--json").json, "warning") == ["recovered"]
    assert tracked_bytes(root) == before
