"""The summary that a reviewer decides from, and what is said of a reverted pull request."""

import re

import pytest

from tests.audit.kit import approved, gated, only, passed, write
from tests.kit import add, codes, commit_all, decision, git, patch, replace


def decide(project, text, **fields):
    (reference,) = project.propose({"new_decisions": [decision(text, **fields)]}).references.values()
    return reference


@pytest.mark.parametrize("mode", ["merge", "defer"])
def test_the_summary_has_every_decision_lesson_and_rule(scp, branch, root, on_main, mode):
    on_main(lambda: write(root, "scp.toml", f'branches = "{mode}"\n'))
    approved(scp, branch)
    reference = decide(branch, "Buy a <b>scanner</b>", supersedes=["D2"])
    lesson = {"text": "The webcam misreads gloss", "paths": ["scan/**"]}
    branch.propose(
        patch(
            add("/lessons/-", lesson), replace("/constraints/prefs/0", "Plain CSS"), add("/risks/-", "Damp")
        )
    )
    scp("invariant", "add", "No fines", "--forbid", "fine", "--in", "*.py", "--reason", "Unkind")
    summary = scp("check", "--base", "main", "--format", "markdown").out
    for part in [
        "Before: A loan lasts 21 days\n  - After: A loan lasts 28 days",
        "Approved by tester with --yes",
        f"**Adds decision {reference}**\n  - Decision: Buy a \\<b\\>scanner",
        "Reversal conditions: Queues grow.",
        "(Status: superseded by D4)",
        "The webcam misreads gloss (Paths: scan/",
        "Before: Plain HTML\n  - After: Plain CSS",
        "Added risk R1: Damp",
        "No fines (Check: forbid /fine/ in",
        "waits for a person's approval",
    ]:
        assert part in summary
    assert summary.index("## Waiting") < summary.index("## What this branch brings")
    assert reference in scp("check", "--base", "main").out


def test_the_summary_names_what_governs_the_files_changed(scp, branch, root, on_main):
    def set_up():
        scp(
            "invariant",
            "change",
            "I1",
            "Only SQLite",
            "--forbid",
            "mongo",
            "--in",
            "src",
            "--reason",
            "Why",
            "--yes",
        )
        scp("invariant", "change", "I2", "Cards", "--path", "members/**", "--reason", "Why", "--yes")
        decide(branch, "Replaced", paths=["src/**"])
        decide(branch, "One table", paths=["src/db.py"], supersedes=["D5"])
        return decide(branch, "Log to a file")

    cited = on_main(set_up).replace("D7", "D4")
    write(root, "src/db.py", "import sqlite3\n")
    write(root, "log.py", f"# See {cited}.\n")
    commit_all(root)
    assert dict(re.findall(r"^  (\w+) \((.*?)\): ", scp("check", "--base", "main").out, re.MULTILINE)) == {
        "I1": "governs src/db.py",
        "D6": "governs src/db.py",
        "D7": "cited in log.py",
        "I3": "holds everywhere",
    }


def revert(root, commit, message):
    git(root, "revert", "--no-commit", "-m", "1", commit)
    return commit_all(root, message.format(commit=commit))


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ("Merge work", "Revert it\n\nThis reverts commit {commit}, reversing"),
        ("Cache covers (#12)", 'Revert "Cache covers (#12)" (#13)'),
        ("Merge pull request #12 from village/work", "Undo (#13)\n\nReverts village/library#12"),
        ("Merge pull request #12 from village/work", "Merge pull request #13 from village/revert-12-work"),
    ],
)
def test_a_reverted_pull_request_leaves_its_decisions_named(scp, branch, root, on_main, subject, message):
    on_main(lambda: write(root, "scp.toml", 'branches = "defer"\n'))
    reference = decide(branch, "Cache covers")
    write(root, "cache.py", "SIZE = 100\n")
    commit_all(root)
    git(root, "switch", "-q", "main")
    decide(branch, "Open on Sundays")
    commit_all(root)
    git(root, "merge", "-q", "--no-ff", "-m", subject, "work")
    merged = git(root, "rev-parse", "HEAD")
    on_main(lambda: scp("merge"))
    reverting = revert(root, merged, message)

    assert only(passed(gated(scp, root)), "reverted_decision")["path"] == "/decisions/D4"
    assert (
        reference.replace("D3", "D4")
        in only(scp("audit", "--json").json["findings"], "reverted_decision")["message"]
    )
    git(root, "switch", "-qc", "again")
    revert(root, reverting, "Reapply it\n\nThis reverts commit {commit}.")
    assert codes(scp("audit", "--json").json, "warning") == []
    git(root, "switch", "-qC", "main", "work")
    decide(branch, "Fetch them each time", supersedes=["D4"])
    assert codes(scp("audit", "--json").json, "warning") == []
