"""How the audit grows with the journal: `python benchmarks/audit_scale.py`.

Ten times the versions may take at most 12 times as long, and must stay under 500 MB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from projects import build

MOST_RATIO, MOST_MB = 12, 500
COMMANDS = {"check": ["check"], "audit": ["audit"], "audit --format html": ["audit", "--format", "html"]}


def measured(root: Path, arguments: list[str]) -> tuple[float, float]:
    """CPU seconds and peak megabytes of one run, which must pass."""
    process = subprocess.Popen(
        [sys.executable, "-m", "scp", *arguments, "-C", root], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"scp {arguments[0]} exited with {process.returncode} in {root}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--versions", type=int, default=10_000, help="the larger size")
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="build the projects here, or use those that are"
    )
    args = parser.parse_args()
    sizes, passed = (args.versions // 10, args.versions), True
    with tempfile.TemporaryDirectory() as scratch:
        roots = [(args.keep or Path(scratch)) / f"ferry-{size}" for size in sizes]
        for root, size in zip(roots, sizes, strict=True):
            if not root.exists():
                root.mkdir(parents=True)
                build(root, size)
        print(f"| Command | {sizes[0]:,} versions | {sizes[1]:,} versions | Ratio | Peak memory |")
        print("|---|---|---|---|---|")
        for name, arguments in COMMANDS.items():
            (small, _), (large, peak) = (
                min(measured(root, arguments) for _ in range(args.runs)) for root in roots
            )
            print(
                f"| `scp {name}` | {small:.2f} s | {large:.2f} s | {large / small:.1f} | {peak:.0f} MB |",
                flush=True,
            )
            passed = passed and large <= MOST_RATIO * small and peak < MOST_MB
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
