"""How everyday commands grow with the history: `python benchmarks/history_speed.py`.

From 100 to 10,000 versions each may take at most three times as long, and 300 MB.
Ten times the branch may take at most twelve times as long.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from audit_scale import measured
from projects import build, proposal

from scp import Project

MOST_RATIO, MOST_BRANCH_RATIO, MOST_MB = 3, 12, 300
SHORT, LONG = "work-10", "work-100"
COMMANDS = {
    "check --staged": ["check", "--staged"],
    "check --base": ["check", "--base", "main"],
    "merge": ["merge"],
    "log": ["log"],
    "diff": ["diff"],
    "diff 2 12": ["diff", "2", "12"],
    "why": ["why", "D50"],
}


def git(root: Path, *arguments: str) -> None:
    person = ("-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
    # A merge stops in a conflict, which is what `scp merge` is for.
    subprocess.run(["git", *person, *arguments], cwd=root, capture_output=True, check=arguments[0] != "merge")


def commit_work(root: Path, numbers: range) -> None:
    project = Project.open(root)
    for number in numbers:
        project.propose(proposal(number))
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Work")


def prepare(root: Path, versions: int) -> None:
    """Branches of 10 and of 100 versions, and a trunk that has moved on by one."""
    root.mkdir(parents=True)
    git(root, "init", "-qb", "main")
    build(root, versions)
    commit_work(root, range(0))
    git(root, "switch", "-qc", SHORT)
    commit_work(root, range(1, 11))
    git(root, "switch", "-qc", LONG)
    commit_work(root, range(11, 101))
    git(root, "switch", "-q", "main")
    commit_work(root, range(1))


def measure(root: Path, branch: str, command: str) -> tuple[float, float]:
    git(root, "reset", "-q", "--hard")
    git(root, "switch", "-q", branch)
    if command == "merge":
        git(root, "merge", "main")
    if command == "check --staged":
        (root / "app.py").write_text("print()\n")
        Project.open(root).propose(proposal(1_000))
        git(root, "add", "-A")
    if command == "diff":
        return measured(root, ["diff", str(Project.open(root).state.version - 10)])
    return measured(root, COMMANDS[command])


def compare(name: str, sides: list[tuple[Path, str]], runs: int, most_ratio: int) -> bool:
    """Print a row of the table. The two sides take turns, and their medians count."""
    rounds = [[measure(root, branch, name) for root, branch in sides] for _ in range(runs)]
    small, large = (median(seconds for seconds, _ in side) for side in zip(*rounds, strict=True))
    peak = max(megabytes for figures in rounds for _, megabytes in figures)
    print(
        f"| `scp {name}` | {small:.2f} s | {large:.2f} s | {large / small:.1f} | {peak:.0f} MB |", flush=True
    )
    return large <= most_ratio * small and peak < MOST_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="build the projects here, or use those that are"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = ((args.keep or Path(scratch)) / f"branched-{size}" for size in (100, 10_000))
        for root, size in ((small, 100), (large, 10_000)):
            if not root.exists():
                prepare(root, size)
        print("| Command | 100 versions | 10,000 | Ratio | Peak memory |\n|---|---|---|---|---|")
        passed = [compare(name, [(small, SHORT), (large, SHORT)], args.runs, MOST_RATIO) for name in COMMANDS]
        print(
            "\n| At 10,000 versions | A branch of 10 | Of 100 | Ratio | Peak memory |\n|---|---|---|---|---|"
        )
        for name in ("check --base", "merge"):
            passed.append(compare(name, [(large, SHORT), (large, LONG)], args.runs, MOST_BRANCH_RATIO))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
