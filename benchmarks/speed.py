"""Our commands beside the floor and the peers, interleaved in one run: make bench

The floor is a Python process that defines and uses one pydantic model. Every figure is a median of wall
times as a multiple of the floor's, so it carries over to other machines better than milliseconds do.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import projects
from floor import FLOOR
from peers import Job, peer_jobs

import scp

SCP = str(Path(sys.executable).with_name("scp-continuity"))
TASK = "Speed up refunds during peak traffic"
TARGETS = (("session start", 1.0, "MCP memory read"), ("session close", 1.25, "MCP memory write"))
"""At 1,000 items: a command, the most that it may take as a multiple of the floor, and the peer that it must lead."""
LEAD = 0.25


def reply(number: int) -> str:
    proposal = json.dumps(projects.proposal(1_000_000 + number))
    check = "CONSISTENCY CHECK\n- I will not change: I1-I5"
    return f"{check}\n(1) WORK OUTPUT\nDone.\n(2) STATE UPDATE PROPOSAL\n{proposal}"


def our_jobs(root: Path, size: int) -> list[Job]:
    return [
        Job(
            f"session start, {size:,}",
            root,
            lambda _: [SCP, "session", "start", "--task", TASK],
            expected="RELEVANT",
        ),
        Job(f"session close, {size:,}", root, lambda _: [SCP, "session", "close"], reply, expected="Applied"),
    ]


def timed(job: Job, number: int) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(job.stdin(number).encode())
        given.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(
            job.arguments(number),
            cwd=job.folder,
            env=os.environ | job.environment,
            stdin=given,
            stdout=printed,
            stderr=printed,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        printed.seek(0)
        output = printed.read().decode()
    if process.returncode or job.expected not in output:
        sys.exit(f"{job.name} failed:\n{output[-2000:]}")
    return seconds, usage.ru_maxrss // 1024


def project_copy(kept: Path, size: int, target: Path) -> Path:
    """The built projects are kept, and each run works on copies."""
    if not (kept / str(size)).exists():
        print(f"Building a project of {size:,} versions in {kept} ...", flush=True)
        scratch = tempfile.mkdtemp(dir=kept)
        # In a process of its own: a child's peak memory starts from its parent's.
        build = f"import pathlib, projects; projects.build(pathlib.Path({scratch!r}), {size})"
        subprocess.run([sys.executable, "-c", build], cwd=Path(__file__).parent, check=True)
        Path(scratch).rename(kept / str(size))
    shutil.copytree(kept / str(size), target)
    for arguments in (
        ["init"],
        ["add", "-A"],
        ["-c", "user.name=bench", "-c", "user.email=b@example.com", "commit", "-m", "x"],
    ):
        subprocess.run(["git", "-c", "gc.auto=0", *arguments], cwd=target, check=True, capture_output=True)
    return target


def print_targets(ratios: dict[str, float]) -> None:
    for command, most, peer in TARGETS:
        ours, theirs = ratios[f"{command}, 1,000"], ratios.get(f"{peer}, 1,000")
        print(f"{command}: {ours:.2f} × floor, of at most {most}: {'met' if ours <= most else 'MISSED'}")
        if theirs:
            lead = 1 - ours / theirs
            verdict = "met" if lead >= LEAD else "MISSED"
            print(f"{command}: {lead:.0%} less time than {peer}, of at least {LEAD:.0%}: {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--work", type=Path, default=Path(".bench"), help="where built projects and the peers are kept"
    )
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1_000, 10_000])
    args = parser.parse_args()
    kept = args.work.resolve()
    kept.mkdir(exist_ok=True)
    compileall.compile_dir(Path(scp.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory(dir=kept) as folder:
        work = Path(folder)
        jobs = [Job("floor", work, lambda _: [sys.executable, "-c", FLOOR])]
        for size in args.sizes:
            jobs += our_jobs(project_copy(kept, size, work / str(size)), size)
        warm = scp.Project.open(project_copy(kept, 100, work / "warm"))
        if 1_000 in args.sizes:
            jobs += peer_jobs(kept / "node_modules/.bin", work, 1_000)
        rounds = []
        for number in range(args.rounds + 1):
            figures = {job.name: timed(job, number) for job in jobs}
            session, started = warm.start(TASK), time.perf_counter()
            assert session.close(reply(number)).status == "applied"
            rounds.append({**figures, "warm close, 100": (time.perf_counter() - started, 0)})
    # The first round fills caches and indexes, and is shown apart.
    first, *rounds = rounds
    floor = median(figures["floor"][0] for figures in rounds)
    # A child's peak starts from this process's own, so one that is no higher says nothing.
    least = max(figures["floor"][1] for figures in [first, *rounds])
    print(f"{'':28}{'ms':>8}{'× floor':>9}{'peak MB':>9}{'first run, ms':>15}")
    medians = {name: median(figures[name][0] for figures in rounds) for name in first}
    for name, seconds in medians.items():
        peak = max(figures[name][1] for figures in [first, *rounds])
        memory, cold = peak if peak > least else "", first[name][0] * 1000
        print(f"{name:28}{seconds * 1000:8.0f}{seconds / floor:9.2f}{memory:>9}{cold:15.0f}")
    if 1_000 in args.sizes:
        print()
        print_targets({name: seconds / floor for name, seconds in medians.items()})


if __name__ == "__main__":
    main()
