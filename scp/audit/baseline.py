"""The project as the base of a pull request has it, and the rules that the branch is held to."""

import posixpath
import re
from dataclasses import dataclass, replace
from pathlib import Path

from scp.audit.ledger import Ledger
from scp.config.load import Config, load_config
from scp.errors import DamagedError, ScpError
from scp.file_names import JOURNAL_FILE, SETTINGS_FILE
from scp.repo.checked import Checked, read_checked
from scp.repo.git import git_names, prefix
from scp.repo.merge_base import Base, find_base
from scp.repo.merged_tree import files_changed
from scp.repo.tree import GitTree, Tree, WorkingTree

_PROJECT_ID = re.compile(rb'"project": ?"(scp-[0-9a-f]+)"')


@dataclass(frozen=True)
class Baseline:
    base: Base
    tree: GitTree
    """The files at the merge base."""
    tip: GitTree
    """The files that the base has now. It is `tree` itself if the base has not moved on."""
    ledger: Ledger | None
    """None if this branch is the first to have a project."""
    config: Config
    """The settings at the merge base, with the policy that the base has now."""
    written: Config
    """The configuration at the merge base."""
    known: Ledger
    """The base's journal, also if the project was started there after this branch left. It may be empty."""
    folder: str
    """The project's folder on the base, from the top of the repository."""
    inherit: list[str]
    """The parents that the base names now. They start at `folder`."""
    changed: set[str]
    """The files that the branch changes."""
    checked: Checked | None
    """The project at the merge base, if it is sound. `ledger` then has lines that were not checked again."""

    @property
    def projects(self) -> set[str]:
        return self.known.projects

    def read_whole(self) -> "Baseline":
        """The same, with every line of its journal checked."""
        if self.checked is None:
            return self
        ledger = Ledger.of_file(self.tree.read(JOURNAL_FILE) or b"")
        return replace(self, ledger=ledger, known=ledger, checked=None)


def read_baseline(root: Path, ref: str, own: Config, *, staged: bool) -> Baseline:
    """Read the project at the base. `own` serves only where that has neither a project nor settings."""
    base = find_base(root, ref)
    folder = prefix(root)
    tree = GitTree.of_commit(root, base.commit, folder)
    has_moved = False
    if tree.size(JOURNAL_FILE) is None:
        former_folder = _former_folder(root, base.commit)
        if former_folder is not None:
            has_moved = True
            folder = former_folder
            tree = GitTree.of_commit(root, base.commit, folder)
    tip = tree if base.tip == base.commit else GitTree.of_commit(root, base.tip, folder)
    changed = files_changed(root, base.commit, staged=staged)
    checked_ledger = Ledger()
    checked = None if has_moved else read_checked(tree, changed, checked_ledger)
    ledger = checked_ledger if checked else _read_ledger(tree)
    at_tip = None if tip is tree else _config(tip, base)
    written = _config(tree, base) or at_tip or own
    # A branch that left before the policy was tightened is still merged under the tighter one.
    newest = at_tip or written
    config = written._replace(policy=newest.policy, extensions_schema=newest.extensions_schema)
    known = Ledger.of_file(tip.read(JOURNAL_FILE) or b"") if ledger is None else ledger
    return Baseline(base, tree, tip, ledger, config, written, known, folder, newest.inherit, changed, checked)


def _read_ledger(tree: GitTree) -> Ledger | None:
    data = tree.read(JOURNAL_FILE)
    return None if data is None else Ledger.of_file(data)


def _config(tree: GitTree, base: Base) -> Config | None:
    if not {JOURNAL_FILE, SETTINGS_FILE} & set(tree.names):
        return None
    try:
        return load_config(tree.read)
    except ScpError as error:
        fix = "Mend it on the base itself: no branch can be judged by rules that cannot be read."
        raise DamagedError(f"On {base.ref}: {error.message}", fix=fix, code=error.code) from None


def _former_folder(root: Path, commit: str) -> str | None:
    """Where the branch deleted a project. A project that moves takes its history along."""
    options = ("--name-only", "--no-renames", "--no-relative", "--diff-filter=D", "-z")
    deleted = git_names(root, "diff", *options, commit, "--", f":(top,glob)**/{JOURNAL_FILE}")
    folders = [name.removesuffix(JOURNAL_FILE) for name in deleted or []]
    ours = project_id(WorkingTree(root))
    for folder in folders:
        if project_id(GitTree.of_commit(root, commit, folder)) == ours:
            return folder
    return folders[0] if folders else None


def project_id(tree: Tree, folder: str = "") -> bytes | None:
    """The ID by which a project is known in any folder. The journal is not verified."""
    found = _PROJECT_ID.search(tree.read(posixpath.join(folder, JOURNAL_FILE)) or b"")
    return found[1] if found else None
