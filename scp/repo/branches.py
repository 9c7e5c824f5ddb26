"""What git knows about branches: which one is the trunk, what it has published, and what is being merged."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from scp.repo.git import git, git_bytes, stop_if_refused

_LOOK_BACK = "50"
_USUAL = ("main", "master", "trunk")


@dataclass(frozen=True)
class Operation:
    """A merge, rebase, cherry-pick or stash that git has stopped in. Revisions name its sides."""

    incoming: tuple[str, ...] = ()
    picked_from: str | None = None
    """For one commit that is copied without its history: the revision that it was made on."""
    next_step: str | None = None


def trunk_name(root: Path, setting: str | None) -> str:
    """The branch that the settings name; else the remote's default; else the first usual name that exists."""
    if setting:
        return setting
    remote = git(root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    if remote:
        return remote.removeprefix("refs/remotes/origin/")
    names = {f"refs/{home}/{name}": name for name in _USUAL for home in ("heads", "remotes/origin")}
    existing = (git(root, "for-each-ref", "--format=%(refname)", *names) or "").split()
    for ref, name in names.items():
        if ref in existing:
            return name
    return "main"


def is_on_trunk(root: Path, setting: str | None) -> bool:
    """Without a repository, or before its first commit, there is no other branch to be on."""
    current = git(root, "rev-parse", "--symbolic-full-name", "HEAD")
    if current is None:
        stop_if_refused(root)
        return True
    return current == f"refs/heads/{trunk_name(root, setting)}"


def is_detached_at_trunk(root: Path, setting: str | None) -> bool:
    """Some CI systems check the trunk out by its commit."""
    if git(root, "rev-parse", "--symbolic-full-name", "HEAD") != "HEAD" or _is_rebasing(root):
        return False
    return commit_of(root, "HEAD") in [commit_of(root, ref) for ref in trunk_refs(root, setting)]


def trunk_refs(root: Path, setting: str | None) -> list[str]:
    """The trunk as others see it, then as this clone has it."""
    name = trunk_name(root, setting)
    local = f"refs/heads/{name}"
    upstream = git(root, "for-each-ref", "--format=%(upstream)", local)
    return [upstream or f"refs/remotes/origin/{name}", local]


def commit_of(root: Path, revision: str) -> str | None:
    return git(root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def file_at(root: Path, revision: str, name: str) -> bytes | None:
    """A project's file in a commit or, for `:1` to `:3`, on one side of a conflict."""
    return git_bytes(root, "cat-file", "blob", f"{revision}:./{name}")


def earlier_commits(root: Path, ref: str, name: str) -> Iterator[list[str]]:
    """Where a ref has been, newest first: as this clone saw it move, then by the commits that changed a file."""
    for how in (["--walk-reflogs", ref, "--"], ["--first-parent", ref, "--", name]):
        yield (git(root, "rev-list", "-n", _LOOK_BACK, *how) or "").split()


def operation(root: Path, conflicted: str) -> Operation:
    """Find what git has stopped in, if anything."""
    rebasing = _is_rebasing(root)
    finish = "git rebase --continue" if rebasing else "git commit"
    merge_head = _git_path(root, "MERGE_HEAD")
    if merge_head and merge_head.is_file():
        incoming = merge_head.read_text(encoding="ascii").split()
        return Operation(tuple(incoming), next_step=finish)
    # REBASE_HEAD can outlive its rebase.
    picked = commit_of(root, "REBASE_HEAD" if rebasing else "CHERRY_PICK_HEAD")
    if picked:
        return Operation((picked,), f"{picked}^", finish if rebasing else "git cherry-pick --continue")
    # A squash or a stash leaves no ref behind, so the sides of the conflicted file stand in.
    if conflicted in unmerged(root):
        return Operation((":3",), ":1", finish)
    return Operation()


def unmerged(root: Path) -> set[str]:
    """The files that have a conflict."""
    return {line.partition("\t")[2] for line in _list_files(root, "--unmerged")}


def unstaged(root: Path, paths: Collection[str]) -> set[str]:
    """The files under these paths that are new or changed, and not staged."""
    return set(_list_files(root, "--modified", "--others", "--exclude-standard", "--", *paths))


def not_ignored(root: Path, paths: Collection[str]) -> set[str]:
    """The files under these paths that git tracks, or would."""
    return set(_list_files(root, "--cached", "--others", "--exclude-standard", "--", *paths))


def stage(root: Path, names: Collection[str]) -> bool:
    """Stage these files, or their removal. Returns whether git did."""
    listed = "".join(f"{name}\0" for name in names)
    # A file that was rewritten as it was looks changed to `git merge --abort`, which then refuses.
    refresh = ("-q", "--unmerged", "--refresh")
    return git(root, "update-index", *refresh, "--add", "--remove", "-z", "--stdin", stdin=listed) is not None


def recent_merges(root: Path, name: str) -> list[str]:
    """The latest merge commits that have a file otherwise than one of their parents."""
    merges = git(root, "rev-list", "--merges", "--full-history", "-n", _LOOK_BACK, "HEAD", "--", name)
    return (merges or "").split()


def lines_dropped_by(root: Path, merges: Collection[str], name: str) -> dict[str, list[bytes]]:
    """For each merge commit, the lines of a file that a parent had and the merge left out."""
    if not merges:
        return {}
    plain = ("--text", "--no-color", "--no-ext-diff", "--no-textconv", "--format=%H", "--unified=0")
    each = ("--no-walk", "--no-show-signature", "--full-history", "--diff-merges=separate", "--patch")
    patches = git_bytes(root, "log", *plain, *each, *merges, "--", name) or b""
    commits = {merge.encode(): merge for merge in merges}
    dropped: dict[str, list[bytes]] = {}
    lines: list[bytes] = []
    for line in patches.split(b"\n"):
        if line in commits:
            lines = dropped.setdefault(commits[line], [])
        elif line.startswith(b"-{"):
            lines.append(line[1:])
    return dropped


def arrivals_in(root: Path, revision: str, names: Collection[str]) -> dict[str, str]:
    """For each file, the commit of the revision's own line that last wrote it. The earliest come first."""
    if not names:
        return {}
    options = ("--first-parent", "-m", "--no-renames", "--diff-filter=AM", "--name-only", "--relative")
    log = git(root, "log", *options, "--no-show-signature", "--format=%H", revision, "--", *names)
    commits: dict[str, str] = {}
    commit = ""
    for line in (log or "").split():
        if line in names:
            commits.setdefault(line, commit)
        else:
            commit = line
    return dict(reversed(commits.items()))


def last_commits_with(root: Path, name: str, text: str) -> list[str]:
    """Commits on any branch in which `text` entered or left a file, and their parents."""
    found = git(
        root, "log", "--all", "--reflog", "-m", "-s", "-n2", "--format=%H %P", f"-S{text}", "--", name
    )
    return list(dict.fromkeys((found or "").split()))


def _list_files(root: Path, *options: str) -> list[str]:
    return (git(root, "--literal-pathspecs", "ls-files", "-z", *options) or "").split("\0")[:-1]


def _is_rebasing(root: Path) -> bool:
    for name in ("rebase-merge", "rebase-apply"):
        path = _git_path(root, name)
        if path and path.is_dir():
            return True
    return False


def _git_path(root: Path, name: str) -> Path | None:
    path = git(root, "rev-parse", "--git-path", name)
    return root / path if path else None
