"""A throwaway PostgreSQL on loopback, from the build that is installed. It never uses a running server."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


def programs():
    """The folder with the server's programs. Debian keeps them off PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = shutil.which("initdb") or next(reversed(debian), None)
    return Path(found).resolve().parent if found else None


def why_absent():
    if programs() is None:
        return "PostgreSQL is not installed (no initdb on PATH or in Debian's folder)"
    return None if find_spec("psycopg") else "psycopg is not installed (the postgres extra)"


def skip_or_fail_if_absent():
    import pytest

    if reason := why_absent():
        if os.environ.get("SCP_REQUIRE_POSTGRES") == "1":
            pytest.fail(f"SCP_REQUIRE_POSTGRES=1, but {reason}", pytrace=False)
        pytest.skip(reason)


@contextmanager
def throwaway_server(*, fsync=False):
    """Without `fsync`, commits survive the server's crash, though not the machine's."""
    with tempfile.TemporaryDirectory(prefix="scp-postgres-") as folder:
        server = Server(Path(folder), fsync)
        try:
            server.start()
            yield server
        finally:
            server.stop()


class Server:
    def __init__(self, folder, fsync):
        self.fsync = fsync
        self.folder, self.password, self.process = folder, secrets.token_hex(12), None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        (folder / "password").write_text(self.password)
        self._as = {"cwd": folder, "stdin": subprocess.DEVNULL, **_unprivileged(folder)}
        options = ["-U", "tester", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale"]
        done = subprocess.run(
            [programs() / "initdb", "-D", "data", "--no-sync", *options], capture_output=True, **self._as
        )
        assert done.returncode == 0, done.stderr.decode()

    @property
    def url(self):
        return f"postgresql://tester:{self.password}@127.0.0.1:{self.port}/postgres"

    def emptied(self):
        """The URL of its database, with no table left in it."""
        self.execute(
            "DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC"
        )
        return self.url

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        import psycopg

        options = [
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "-N",
            "150",
            "-c",
            f"fsync={self.fsync}",
        ]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [programs() / "postgres", "-D", "data", *options], stdout=log, stderr=log, **self._as
            )
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.execute("SELECT 1")
            except psycopg.OperationalError:
                is_hopeless = self.process.poll() is not None or time.monotonic() > deadline
                assert not is_hopeless, (self.folder / "log").read_text()
                time.sleep(0.05)

    def stop(self):
        """With no checkpoint, as in a crash: the next start must recover from the log."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(60)


def _unprivileged(folder):
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    import pwd

    user = pwd.getpwnam("nobody")
    for path in (folder, folder / "password"):
        os.chown(path, user.pw_uid, user.pw_gid)
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
