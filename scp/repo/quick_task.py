"""The working tree at the start of a quick task, and what has happened to it by the close."""

import re
from contextlib import suppress
from pathlib import Path

from scp.config.settings import Settings
from scp.gate.rules.quick_tasks import AddedLines, QuickTask
from scp.model.stored import Purpose
from scp.repo.commands import Commands
from scp.repo.git import git, git_names
from scp.repo.work_files import is_work, read_text
from scp.text.display import without_surrogates

_HUNK_START = re.compile(r"\S+ \+(\d+)")


def note_start(root: Path | None, settings: Settings) -> Purpose:
    """What the session must remember, so that earlier changes are not taken for the task's."""
    if root is None or git(root, "rev-parse", "--is-inside-work-tree") != "true":
        return {"kind": "quick"}
    # Before the first commit, the work starts from the empty tree.
    base = git(root, "rev-parse", "--verify", "-q", "HEAD") or git(
        root, "hash-object", "-t", "tree", "--stdin"
    )
    if not base:
        return {"kind": "quick"}
    dirty = {path: _stamp(root / path) for path in _differing_files(root, base, settings)}
    return {"kind": "quick", "base": base, "dirty": dirty}


def examine_quick_task(commands: Commands, purpose: Purpose, session: str, reply: str) -> QuickTask:
    root = commands.root
    settings = commands.settings
    changed = None
    added = None
    base = purpose.get("base")
    if root and base and git(root, "cat-file", "-e", base) is not None:
        changed = []
        for path in _differing_files(root, base, settings):
            is_new_work = purpose["dirty"].get(path) != _stamp(root / path)
            if is_new_work and not _is_prompt_or_reply(read_text(root, path), session, reply):
                changed.append(path)
        added = _added_lines(root, base)
    run = commands.run(settings.test_command) if settings.test_command in settings.commands else None
    if run is None:
        return QuickTask(reply, changed, added, tests_ran=False)
    return QuickTask(reply, changed, added, True, run.problem, run.output)


def _differing_files(root: Path, base: str, settings: Settings) -> list[str]:
    tracked = git_names(root, "diff", "--name-only", "--no-renames", "--relative", "-z", base) or []
    new = git_names(root, "ls-files", "-z", "--others", "--exclude-standard") or []
    names = {without_surrogates(name) for name in [*tracked, *new]}
    return sorted(name for name in names if is_work(name, settings.paths))


def _is_prompt_or_reply(text: str | None, session: str, reply: str) -> bool:
    """The session's own prompt and reply are often saved beside the code."""
    if not text:
        return False
    return session in text or text == reply


def _added_lines(root: Path, base: str) -> list[AddedLines] | None:
    """What is staged, and what was committed during the session."""
    options = ("-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--relative", "--dst-prefix=b/")
    diff = git(root, "-c", "core.quotePath=false", "diff", "--cached", *options, base)
    if diff is None:
        return None
    found = []
    for part in f"\n{diff}".split("\ndiff --git ")[1:]:
        header, *hunks = part.split("\n@@ ")
        path = header.rpartition("\n+++ ")[2].strip('"\t').removeprefix("b/")
        for hunk in hunks:
            start = _HUNK_START.match(hunk)
            lines = [line[1:] for line in hunk.split("\n")[1:] if line.startswith("+")]
            found.append(AddedLines(path, int(start[1]) if start else 1, "\n".join(lines)))
    return found


def _stamp(path: Path) -> str:
    """Tells whether a file that was already changed at the start has changed again."""
    with suppress(OSError):
        status = path.lstat()
        return f"{status.st_size}-{status.st_mtime_ns}"
    return "missing"
