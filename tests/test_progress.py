"""The progress line, on a real terminal."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

ERASE = "\r\x1b[K"
# The command line, on a clock that gains so many seconds each time that it is read.
SLOWED = """
import itertools, sys
from scp import progress
from scp.cli.main import main
progress.monotonic = itertools.count(step=float(sys.argv[1])).__next__
sys.exit(main(sys.argv[2:]))
"""
NESTED = """
import itertools
from scp import progress
progress.monotonic = itertools.count().__next__
with progress.show_progress():
    outer = progress.track("ab", "Outer")
    for letter in outer:
        list(progress.track([], "Inner"))
        if letter == "b":
            raise SystemExit("Failed")
"""


def on_a_terminal(root, *arguments, term="xterm"):
    """What Python writes to stderr when that is a terminal, and what to stdout."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": term}
    command = [sys.executable, "-c", *arguments]
    done = subprocess.run(command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=theirs)
    os.close(theirs)
    seen = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while block := terminal.read(4096):
            seen += block
    return seen.decode(), done.stdout.decode()


@pytest.fixture
def records(project, root):
    (root / "adr").mkdir()
    for number in (1, 2, 3):
        text = f"# {number}. Shelf {number}\n\n## Status\n\nAccepted\n\n## Decision\n\nUse shelf {number}.\n"
        (root / f"adr/000{number}-shelf.md").write_text(text)


def test_long_work_says_how_far_it_is_and_leaves_no_trace(records, root):
    (root / ".scp/local/tip").unlink(missing_ok=True)
    seen, printed = on_a_terminal(root, SLOWED, "1", "import", "adr")
    assert f"{ERASE}Checking the journal's lines: 0{ERASE}" in seen
    assert f"{ERASE}Reading files: 1 of 3{ERASE}Reading files: 2 of 3{ERASE}" in seen
    assert seen.endswith(ERASE)
    assert printed.startswith("Read 3 decisions")
    assert "Indexing items: 2 of " in on_a_terminal(root, SLOWED, "1", "search", "shelf")[0]


def test_short_work_shows_nothing(records, root):
    assert on_a_terminal(root, SLOWED, "0.001", "import", "adr")[0] == ""


def test_a_pipe_and_a_dumb_terminal_get_nothing(records, root):
    assert on_a_terminal(root, SLOWED, "1", "import", "adr", term="dumb")[0] == ""
    command = [sys.executable, "-c", SLOWED, "1", "import", "adr"]
    assert subprocess.run(command, cwd=root, capture_output=True, check=True).stderr == b""


def test_the_line_outlasts_an_inner_loop_and_is_gone_before_an_error(root):
    seen, _ = on_a_terminal(root, NESTED)
    assert seen == f"{ERASE}Outer: 0 of 2{ERASE}Outer: 1 of 2{ERASE}Failed\r\n"
