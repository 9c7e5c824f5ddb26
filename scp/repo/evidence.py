"""Checking the evidence for finished work. Only what was really checked is called verified."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from scp.codes import Code
from scp.config.settings import Settings
from scp.model import sections as s
from scp.model.change import Change
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.stored import StoredAction
from scp.repo.commands import Commands
from scp.repo.git import git

_HASH = re.compile(r"[0-9a-f]{4,64}", re.IGNORECASE)
# Seven digits may be a number, and seven letters a word.
_BARE_HASH = re.compile(r"(?=.*[0-9])(?=.*[a-f])[0-9a-f]{7,39}|[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)
_FILE = re.compile(r"(.*?)(?:(?::|#L)([0-9]{1,9})(?:-L?([0-9]{1,9}))?)?", re.DOTALL)
_TEST_ID = re.compile(r"[^\s:]+\.\w+::\w[\w:]*(?:\[.*\])?")
_REMARK = re.compile(r" (?:\(|[—–-] ).*", re.DOTALL)


class Checked(NamedTuple):
    """Verified, or false for the reason in `problem`, or neither if it cannot be checked here."""

    verified: bool = False
    problem: str | None = None


def kind_of(evidence: str) -> tuple[str, str]:
    """`commit`, `file`, `check` or `text`, and what it names."""
    kind, colon, rest = evidence.partition(":")
    if colon and kind.lower() in ("commit", "file", "check") and not rest.startswith("//"):
        return kind.lower(), rest.strip()
    if _TEST_ID.fullmatch(evidence):
        return "file", evidence
    return ("commit" if _BARE_HASH.fullmatch(evidence) else "text"), evidence


def verify(evidence: str, root: Path | None, settings: Settings) -> Checked:
    """Check one piece of evidence on its own."""
    return _verify(evidence, Commands(root, settings))


def _verify(evidence: str, commands: Commands) -> Checked:
    kind, subject = kind_of(evidence)
    if commands.root is None or kind == "text":
        return Checked()
    if kind == "commit":
        return verify_commit(commands.root, _REMARK.sub("", subject))
    if kind == "file":
        return _file(commands.root, subject, is_bare=subject == evidence)
    run = commands.run(subject)
    if run is None:
        return Checked()
    if run.problem is None:
        return Checked(True)
    printed = run.output.strip()[-400:]
    return Checked(
        problem=f"the command {run.problem}: {printed}" if printed else f"the command {run.problem}"
    )


def check_evidence(draft: Draft, commands: Commands) -> tuple[Draft, list[Finding]]:
    """The draft with its new evidence marked as verified where it is, and a finding where it is false."""
    verdicts: dict[str, Checked] = {}
    changes = []
    findings = []
    for change in draft.changes:
        fresh = _fresh_evidence(change)
        for piece in fresh:
            if piece not in verdicts:
                verdicts[piece] = _verify(piece, commands)
            problem = verdicts[piece].problem
            if problem:
                findings.append(_false(change, piece, problem))
        if fresh:
            action = _mark_verified(change.after, {piece: verdicts[piece].verified for piece in fresh})
            change = change.model_copy(update={"after": action})
        changes.append(change)
    return draft.model_copy(update={"changes": changes}), findings


def _fresh_evidence(change: Change) -> list[str]:
    """Evidence is judged once. A command is run again when its action is called done."""
    if change.section not in s.ACTIONS or not change.after:
        return []
    before: StoredAction = change.before or StoredAction(text="")
    after: StoredAction = change.after
    finishes = change.enters(s.DONE)
    known = [*before.get("evidence", []), *after.get("verified", [])]
    fresh = []
    for piece in after.get("evidence", []):
        if piece not in known or (finishes and kind_of(piece)[0] == "check"):
            fresh.append(piece)
    if finishes:
        fresh += [f"check:{side['check']}" for side in (before, after) if "check" in side]
    return list(dict.fromkeys(fresh))


def _mark_verified(action: StoredAction, holds: dict[str, bool]) -> StoredAction:
    """The action with the evidence that was just checked. What was verified earlier stays so."""
    evidence = list(dict.fromkeys([*action.get("evidence", []), *holds]))
    earlier = action.get("verified", [])
    verified = [piece for piece in evidence if holds.get(piece, piece in earlier)]
    marked: StoredAction = {**action, "evidence": evidence, "verified": verified}
    if not verified:
        del marked["verified"]
    return marked


def verify_commit(root: Path, name: str) -> Checked:
    if not _HASH.fullmatch(name):
        return Checked(problem="that is not a commit's hash")
    if git(root, "cat-file", "-e", f"{name}^{{commit}}") is not None:
        return Checked(True)
    has_all_history = git(root, "rev-parse", "--is-shallow-repository") == "false"
    return Checked(problem="the repository has no such commit" if has_all_history else None)


def missing_commits(root: Path, names: list[str]) -> set[str]:
    """Those that the repository surely lacks, in one call. A shallow clone is sure of none."""
    names = [name for name in names if _HASH.fullmatch(name)]
    if not names or git(root, "rev-parse", "--is-shallow-repository") != "false":
        return set()
    answers = git(root, "cat-file", "--batch-check", stdin="".join(f"{name}\n" for name in names)) or ""
    return {line.split()[0] for line in answers.splitlines() if line.endswith(" missing")}


def _file(root: Path, reference: str, *, is_bare: bool) -> Checked:
    """`app.py`, `app.py:3` or `test_app.py::test_start`. A remark may follow, as in `app.py (new)`."""
    name, _, test = reference.partition("::")
    if not test:
        verdict = _lines(root, reference)
        if verdict.problem and _REMARK.search(reference):
            return _lines(root, _REMARK.sub("", reference))
        return verdict
    verdict = file_verdict(root, name)
    if verdict.problem:
        # A test runner's paths may start elsewhere, so only "file:" says that this one is the project's.
        return Checked() if is_bare else verdict
    from scp.repo.node_ids import holds_test

    held = holds_test(root / name, _REMARK.sub("", test))
    if held is False:
        return Checked(problem=f"{name} has no {test[:100]}")
    return Checked(bool(held))


def _lines(root: Path, reference: str) -> Checked:
    match = _FILE.fullmatch(reference)
    if match is None:
        return Checked(problem="it names no file")
    return file_verdict(root, match[1], (int(match[2]), int(match[3] or match[2])) if match[2] else None)


def file_verdict(root: Path, name: str, lines: tuple[int, int] | None = None) -> Checked:
    """`lines` are the first and the last that are cited."""
    if not name or "\0" in name:
        return Checked(problem="it names no file")
    try:
        path = Path(os.path.realpath(root / name))
        if Path(name).is_absolute() or not path.is_relative_to(root):
            return Checked(problem="a path must be relative to the project and stay inside it")
        if path == root:
            return Checked(problem="it names no file")
        if not (path.is_file() or (path.is_dir() and not lines)):
            return Checked(problem="there is no such file")
        if lines:
            with path.open("rb") as file:
                last = sum(1 for _ in file)
            if not 1 <= lines[0] <= lines[1] <= last:
                return Checked(problem=f"the file's lines are 1 to {last}" if last else "the file is empty")
    except OSError as error:
        return Checked(problem=f"it cannot be read ({error.strerror})")
    return Checked(True)


def _false(change: Change, evidence: str, problem: str) -> Finding:
    return Finding(
        code=Code.FALSE_EVIDENCE,
        path=change.path,
        message=f'The evidence "{evidence[:200]}" does not hold: {problem}.',
        fix="Cite what exists and passes, or leave the action in progress.",
    )
