"""Building the index, and answering from it, in a large repository: python benchmarks/index_speed.py

It has 1,000 imported records of about 8 KB, and the 10,000 files and 10,000 commits of `hook_speed.py`. The records'
words follow Zipf's law, so the request's common words match nearly all of them.
"""

import argparse
import compileall
import json
import random
import re
import subprocess
import sys
import tempfile
from itertools import accumulate, product
from pathlib import Path
from statistics import median

from hook_speed import DECISIONS, FILE, FILES, FOLDERS, history
from peers import Job
from speed import FLOOR, SCP, timed

COMMON = "the of and to a in is we for that part file service refund request traffic peak speed queue fare"
SYLLABLES = "ba ce di fo gu ha ke li mo nu pra sti"
WORDS = COMMON.split() + ["".join(parts) for parts in product(SYLLABLES.split(), repeat=4)]
REQUEST = (
    "Speed up each refund in peak traffic: the service should put the request in a queue, as ADR-500 says"
)


def write_records(folder: Path) -> None:
    chance = random.Random(0)
    weights = list(accumulate(1 / (rank + 1) for rank in range(len(WORDS))))

    def sentences(count: int) -> str:
        made = (" ".join(chance.choices(WORDS, cum_weights=weights, k=14)).capitalize() for _ in range(count))
        return ". ".join(made) + "."

    folder.mkdir(parents=True)
    for number in range(1, DECISIONS + 1):
        file = chance.randrange(FILES)
        parts = [
            f"# {number}. {' '.join(chance.sample(WORDS[10:3000], 5)).capitalize()}",
            "## Status\n\nAccepted",
            f"## Context\n\n{sentences(25)}",
            f"## Decision\n\n{sentences(25)} See `step_{number}` in `src/part{file % FOLDERS}/file{file}.py`.",
            f"## Consequences\n\n{sentences(25)}",
        ]
        (folder / f"{number:04}-record.md").write_text("\n\n".join(parts) + "\n")


def build(root: Path) -> None:
    def run(*command: str, given: str = "") -> None:
        subprocess.run(command, cwd=root, input=given.encode(), check=True, capture_output=True)

    def cite_by_number(message: re.Match[str]) -> str:
        text = f"{message[1]} ADR-{message[2]}"
        return f"data {len(text)}\n{text}"

    run("git", "init", "-q", "-b", "main")
    run("git", "fast-import", given=re.sub(r"data \d+\n(Change \d+) \(D(\d+)\)", cite_by_number, history()))
    run("git", "reset", "--hard")
    write_records(root / "docs/adr")
    run(SCP, "init", "--objective", "Sell tickets")
    run(SCP, "import", "docs/adr")


def measure(root: Path, number: int) -> dict[str, tuple[float, float]]:
    def time(
        *command: str, payload: dict[str, object] | None = None, expected: str = ""
    ) -> tuple[float, float]:
        given = json.dumps({"session_id": f"{number} {len(figures)}", "cwd": str(root), **(payload or {})})
        return timed(
            Job(" ".join(command), root, lambda _: list(command), lambda _: given, expected=expected), 0
        )

    def time_a_read() -> tuple[float, float]:
        call = {"tool_name": "Read", "tool_input": {"file_path": str(root / FILE)}}
        return time(SCP, "hook", "claude", "file", payload=call, expected="file7.py")

    def delete_index() -> None:
        for path in root.glob(".scp/local/search*"):
            path.unlink()

    figures: dict[str, tuple[float, float]] = {}
    figures["floor"] = time(sys.executable, "-c", FLOOR)
    figures["git log --name-only"] = time("git", "log", "--name-only")
    delete_index()
    figures["first indexing: the records"] = time(SCP, "search", "refund", expected="accepted")
    delete_index()
    figures["first indexing: all"] = time(SCP, "context", "--file", FILE)
    figures["scp context"] = time(SCP, "context", "--task", REQUEST, "--file", FILE, expected="D500")
    figures["the file hook"] = time_a_read()
    figures["the request hook"] = time(
        SCP, "hook", "claude", "request", payload={"prompt": REQUEST}, expected="D500"
    )
    time(SCP, "add", "risk", f"Risk {random.random()}")
    figures["the file hook after a write"] = time_a_read()
    time(
        "git",
        "-c",
        "user.name=bench",
        "-c",
        "user.email=b@example.com",
        "commit",
        "--allow-empty",
        "-m",
        "More",
    )
    figures["the file hook after a commit"] = time_a_read()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path(".bench"), help="where the repository is kept")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    root = args.work.resolve() / "long-records"
    if not root.exists():
        args.work.mkdir(exist_ok=True)
        scratch = tempfile.mkdtemp(dir=args.work.resolve())
        # In a process of its own: a child's peak memory starts from its parent's.
        code = f"import pathlib, index_speed; index_speed.build(pathlib.Path({scratch!r}))"
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)
        Path(scratch).rename(root)
    compileall.compile_dir(Path(__file__).parent.parent / "scp", quiet=1)
    rounds = [measure(root, number) for number in range(args.rounds)]
    floor = median(figures["floor"][0] for figures in rounds)
    print(f"{'':30}{'ms':>8}{'× floor':>9}{'peak MB, at most':>18}")
    for name in rounds[0]:
        seconds = median(figures[name][0] for figures in rounds)
        peak = max(figures[name][1] for figures in rounds)
        print(f"{name:30}{seconds * 1000:8.0f}{seconds / floor:9.2f}{peak:18}")


if __name__ == "__main__":
    main()
