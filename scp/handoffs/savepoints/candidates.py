"""Which savepoint an operation may use. These are the overlay's decision rules; none of them writes state."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scp.codes import Code
from scp.config.agents import Operation, find_agent
from scp.errors import UsageError
from scp.handoffs.refusals import RefusedError
from scp.handoffs.savepoints import folders as f
from scp.handoffs.savepoints.file_format import read_savepoint
from scp.handoffs.savepoints.folders import Folders
from scp.handoffs.savepoints.save import identity_of
from scp.handoffs.savepoints.savepoint import Savepoint, agent_name
from scp.handoffs.savepoints.upkeep import is_absorbed, stop_at_a_conflict
from scp.model.finding import Finding
from scp.model.warnings import warning


@dataclass(frozen=True)
class Candidate:
    savepoint: Savepoint
    file: str
    uploaded: bool = False
    """Named by the operator, and not merely found."""
    quarantined: bool = False


def read_upload(folders: Folders, data: bytes, name: str) -> Candidate:
    """Read a savepoint that the operator named."""
    path = folders.path_of(Path(name))
    savepoint = folders.require_own(read_savepoint(data, name), name)
    quarantined = path is not None and f.SavepointFile(path).folder == f.QUARANTINE
    return Candidate(savepoint, name, uploaded=True, quarantined=quarantined)


def find_active(folders: Folders, agent: str) -> Candidate:
    """The agent's active savepoint, if the index confirms it."""
    stop_at_a_conflict(folders, agent)
    present = folders.files_in(f.ACTIVE, agent)
    indexed = folders.read_index() or []
    for file in present:
        if file.path in indexed and file.problem:
            raise file.problem
        if file.path in indexed and file.savepoint:
            return Candidate(file.savepoint, folders.name(file.path))
    others = present or folders.files_in(f.ARCHIVE, agent)
    if others:
        raise _reference_only(folders.name(others[-1].path))
    raise RefusedError(
        f"{agent} has no savepoint.", fix="`scp savepoint save` makes one.", code=Code.NO_SAVEPOINT
    )


def find_handoff(folders: Folders, agent: str) -> Candidate:
    """The one handoff that waits for the agent, while it is still its sender's active savepoint."""
    waiting = [handoff for handoff in pending_handoffs(folders) if handoff.savepoint.handoff_to == agent]
    if len(waiting) != 1:
        listed = ", ".join(candidate.file for candidate in waiting[:5]) or "none"
        raise UsageError(
            f"Say which savepoint to absorb. Handed to {agent}: {listed}.", fix="Give FILE or --from."
        )
    active = find_active(folders, waiting[0].savepoint.agent)
    if active.savepoint != waiting[0].savepoint:
        raise _reference_only(waiting[0].file)
    return active


def pending_handoffs(folders: Folders) -> list[Candidate]:
    """The handoffs that their addressees have not absorbed."""
    return [
        Candidate(file.savepoint, folders.name(file.path))
        for file in folders.files_in(f.PENDING)
        if file.savepoint and file.savepoint.handoff_to and not is_absorbed(folders, file.savepoint)
    ]


def choose(
    folders: Folders, operation: Operation, agent: str, upload: Candidate | None, sender: str | None = None
) -> Candidate:
    """Pick the savepoint for an operation, or refuse."""
    if upload is not None:
        candidate = upload
    elif operation != "absorb":
        candidate = find_active(folders, agent)
    elif sender is None:
        candidate = find_handoff(folders, agent)
    else:
        candidate = find_active(folders, agent_name(sender))
    refusal = why_not(folders, operation, agent, candidate)
    if refusal:
        raise refusal
    return candidate


def why_not(folders: Folders, operation: Operation, agent: str, candidate: Candidate) -> RefusedError | None:
    """The refusal that the agent would meet, if any."""
    savepoint = candidate.savepoint
    entry = find_agent(folders.view.config.policy.agents, agent)
    if candidate.quarantined:
        fix = "If it is sound, `scp savepoint index --activate FILE` takes it out."
        return RefusedError(f"{candidate.file} is in quarantine.", fix=fix, code=Code.QUARANTINED)
    if operation != "absorb" and savepoint.agent != agent:
        message = f"{savepoint.id} belongs to {savepoint.agent}, so {agent} cannot {operation} it."
        return RefusedError(message, fix="Use `scp savepoint absorb`.", code=Code.FOREIGN_SAVEPOINT)
    if entry is None:
        return None
    if entry.only_references(savepoint.id, savepoint.agent) or operation not in entry.savepoints:
        fix = "Read the file, or hand it to an agent that may."
        message = f"The registry does not let {agent} {operation} {savepoint.id}."
        return RefusedError(message, fix=fix, code=Code.AGENT_NOT_ALLOWED)
    return None


def risks(folders: Folders, agent: str | None, savepoint: Savepoint) -> Iterator[Finding]:
    """What the agent should know before it uses the savepoint."""
    current = identity_of(folders, savepoint.agent)
    if savepoint.identity and savepoint.identity != current:
        differing = [
            key
            for key in {**savepoint.identity, **current}
            if savepoint.identity.get(key) != current.get(key)
        ]
        fields = ", ".join(differing[:9])
        message = f"{savepoint.id} describes {savepoint.agent} otherwise than the registry ({fields})."
        yield warning(Code.IDENTITY_CONFLICT, f"{message} The registry holds.")
    if savepoint.identity and agent not in (None, savepoint.agent):
        message = f"The role and the rights of {savepoint.agent} are not taken over."
        yield Finding(code=Code.IDENTITY_NOT_IMPORTED, severity="info", message=message)
    if savepoint.version < folders.view.head.version:
        message = f"{savepoint.id} is from v{savepoint.version}, and the project is at v{folders.view.head.version}."
        yield Finding(code=Code.OLDER_SAVEPOINT, severity="info", message=message)


def _reference_only(name: str) -> RefusedError:
    message = f"{name} is reference only: the index does not list it as active."
    return RefusedError(
        message, fix="To select it, name it on the command line.", code=Code.REFERENCE_ONLY, file=name
    )
