"""Keeping the folders in order: one active savepoint an agent, and pages that say what is where."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from scp.codes import Code
from scp.config.agents import find_agent
from scp.disk import explain_failure
from scp.errors import UsageError
from scp.handoffs.refusals import RefusedError
from scp.handoffs.savepoints import folders as f
from scp.handoffs.savepoints import pages
from scp.handoffs.savepoints.folders import Folders, SavepointFile
from scp.handoffs.savepoints.savepoint import Savepoint, agent_name
from scp.model.finding import Finding
from scp.model.warnings import warning
from scp.store import history
from scp.store.documents import write_pages


@dataclass(frozen=True)
class Move:
    file: str
    findings: list[Finding]


def find_conflicts(active: Sequence[SavepointFile]) -> list[SavepointFile]:
    """The sound savepoints of every agent that has more than one in its active folder."""
    sound = [file for file in active if file.savepoint]
    counts = Counter(file.owner for file in sound)
    return [file for file in sound if counts[file.owner] > 1]


def stop_at_a_conflict(folders: Folders, agent: str) -> None:
    """Refuse to go on while several of the agent's savepoints look active, and list them in the register."""
    own = find_conflicts(folders.files_in(f.ACTIVE, agent))
    if own:
        _write(folders, {f.CONFLICTS: pages.conflict_page(find_conflicts(folders.files_in(f.ACTIVE)))})
        names = ", ".join(folders.name(file.path) for file in own[:5])
        raise RefusedError(
            f"{len(own)} savepoints of {agent} look active: {names}.",
            fix="Choose one with `scp savepoint index --activate FILE`, or name the file that you mean.",
            code=Code.SAVEPOINT_CONFLICT,
            file=folders.name(f.CONFLICTS),
        )


def refresh(folders: Folders, activated: str | None = None) -> list[Finding]:
    """Quarantine what is unusable and write the pages. A file that merely turned up does not become active."""
    with folders.workspace.store.locked():
        findings = _clear_out(folders)
        present = folders.files_in(f.ACTIVE)
        chosen = {*(folders.read_index() or ()), activated}
        owners = {file.owner for file in (*present, *folders.files_in(f.ARCHIVE)) if file.owner}
        texts = {
            **pages.fixed_pages(folders),
            f.REGISTRY: pages.registry_page(folders, owners),
            f.INDEX: pages.index_page(folders, [file for file in present if file.path in chosen]),
        }
        conflicts = find_conflicts(present)
        if conflicts:
            texts[f.CONFLICTS] = pages.conflict_page(conflicts)
            message = "Several savepoints of one agent look active."
            findings.append(warning(Code.SAVEPOINT_CONFLICT, message, file=folders.name(f.CONFLICTS)))
        else:
            folders.place(f.CONFLICTS).unlink(missing_ok=True)
        _make_folders(folders, owners)
        return [*findings, *_write(folders, texts)]


def activate(folders: Folders, path: str, *, agent: str | None = None) -> Move:
    """Make this savepoint its agent's active one, and archive the others."""
    with folders.workspace.store.locked():
        file = folders.read(path)
        _check_rights(folders, file, agent)
        if file.problem:
            raise file.problem
        if file.owner is None:
            raise UsageError("A handoff cannot be made active.", fix="Name a file in an agent's own folder.")
        for other in folders.files_in(f.ACTIVE, file.owner):
            if other.savepoint and other.path != path:
                folders.move(other.path, f.ARCHIVE)
        if file.folder != f.ACTIVE:
            path = folders.move(path, f.ACTIVE)
        return Move(folders.name(path), refresh(folders, path))


def archive(folders: Folders, path: str, *, quarantine: bool = False, agent: str | None = None) -> Move:
    """Move a file to its archive or, if it is an unusable savepoint, to quarantine. A handoff has no quarantine."""
    with folders.workspace.store.locked():
        file = folders.read(path)
        _check_rights(folders, file, agent)
        if file.owner is None:
            folder = f.ARCHIVED
        elif quarantine or file.problem:
            folder = f.QUARANTINE
        else:
            folder = f.ARCHIVE
        if file.folder != folder:
            path = folders.move(path, folder)
        why = [warning(Code(file.problem.code), file.problem.message)] if file.problem else []
        return Move(folders.name(path), [*why, *refresh(folders)])


def is_absorbed(folders: Folders, savepoint: Savepoint) -> bool:
    store = folders.workspace.store
    return history.is_absorbed(store, store.load(), savepoint.id, savepoint.handoff_to)


def _check_rights(folders: Folders, file: SavepointFile, agent: str | None) -> None:
    """Who may only reference a savepoint does not decide whether it is in use."""
    entry = find_agent(folders.view.config.policy.agents, agent)
    savepoint = file.savepoint
    if entry is None or savepoint is None:
        return
    is_party = agent_name(agent) in (savepoint.agent, None if file.owner else savepoint.handoff_to)
    if entry.only_references(savepoint.id, savepoint.agent) and not is_party:
        message = f"The registry does not let {agent} move {savepoint.id}, which is {savepoint.agent}'s."
        raise RefusedError(message, fix="Leave it to that agent or to a person.", code=Code.AGENT_NOT_ALLOWED)


def _clear_out(folders: Folders) -> list[Finding]:
    """Move unusable savepoints to quarantine, and absorbed handoffs to the approved ones."""
    findings = []
    for file in (*folders.files_in(f.ACTIVE), *folders.files_in(f.PENDING)):
        # A newer release's savepoint is sound for that release.
        if file.owner and file.problem and file.problem.code not in (Code.NEWER_FORMAT, Code.STORE_FAILED):
            name = folders.name(folders.move(file.path, f.QUARANTINE))
            message = f"{file.problem.message} It is now in quarantine."
            findings.append(warning(Code.QUARANTINED, message, file=name))
        elif file.savepoint and not file.owner and is_absorbed(folders, file.savepoint):
            folders.move(file.path, f.APPROVED)
    return findings


def _make_folders(folders: Folders, owners: set[str]) -> None:
    paths = [
        *(f"{f.AGENTS}/{owner}/{folder}" for owner in owners for folder in f.AGENT_FOLDERS),
        *(f"{f.HANDOFFS}/{folder}" for folder in f.HANDOFF_FOLDERS),
        f"{f.PROTOCOLS}/{f.ARCHIVE}",
    ]
    for path in paths:
        with explain_failure("make", folders.name(path)):
            folders.place(path).mkdir(parents=True, exist_ok=True)


def _write(folders: Folders, texts: dict[str, str]) -> list[Finding]:
    named = [(folders.name(path), text) for path, text in texts.items()]
    findings = write_pages(folders.root, folders.workspace.store.local, named)[1]
    fix = "These pages are written from the policy and the folders; `scp savepoint index` renews them."
    return [finding.model_copy(update={"fix": fix}) for finding in findings]
