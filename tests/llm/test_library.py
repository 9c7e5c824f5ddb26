"""What only a fresh process can show."""

import os
import signal
import subprocess
import sys

import pytest

from tests.kit import tracked_bytes
from tests.llm.replies import GOOD, WORK
from tests.llm.server import MODEL, Step

HOST = """
import logging, os, sys
from scp.cli.main import main

def watch(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect") and "127.0.0.1" not in repr(arguments):
        os.write(2, f"NETWORK {arguments}".encode())
        raise OSError("The test allows only loopback.")

def host_setup():
    loggers = [logging.root, logging.getLogger("asyncio")]
    return [(list(one.handlers), list(one.filters), one.level) for one in loggers], sys.excepthook

sys.addaudithook(watch)
logging.basicConfig(level=logging.WARNING)
before = host_setup()
code = main(sys.argv[1:])
assert "FROM_DOTENV" not in os.environ and "LITELLM_MODE" not in os.environ and os.environ["JSON_LOGS"] == "true"
assert host_setup() == before
sys.exit(code)
"""


def test_everyday_commands_never_import_litellm(project, root):
    script = (
        "import sys, scp; from scp.cli.main import main; scp.Project\n"
        "for words in ('session start', 'session close', 'log', 'models', 'models resolve', 'models prime'):\n"
        "    assert main(words.split()) == 0\n"
        "assert 'litellm' not in sys.modules"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=root, input=GOOD, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a POSIX signal")
def test_a_run_leaves_its_host_alone_and_ctrl_c_keeps_the_work(project, root, serve):
    """Both in one process, because importing litellm takes seconds."""
    (root / ".env").write_text("FROM_DOTENV=1\n")
    before, server = tracked_bytes(root), serve(Step(GOOD, fault="hang"))
    arguments = [
        "session",
        "run",
        "--stream",
        "--model",
        MODEL,
        "--api-base",
        server.url,
        "--deadline",
        "120",
    ]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM_")}
    with subprocess.Popen(
        [sys.executable, "-c", HOST, *arguments],
        cwd=root,
        env={**environment, "JSON_LOGS": "true"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(WORK in line for line in process.stdout), process.stderr.read()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, "NETWORK" in err, "Traceback" in err) == (130, False, False), err
    (saved,) = root.glob(".scp/local/replies/*")
    assert WORK in saved.read_text()
    assert saved.name in out
    assert tracked_bytes(root) == before
