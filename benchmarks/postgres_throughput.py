"""Closes per second on a throwaway PostgreSQL, for one project that all clients share and for one each.

Run it from the repository's root: python -m benchmarks.postgres_throughput
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from contextlib import contextmanager

from scp import Project
from tests.kit import LIBRARY, decision, reply
from tests.postgres import throwaway_server, why_absent
from tests.store.fleet import running


def client(number, barrier, url, names, closes):
    """Start and close sessions in turn, as an agent does whose model takes no time."""
    project = Project.open(url, name=names[number % len(names)])
    project.start().close(reply({"new_decisions": [decision("Warm up")]}), dry_run=True)
    held, waits = time_the_lock(project._workspace.store), []
    barrier.wait()
    began, cpu = time.time(), time.process_time()
    for turn in range(closes):
        session = project.start()
        text = reply({"new_decisions": [decision(f"Choice {turn} of client {number}")]})
        sent = time.perf_counter()
        result = session.close(text)
        waits.append(time.perf_counter() - sent)
        assert result.status == "applied", result.findings
    return {
        "began": began,
        "ended": time.time(),
        "cpu": time.process_time() - cpu,
        "waits": waits,
        "held": held,
    }


def time_the_lock(store):
    locked, held = store.locked, []

    @contextmanager
    def timed():
        with locked():
            taken = time.perf_counter()
            yield
            held.append(time.perf_counter() - taken)

    store.locked = timed
    return held


def measure(url, clients, projects, closes):
    """Each project gets `closes` closes, so that all grow to one size whatever the number of clients."""
    names = [f"project-{number}" for number in range(projects)]
    started = [Project.init(url, LIBRARY, name=name) for name in names]
    with running(client, clients, url, names, closes * projects // clients) as runs:
        pass
    waits = [wait for run in runs for wait in run["waits"]]
    assert sum(project.state.version - LIBRARY["version"] for project in started) == len(waits)
    seconds = max(run["ended"] for run in runs) - min(run["began"] for run in runs)
    return {
        "clients": clients,
        "projects": projects,
        "closes_per_second": round(len(waits) / seconds, 1),
        "close_median_ms": round(1000 * statistics.median(waits), 1),
        "close_p95_ms": round(1000 * statistics.quantiles(waits, n=20)[-1], 1),
        "lock_held_ms": round(1000 * statistics.fmean(t for run in runs for t in run["held"]), 1),
        "client_cpu_ms": round(1000 * sum(run["cpu"] for run in runs) / len(waits), 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--closes", type=int, default=96, help="for each project; at least 16")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if reason := why_absent() or (args.closes < 16 and "--closes must be at least 16"):
        parser.error(reason)
    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory() as folder, throwaway_server(fsync=True) as server:
        os.environ.update(XDG_STATE_HOME=folder, SCP_AUTHOR="benchmark")
        version = server.execute("SHOW server_version")[0][0]
        shapes = [(1, 1), (4, 1), (16, 1), (4, 4), (16, 16)]
        rows = [measure(server.emptied(), clients, projects, args.closes) for clients, projects in shapes]
    if args.json:
        print(json.dumps({"postgres": version, "cores": os.cpu_count(), "load": load, "rows": rows}))
        return
    print(f"PostgreSQL {version}, {os.cpu_count()} cores, load average {load:.1f} at the start\n")
    for cells in (rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("| " + " | ".join(map(str, cells)) + " |")


if __name__ == "__main__":
    main()
