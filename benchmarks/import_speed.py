"""Importing long decision records, beside the last release: python benchmarks/import_speed.py [FOLDER]

Without a folder it generates 74 records of about 16 kB each. Both releases import them into a new project, in turn,
round after round. It fails if they record different decisions.
"""

import argparse
import compileall
import json
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
from io import BytesIO
from pathlib import Path
from statistics import median

from peers import Job
from speed import timed

RELEASE = "a2ef73a"
TARGET = 3
RECORDS = 74
CHECKOUT = Path(__file__).resolve().parent.parent
SECTIONS = ("Context", "Decision", "Migration", "Alternatives considered", "Consequences", "Open points")
PHRASES = (
    "the booking service keeps one queue for each route",
    "a refund is retried until the provider answers",
    "`SeatMap.hold()` is called from `src/booking/holds.py`",
    "**no fare** is computed twice",
    "the manifest is written before the ship leaves",
    "operators see the delay — and its cause — on one page",
    "[the timetable's schema](../schemas/timetable.md) stays as it is",
    "a webhook that fails is kept for *seven* days",
    "reports read from the replica",
    "the older client still sends whole invoices",
    "nobody has to restart a worker",
    "each port has its own cut-off time",
)


def write_record(number: int) -> str:
    """Paragraphs, nested lists, tables and code, as in the design records of a large project."""
    dice = random.Random(number)

    def sentence() -> str:
        first, second = dice.sample(PHRASES, 2)
        return f"When {first}, {second}."

    def paragraph() -> str:
        return "\n".join(sentence() for _ in range(dice.randint(2, 6)))

    def bullets() -> str:
        return "\n".join(f"- **Step {step}:** {sentence()}\n  - {sentence()}" for step in range(1, 4))

    def table() -> str:
        rows = [f"| `port_{row}` | {dice.choice(PHRASES)} | {row * 5} ms |" for row in range(5)]
        return "\n".join(["| Port | Effect | Delay |", "|---|---|---|", *rows])

    def code() -> str:
        return "\n".join(["```python", *(f"queue.add(route={row}, retries=3)" for row in range(6)), "```"])

    status = f"Superseded by ADR-{number + 1:04}" if number % 10 == 0 else "Accepted"
    parts = [f"# ADR-{number:04}: Queue the work of route {number}"]
    parts.append(f"- **Status:** {status}\n- **Date:** 2025-{number % 12 + 1:02}-15")
    for section in SECTIONS:
        parts += [f"## {section}", paragraph(), paragraph(), bullets()]
        parts += [
            f"### Details of route {dice.randint(1, 99)}",
            paragraph(),
            dice.choice([table, code])(),
            paragraph(),
        ]
    return "\n\n".join(parts) + "\n"


def unpack_release(folder: Path) -> Path:
    archive = subprocess.run(
        ["git", "archive", RELEASE, "scp", "policies"], cwd=CHECKOUT, capture_output=True
    )
    if archive.returncode:
        sys.exit(f"This checkout lacks the commit {RELEASE}. `git fetch --unshallow` brings it.")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def time_import(source: Path, records: Path, root: Path) -> tuple[float, list[dict]]:
    """The seconds that the release in `source` takes, and the decisions that it records."""
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(records, root / "adr")

    def run(*arguments: str) -> float:
        command = [sys.executable, "-m", "scp", *arguments]
        job = Job(
            f"{arguments[0]} with {source}", root, lambda _: command, environment={"PYTHONPATH": str(source)}
        )
        seconds, _ = timed(job, 0)
        return seconds

    run("init", "--objective", "Run a ferry line")
    seconds = run("import", "adr", "--redact")
    entries = map(json.loads, (root / ".scp/journal.jsonl").read_bytes().splitlines())
    return seconds, [record for entry in entries for record in entry.get("records", [])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, nargs="?", help="records to import in place of the generated ones"
    )
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        records = args.folder or work / "records"
        if not args.folder:
            records.mkdir()
            for number in range(1, RECORDS + 1):
                (records / f"{number:04}-route-{number}.md").write_text(
                    write_record(number), encoding="utf-8"
                )
        release = unpack_release(work / "release")
        for source in (release, CHECKOUT):
            compileall.compile_dir(source / "scp", quiet=1)
        rounds = []
        for _ in range(args.rounds):
            before, expected = time_import(release, records, work / "project")
            now, recorded = time_import(CHECKOUT, records, work / "project")
            if not recorded or recorded != expected:
                sys.exit(
                    f"The results differ, or are empty: {len(expected)} decisions then, {len(recorded)} now."
                )
            rounds.append((before, now))
    before, now = map(median, zip(*rounds, strict=True))
    print(f"{len(recorded)} decisions, the same from both. {RELEASE}: {before:.2f} s. Now: {now:.2f} s.")
    verdict = "met" if before / now >= TARGET else "MISSED"
    print(f"{before / now:.1f} times as fast, of at least {TARGET}: {verdict}")


if __name__ == "__main__":
    main()
