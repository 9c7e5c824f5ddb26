"""How the audit grows with the journal: `python benchmarks/audit_scale.py`.

Ten times the versions may take at most 12 times as long, and must stay under 500 MB.
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from projects import INVARIANTS, OBJECTIVE, decision

from scp import Project
from scp.gate.resolve import superseded
from scp.model import sections as s
from scp.model.canonical import Doc, canonical
from scp.model.change import Change
from scp.model.decision import Record
from scp.model.draft import Draft
from scp.model.entry import Entry
from scp.model.proposal import InvariantRequest
from scp.model.replay import apply
from scp.store.documents import render_all
from scp.store.files import FileStore
from scp.store.history import stamped
from scp.store.protocol import Head
from scp.store.state_file import STATE_FILE, state_bytes

MOST_RATIO, MOST_MB = 12, 500
COMMANDS = {"check": ["check"], "audit": ["audit"], "audit --format html": ["audit", "--format", "html"]}


def draft(state: Doc, number: int) -> Draft:
    """A decision and a finished action. Now and then it supersedes a decision or changes an invariant."""
    name, replaces = f"D{number}", [f"D{number - 1}"] if number % 25 == 0 else []
    record = Record(id=name, date=state["updated"], supersedes=replaces, **decision(number))
    done = {"id": f"A{number}", "text": f"Roll out change {number}", "evidence": ["Seen in production"]}
    changes = [
        Change(kind="added", section=s.DECISIONS, key=name, after=record.brief(), at=-1),
        Change(kind="added", section=s.DONE, key=done["id"], after=done, at=-1),
    ]
    if replaces:
        old = state["decisions"][-1]
        sides = {"before": old, "after": superseded(old, name), "was_at": -1}
        changes.append(Change(kind="edited", section=s.DECISIONS, key=old["id"], **sides))
    requests = []
    if number % 400 == 1:
        old = state["invariants"][1]
        texts = {
            "current_text": old["text"],
            "proposed_text": f"A seat hold expires after {number + 600} seconds",
        }
        requests = [InvariantRequest(invariant_id="I2", reason="Load", required_decision_id=name, **texts)]
        changes.append(
            Change(kind="edited", section=s.INVARIANTS, key="I2", before=old, after=requests[0].outcome(old))
        )
    return Draft(changes=changes, records=[record], requests=requests)


def state_hash(state: Doc, encoded: dict[str, list[str]]) -> str:
    """The engine's hash, with the two long lists encoded only once. The audit verifies it."""
    short = {key: value for key, value in state.items() if key != "head"}
    for section, texts in encoded.items():
        kept = max(len(texts) - 1, 0)
        texts[kept:] = map(canonical, s.items(state, section)[kept:])
        short = s.with_items(short, section, [section])
    text = canonical(short)
    for section, texts in encoded.items():
        text = text.replace(f'"{section}"', ",".join(texts), 1)
    return hashlib.sha256(text.encode()).hexdigest()


def build(root: Path, versions: int) -> None:
    Project.init(root, {"objective": OBJECTIVE, "invariants": INVARIANTS})
    head = (store := FileStore(root)).load()
    encoded: dict[str, list[str]] = {s.DONE: [], s.DECISIONS: []}
    with store.journal.path.open("a", encoding="utf-8") as journal:
        for number in range(1, versions):
            own = draft(head.state, number)
            state = {**apply(head.state, own.changes), "version": head.version + 1}
            fields = {
                "parents": [head.entry.hash],
                "version": state["version"],
                "project": head.entry.project,
            }
            fields |= {"state_hash": state_hash(state, encoded), "format": 1, "id": f"p-{number:012x}"}
            entry = Entry.seal(
                {**fields, "time": head.entry.time, "author": "bench", "via": "close", **own.stored()}
            )
            journal.write(entry.line + "\n")
            head = Head(entry, stamped(state, entry))
    (root / STATE_FILE).write_bytes(state_bytes(head.state))
    render_all(store, head, store.root)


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
