"""`scp check --all`: every project under a folder, in one report."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from scp.audit.baseline import project_id
from scp.audit.check import check
from scp.audit.location import store_to_judge
from scp.audit.report import Report, assign_ids
from scp.errors import NoProjectError, ScpError
from scp.file_names import JOURNAL_FILE, SETTINGS_FILE, STATE_FILE
from scp.model.finding import Finding, from_error
from scp.repo.git import prefix, stop_if_refused
from scp.repo.merge_base import find_base
from scp.repo.tree import GitTree, Tree, WorkingTree, folders_with
from scp.store.locations import sets_a_store


def check_all(
    folder: Path, *, base: str | None = None, staged: bool = False, require_approved: bool = False
) -> Report:
    """`folder` is a real path. A project that allows no verdict fails the report, and the others are still checked."""
    if not folder.is_dir():
        raise NoProjectError(f"{folder} is not a folder.", fix="Name the folder that holds the projects.")
    stop_if_refused(folder)
    tree: Tree = GitTree.of_index(folder) if staged else WorkingTree(folder)
    names = _find_projects(tree)
    if base is not None:
        earlier = GitTree.of_commit(folder, find_base(folder, base).commit, prefix(folder))
        names |= _find_deleted(earlier, tree, names)
    if not names:
        fix = "Without --all, the check looks at the project at or above this folder."
        raise NoProjectError(f"There is no project in or under {folder}.", fix=fix)

    projects = {}
    for name in sorted(names):
        try:
            store = store_to_judge(folder / name, base=base)
            report = check(store, base=base, staged=staged, require_approved=require_approved)
        except ScpError as error:
            report = Report("check", assign_ids([from_error(error)]), base=base)
        projects[name or "."] = report
    return Report("check", assign_ids(_all_findings(projects)), base=base, _projects=projects)


def _all_findings(projects: dict[str, Report]) -> Iterator[Finding]:
    """Each with its file as seen from the folder above the projects."""
    for folder, report in projects.items():
        for finding in report.findings:
            fields = finding.model_dump(exclude={"id", "accepted"})
            fields["file"] = posixpath.normpath(f"{folder}/{finding.file or STATE_FILE}")
            yield Finding(**fields)


def _find_projects(tree: Tree) -> set[str]:
    """A state file leads to a journal that git ignores."""
    in_files = {
        name
        for name in folders_with(tree, JOURNAL_FILE) | folders_with(tree, STATE_FILE)
        if tree.size(posixpath.join(name, JOURNAL_FILE)) is not None
    }
    in_databases = {
        name
        for name in folders_with(tree, SETTINGS_FILE)
        if sets_a_store(tree.read(posixpath.join(name, SETTINGS_FILE)) or b"")
    }
    return in_files | in_databases


def _find_deleted(earlier: Tree, tree: Tree, present: set[str]) -> set[str]:
    """The base's projects that are gone. One that has moved is checked in its new folder."""
    before = folders_with(earlier, JOURNAL_FILE)
    moved = {project_id(tree, name) for name in present - before}
    return {name for name in before - present if project_id(earlier, name) not in moved}
