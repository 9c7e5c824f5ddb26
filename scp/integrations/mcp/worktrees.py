"""Finding the project that an agent means. One server may outlive the agent's move to another worktree."""

from pathlib import Path

from scp.codes import Code
from scp.engine import api
from scp.engine.api import Workspace
from scp.errors import ScpError, UsageError
from scp.integrations.hooks.places import project_root
from scp.repo.git import git, prefix

_FIX = "Call again with `folder`: the absolute path of your working directory."


class Worktrees:
    """With `fixed`, as for clients on other machines, there is one project and no folder can be named."""

    def __init__(
        self, home: Path, store: str | None = None, name: str | None = None, *, fixed: bool = False
    ) -> None:
        self.fixed = fixed
        self._home, self._store, self._name = home.resolve(), store, name
        self._opened: dict[Path, Workspace] = {}

    def find(self, folder: object = None, session: object = None) -> Workspace:
        if self.fixed:
            return self._open(self._home)
        roots = self._roots()
        if folder:
            return self._open(self._named(folder, roots))
        if len(roots) == 1 or (self._store and not roots):
            return self._open(roots[0] if roots else self._home)
        if not roots:
            fix = f"{_FIX} If it has no project yet, a person starts one with `scp init`."
            raise UsageError(f"There is no project at or above {self._home}.", fix=fix, code=Code.NO_PROJECT)
        if isinstance(session, str):
            holders = [root for root in roots if self._holds(root, session.strip())]
            if len(holders) == 1:
                return self._open(holders[0])
        listed = ", ".join(map(str, roots[:10]))
        message = (
            f"This repository has {len(roots)} worktrees ({listed}), and I cannot tell which one you are in."
        )
        raise UsageError(message, fix=_FIX, code=Code.UNKNOWN_WORKTREE)

    def _open(self, folder: Path) -> Workspace:
        if folder not in self._opened:
            self._opened[folder] = api.open_project(self._store or folder, self._name, folder=folder)
        return self._opened[folder]

    def _holds(self, root: Path, session: str) -> bool:
        try:
            return api.has_session(self._open(root), session)
        except ScpError:
            return False

    def _roots(self) -> list[Path]:
        """This project's folder in each worktree that has it."""
        if (root := project_root(self._home)) is None:
            return []
        listing = git(root, "worktree", "list", "--porcelain") or ""
        tops = [line[9:] for line in listing.splitlines() if line.startswith("worktree ")]
        inner = prefix(root) if len(tops) > 1 else ""
        places = [Path(top, inner).resolve() for top in tops]
        return list(dict.fromkeys([root, *(place for place in places if project_root(place) == place)]))

    def _named(self, folder: object, roots: list[Path]) -> Path:
        if not isinstance(folder, str) or "\0" in folder or not Path(folder).is_absolute():
            raise UsageError("`folder` is not an absolute path.", fix=_FIX)
        root = project_root(Path(folder)) if Path(folder).is_dir() else None
        if root is None or (roots and root not in roots):
            known = f" This server works on {', '.join(map(str, roots[:10]))}." if roots else ""
            message = f"{folder[:300]} is in no worktree of the project.{known}"
            raise UsageError(message, fix=_FIX, code=Code.UNKNOWN_WORKTREE)
        return root
