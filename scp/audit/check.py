"""`scp check`: the journal, the state, the renderings and the code; with a base, the branch too."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from scp.audit.baseline import Baseline, read_baseline
from scp.audit.branch import branch_findings
from scp.audit.governing import find_governing
from scp.audit.inherited import read_inherited
from scp.audit.instructions import instruction_findings
from scp.audit.landed_code import landed_code_findings
from scp.audit.landing import Landing, land_alone, land_on_base
from scp.audit.pending_files import arrival_findings, deletion_findings
from scp.audit.redactions import as_redacted, redaction_findings, returning_text_findings
from scp.audit.renderings import expected_pages, left_behind, page_findings
from scp.audit.report import Report, Reported, assign_ids
from scp.audit.reverted import reverted_decisions
from scp.audit.settings_changes import settings_findings, workflow_findings
from scp.audit.states import reference_findings, state_file_findings
from scp.audit.subject import Subject, pending_names, read_project, read_settings
from scp.audit.waiting import all_that_waits, as_required, warn_of_idle_reviewers
from scp.codes import Code
from scp.config.load import load_config
from scp.errors import ScpError, StoreError, UsageError
from scp.file_names import JOURNAL_FILE, PENDING_FOLDER, STATE_FILE
from scp.gate.rules.secrets import redact_finding
from scp.model.finding import Finding
from scp.model.ids import ID
from scp.model.stored import StoredCheck
from scp.repo.branches import commit_of, file_at
from scp.repo.checked import Checked, read_checked_commit
from scp.repo.checks import Codebase
from scp.repo.git import git, stop_if_refused
from scp.repo.ignored import warn_if_ignored
from scp.repo.merged_tree import files_changed, files_renamed
from scp.repo.reviews import Reviews
from scp.repo.tree import GitTree, Tree, WorkingTree, folders_with
from scp.store.documents import MARK_START, as_saved, is_generated
from scp.store.files import FileStore
from scp.store.protocol import Head, Store
from scp.store.state_file import parse_state


def check(
    store: Store, *, base: str | None = None, staged: bool = False, require_approved: bool = False
) -> Report:
    """Check the project, against the git ref `base` if given. `staged` judges what the next commit would hold."""
    if staged and base is None and isinstance(store, FileStore) and not _is_in_git(store.root):
        message = "The project's files are not staged or committed yet, so this commit has nothing to check."
        notice = Finding(code=Code.CHECK_SKIPPED, severity="info", message=message)
        return Report("check", assign_ids([notice]))
    subject = examine(store, base=base, staged=staged, require_approved=require_approved)
    findings = prepare_findings(subject, subject.findings)
    return Report("check", findings, subject.name, subject.version, base, _overview=subject.overview)


def examine(
    store: Store, *, base: str | None = None, staged: bool = False, require_approved: bool = False
) -> Subject:
    """Read the project and run every check. The subject holds the findings."""
    root = store.root
    tree: Tree | None = None
    if root is not None:
        stop_if_refused(root)
        tree = GitTree.of_index(root) if staged else WorkingTree(root)
    elif staged or base is not None:
        raise UsageError("--base and --staged need a working tree, and this project has none.")
    subject = read_settings(store, tree)
    if root is not None and tree is not None:
        _examine_files(subject, Codebase(root, tree, subject.config.settings), base, staged=staged)
    else:
        _read(subject, None)
        subject.findings += _skipped_checks(subject)
    if require_approved and (base is None or subject.files is None):
        subject.findings += all_that_waits(subject)
    if require_approved:
        subject.findings = list(map(as_required, subject.findings))
    return subject


def prepare_findings(subject: Subject, findings: Iterable[Finding]) -> list[Reported]:
    """Give findings IDs, take credentials out, and point them into the state file where they name no other."""
    found = assign_ids(redact_finding(finding, subject.config.policy) for finding in findings)
    unplaced = [finding for finding in found if finding.path and not finding.file]
    if subject.files is None or not unplaced:
        return found
    try:
        lines = _lines_of_ids(subject.files, unplaced)
    except StoreError:
        return found
    return [_point_into_state_file(finding, lines) for finding in found]


def _point_into_state_file(finding: Reported, lines: dict[str, int]) -> Reported:
    if finding.file or not finding.path:
        return finding
    known = [lines[part] for part in finding.path.split("/") if part in lines]
    return finding.model_copy(update={"file": STATE_FILE, "line": known[0] if known else None})


def _read(subject: Subject, checked: Checked | None) -> None:
    read_project(subject, checked)
    if subject.head is None:
        return
    if subject.files:
        with subject.reading():
            data = subject.files.read(STATE_FILE)
            subject.findings += state_file_findings(data, subject.ledger, subject.head)
    subject.findings += reference_findings(subject.head.state, subject.config, subject.start)


def _skipped_checks(subject: Subject) -> list[Finding]:
    if subject.head is None:
        return []
    state = read_inherited(subject).add_to(subject.head.state)
    if not any("checks" in invariant for invariant in state["invariants"]):
        return []
    message = "The project has no working tree here, so its invariants' checks were not run."
    return [Finding(code=Code.CHECK_SKIPPED, severity="warning", message=message)]


def _examine_files(subject: Subject, code: Codebase, base: str | None, *, staged: bool) -> None:
    root, tree = code.root, code.tree
    baseline = None
    checked = None
    if base is not None:
        baseline = read_baseline(root, base, subject.config, staged=staged)
        checked = baseline.checked
    elif staged and commit_of(root, "HEAD"):
        code.staged = files_changed(root, "HEAD", staged=True)
        checked = read_checked_commit(root, "HEAD", code.staged)
        code.committed_checks = _read_committed_checks(root, checked)
    _read(subject, checked)
    if subject.files:
        subject.findings += warn_if_ignored(root, pending_names(tree))
    landing = None
    if baseline:
        if subject.checked is None:
            baseline = baseline.read_whole()
        code.settings = baseline.config.settings
        code.earlier = baseline.tree
        code.find_renamed = cache(partial(files_renamed, root, baseline.base.commit))
        code.untrusted_commands = subject.config.settings.commands.keys() - code.settings.commands.keys()
        landing = _examine_branch(subject, code, baseline)
    if subject.head is None or not subject.has_settings:
        return
    landing = landing or land_alone(subject, subject.head, tree)
    subject.findings += landing.findings
    with subject.reading():
        code.own_files = {STATE_FILE, *_examine_pages(subject, subject.head, root, baseline)}
    with subject.reading():
        subject.findings += _imported_file_findings(subject, subject.head, tree, baseline)
    inherited = read_inherited(subject, baseline, staged=staged)
    with subject.reading():
        subject.findings += instruction_findings(tree, subject.head.state)
    with subject.reading():
        code.own_files = {*code.own_files, *_files_of_nested_projects(landing.tree)}
        subject.findings += landed_code_findings(subject, landing, code, inherited)
    changed = baseline.changed if baseline else ()
    work = sorted(name for name in changed if name not in code.own_files and not name.startswith(".scp/"))
    if work:
        subject.overview.governing = find_governing(landing, work, inherited)


def _read_committed_checks(root: Path, checked: Checked | None) -> list[StoredCheck]:
    """There are none if the last commit's state cannot be read."""
    with suppress(ScpError, KeyError, TypeError, AttributeError):
        state = checked.head.state if checked else parse_state(file_at(root, "HEAD", STATE_FILE) or b"")
        return [check for invariant in state["invariants"] for check in invariant.get("checks", [])]
    return []


def _examine_branch(subject: Subject, code: Codebase, baseline: Baseline) -> Landing | None:
    """Hold the branch to its base. Returns how it would land, if the project is in files and can be read."""
    root, tree = code.root, code.tree
    landing = None
    if subject.files:
        reviews = Reviews(root)
        subject.findings += redaction_findings(subject, root, baseline, reviews)
        baseline = as_redacted(baseline, subject.ledger)
        subject.findings += branch_findings(subject, tree, baseline, code, reviews)
        if subject.head:
            landing = land_on_base(subject, subject.head, tree, root, baseline, reviews)
            subject.findings += arrival_findings(subject, landing, baseline.config)
            subject.findings += returning_text_findings(landing, root, baseline.changed)
            subject.findings += deletion_findings(subject, landing, tree, baseline.tree)
            subject.findings += reverted_decisions(landing.subject, root, f"{baseline.base.tip}..HEAD")
            subject.findings += warn_of_idle_reviewers(baseline.config.policy, landing.head.state["format"])
        subject.findings += reviews.failures
    else:
        message = "The project is kept in a database, so a branch has no state of its own to compare."
        subject.findings.append(Finding(code=Code.CHECK_SKIPPED, severity="info", message=message))
    if subject.has_settings:
        subject.findings += settings_findings(baseline.written, load_config(tree.read))
    subject.findings += workflow_findings(root, baseline.base.commit)
    return landing


def _examine_pages(subject: Subject, head: Head, root: Path, baseline: Baseline | None) -> set[str]:
    """Hold the pages to the state. Returns those that are ours."""
    tree = subject.files
    if tree is None:
        return set()

    def was_generated(name: str) -> bool:
        if baseline:
            # Once there is a project, a file that the branch puts in a page's place is that page.
            data = baseline.tree.read(name)
            return bool(baseline.projects) if data is None else is_generated(data)
        return bool(git(root, "log", "-1", "--format=%h", f"-S{MARK_START}", "--", f":(literal){name}"))

    paths = subject.config.settings.paths
    pages = expected_pages(subject.ledger, head, paths, subject.rendered)
    findings, ours = page_findings(tree, pages, paths, was_generated)
    subject.findings += findings
    if baseline and baseline.config.settings.paths != paths:
        old_pages = expected_pages(subject.ledger, head, baseline.config.settings.paths)
        subject.findings += left_behind(tree, baseline.tree, old_pages, pages)
    return ours


def _files_of_nested_projects(tree: Tree) -> Iterator[str]:
    """The records and pages of the projects under this one. They quote rules, and are no code."""
    folders = folders_with(tree, JOURNAL_FILE) - {""}
    for folder in folders:
        yield from (f"{folder}/{name}" for name in (JOURNAL_FILE, STATE_FILE))
        yield from tree.under(f"{folder}/{PENDING_FOLDER}")
    starts = tuple(f"{folder}/" for folder in folders)
    for name in tree.names if starts else ():
        if name.startswith(starts) and name.endswith(".md"):
            with suppress(StoreError):
                if is_generated(tree.read(name) or b""):
                    yield name


def _imported_file_findings(
    subject: Subject, head: Head, tree: Tree, baseline: Baseline | None
) -> list[Finding]:
    if not any("source" in decision for decision in head.state["decisions"]):
        return []
    from scp.importers.sources import source_findings

    def weigh(finding: Finding) -> Finding:
        """An imported decision's file is its page, so the branch that changes its status must record that."""
        if finding.code != Code.SOURCE_CHANGED or not (baseline and finding.file):
            return finding
        old = as_saved(baseline.tree.read(finding.file) or b"")
        new = as_saved(tree.read(finding.file) or b"")
        return finding if old == new else finding.model_copy(update={"severity": "error"})

    return [weigh(finding) for finding in source_findings(tree, subject.ledger, head)]


def _is_in_git(root: Path) -> bool:
    if git(root, "ls-tree", "HEAD", "--", JOURNAL_FILE):
        return True
    return not {JOURNAL_FILE, STATE_FILE}.isdisjoint(GitTree.of_index(root).names)


def _lines_of_ids(tree: Tree, findings: list[Reported]) -> dict[str, int]:
    """The line of the state file on which each ID of the findings' paths stands."""
    parts = {part for finding in findings for part in (finding.path or "").split("/") if ID.fullmatch(part)}
    data = tree.read(STATE_FILE) or b""
    lines = {}
    line = 1
    place = 0
    for match in re.finditer(rb'"id": ?"(%b)"' % "|".join(parts).encode(), data):
        line += data.count(b"\n", place, match.start())
        place = match.start()
        lines[match[1].decode()] = line
    return lines
