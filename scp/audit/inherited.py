"""The rules that a project inherits, as a check reads them.

With a base, its list counts as well as the branch's, and a parent is read from the base wherever that has it.
So a branch escapes no rule by editing `inherit`, or the parent.
"""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from scp.audit.baseline import Baseline
from scp.audit.landing import land_alone
from scp.audit.subject import Subject, read_subject
from scp.codes import Code
from scp.config.load import Config, load_config
from scp.engine.inheritance import rules_of
from scp.engine.parents import Ancestry, Parent, refuse_symlink
from scp.errors import DamagedError
from scp.file_names import JOURNAL_FILE, SETTINGS_FILE
from scp.model.finding import Finding, from_error
from scp.model.inherited import Inherited
from scp.model.stored import StoredState
from scp.repo.git import git
from scp.repo.tree import GitTree, Tree, WorkingTree
from scp.store.files import FileStore

if TYPE_CHECKING:
    from scp.store.sql.store import SqlStore


class _Trees:
    """Reads parents from trees, so that nothing is mended or written."""

    def __init__(self, tree_of: Callable[[Path], Tree]) -> None:
        self._tree_of = cache(tree_of)

    def read_config(self, folder: Path) -> Config:
        return load_config(self._tree_of(folder).read)

    def read_files(self, folder: Path) -> StoredState | None:
        tree = self._tree_of(folder)
        if tree.size(JOURNAL_FILE) is None:
            return None
        parent = read_subject(FileStore(folder), tree)
        if parent.head is None:
            raise DamagedError(parent.findings[0].message, fix="Run `scp check` there.")
        return land_alone(parent, parent.head, tree).head.state

    def read_database(self, store: "SqlStore") -> StoredState:
        return store.load().state


def read_inherited(subject: Subject, baseline: Baseline | None = None, *, staged: bool = False) -> Inherited:
    """What cannot be followed is added to the subject's findings."""
    links = subject.config.inherit
    if not (links or (baseline and baseline.inherit)):
        return Inherited()
    store = subject.store
    repository = _Repository(store.root, staged=staged)
    own = Ancestry(_Trees(repository.on_branch))
    own.follow(store, links, store.root)
    for problem in own.problems:
        with subject.reading():
            raise problem
    if links and subject.head and subject.head.state["format"] == 1:
        subject.findings.append(_warn_of_older_releases())
    subject.findings += _note_idle_checks(own.parents, store.root)
    if baseline is None:
        return rules_of(own.parents, store.root)

    assert repository.top
    on_base = Ancestry(_Trees(lambda folder: repository.at(baseline.base.tip, folder)))
    on_base.follow(store, baseline.inherit, repository.top / baseline.folder)
    on_base.follow(store, links, store.root)
    if not own.problems:
        # The branch that mends the base's list must be able to pass.
        for problem in on_base.problems:
            update = {"message": f"On {baseline.base.ref}: {problem.message}"}
            subject.findings.append(from_error(problem).as_warning().model_copy(update=update))
    return rules_of(on_base.parents, store.root)


class _Repository:
    def __init__(self, root: Path | None, *, staged: bool) -> None:
        self.top = _top_of(root) if root else None
        self._staged = staged

    def on_branch(self, folder: Path) -> Tree:
        refuse_symlink(folder)
        if self._staged and _top_of(folder) == self.top:
            return GitTree.of_index(folder)
        return WorkingTree(folder)

    def at(self, commit: str, folder: Path) -> Tree:
        """A folder that holds no project at the commit, or lies outside the repository, is read as it is."""
        assert self.top
        if not folder.is_relative_to(self.top):
            return self.on_branch(folder)
        name = "".join(f"{part}/" for part in folder.relative_to(self.top).parts)
        tree = GitTree.of_commit(self.top, commit, name)
        if {JOURNAL_FILE, SETTINGS_FILE} & set(tree.names):
            return tree
        return self.on_branch(folder)


def _top_of(folder: Path) -> Path | None:
    top = git(folder, "rev-parse", "--show-toplevel")
    return Path(top).resolve() if top else None


def _note_idle_checks(parents: list[Parent], root: Path | None) -> Iterator[Finding]:
    """A parent that stands beside the project binds it in words only, which its author may not expect."""
    for parent in parents:
        has_globs = any(
            "in" in check for one in parent.state["invariants"] for check in one.get("checks", [])
        )
        if has_globs and root and parent.root and not root.is_relative_to(parent.root):
            message = (
                f"The globs of {parent.name} start at its own folder, and this project is not inside that."
            )
            yield Finding(code=Code.CHECK_SKIPPED, severity="info", message=message, file=SETTINGS_FILE)


def _warn_of_older_releases() -> Finding:
    return Finding(
        code=Code.UPGRADE_NEEDED,
        severity="warning",
        message="`inherit` came with format 2. It holds here, and older releases refuse these settings.",
        fix="Run `scp upgrade`, which says what else to upgrade.",
        file=SETTINGS_FILE,
    )
