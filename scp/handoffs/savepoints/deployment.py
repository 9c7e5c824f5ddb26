"""The deployment status: what an agent should know before it works with savepoints. It writes nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scp.codes import Code
from scp.config.agents import Operation
from scp.handoffs.savepoints import folders as f
from scp.handoffs.savepoints.candidates import Candidate, pending_handoffs, risks, why_not
from scp.handoffs.savepoints.folders import Folders, SavepointFile
from scp.handoffs.savepoints.upkeep import find_conflicts
from scp.limits import FORMAT
from scp.model.finding import Finding, from_error
from scp.model.warnings import warning
from scp.version import VERSION

_PACKET = f"built into scp-continuity {VERSION} (overlay v01, savepoint formats up to {FORMAT})"
_YES_OR_NO = {True: "yes", False: "no"}


@dataclass(frozen=True)
class Deployment:
    index: str | None
    agent: str | None
    registered: bool
    candidate: Candidate | None
    upload_required: bool
    active: list[Candidate]
    handoffs: list[Candidate]
    next_command: str | None
    risks: list[Finding]

    @property
    def facts(self) -> Mapping[str, object]:
        """What `--json` prints."""
        return {
            "packet": _PACKET,
            "index": self.index,
            "agent": self.agent,
            "registered": self.registered,
            "candidate": _row(self.candidate) if self.candidate else None,
            "uploaded": bool(self.candidate and self.candidate.uploaded),
            "upload_required": self.upload_required,
            "active": list(map(_row, self.active)),
            "handoffs": list(map(_row, self.handoffs)),
            "next": self.next_command,
        }

    def text(self) -> str:
        candidate = self.candidate
        risks = [finding.code for finding in self.risks if finding.severity != "info"]
        lines = {
            "Protocol packet": _PACKET,
            "Active index": self.index or "none yet",
            "Agent": self.agent or "not named (--agent)",
            "In the registry": _YES_OR_NO[self.registered],
            "Candidate": f"{candidate.file} (v{candidate.savepoint.version})" if candidate else "none",
            "Directly uploaded": _YES_OR_NO[bool(candidate and candidate.uploaded)],
            "Upload required": _YES_OR_NO[self.upload_required],
            "Risks": ", ".join(dict.fromkeys(risks)) or "none",
        }
        parts = ["\n".join(f"{label + ':':<19}{value}" for label, value in lines.items())]
        if self.active:
            rows = [f"  {one.savepoint.agent}: {one.file}" for one in self.active]
            parts.append("\n".join(["Active", *rows]))
        if self.handoffs:
            rows = [
                f"  {one.savepoint.agent} to {one.savepoint.handoff_to}: {one.file}" for one in self.handoffs
            ]
            parts.append("\n".join(["Pending handoffs", *rows]))
        if self.next_command:
            parts.append(f"Next: {self.next_command}")
        return "\n\n".join(parts)


def deployment(folders: Folders, agent: str | None, upload: Candidate | None = None) -> Deployment:
    """Gather the status. The candidate is the upload, or else a handoff to the agent, or else its own savepoint."""
    present = folders.files_in(f.ACTIVE)
    indexed = folders.read_index()
    conflicting = find_conflicts(present)
    active = [
        Candidate(file.savepoint, folders.name(file.path))
        for file in present
        if file.savepoint and file.path in (indexed or ()) and file not in conflicting
    ]
    handoffs = pending_handoffs(folders)
    handed = [handoff for handoff in handoffs if handoff.savepoint.handoff_to == agent]
    choices = handed or [candidate for candidate in active if candidate.savepoint.agent == agent]
    candidate = choices[0] if choices and not upload else upload
    is_confirmed = candidate is not None and any(candidate.savepoint == other.savepoint for other in active)
    findings = [*_find_drift(folders, present, indexed or []), *folders.view.findings]
    if candidate:
        findings += risks(folders, agent, candidate.savepoint)
    return Deployment(
        index=None if indexed is None else folders.name(f.INDEX),
        agent=agent,
        registered=agent in {name.strip().lower() for name in folders.view.config.policy.agents},
        candidate=candidate,
        upload_required=not is_confirmed or len(handed) > 1,
        active=active,
        handoffs=handoffs,
        next_command=next_command(folders, agent, candidate),
        risks=findings,
    )


def next_command(folders: Folders, agent: str | None, candidate: Candidate | None) -> str | None:
    """The command with which the agent would use the candidate, if it may."""
    import shlex

    if agent is None or candidate is None:
        return None
    # Restoring is never the default: it has to be asked for.
    operation: Operation = "diff" if candidate.savepoint.agent == agent else "absorb"
    if why_not(folders, operation, agent, candidate):
        return None
    return shlex.join(["scp", "savepoint", operation, candidate.file, "--agent", agent])


def _find_drift(folders: Folders, present: list[SavepointFile], indexed: list[str]) -> Iterator[Finding]:
    fix = "`scp savepoint index` tidies up; with --activate FILE it chooses the active savepoint."
    conflicting = find_conflicts(present)
    for file in (*present, *folders.files_in(f.PENDING)):
        name = folders.name(file.path)
        if file.problem:
            yield from_error(file.problem).as_warning()
        elif file in conflicting:
            message = f"Several savepoints of {file.owner} look active."
            yield warning(Code.SAVEPOINT_CONFLICT, message, fix, file=name)
        elif file.owner and file.path not in indexed:
            yield warning(Code.REFERENCE_ONLY, "The index does not list it as active.", fix, file=name)
    for path in sorted(set(indexed) - {file.path for file in present}):
        message = "The index lists it as active, and it is not there."
        yield warning(Code.INDEX_DRIFT, message, fix, file=folders.name(path))


def _row(candidate: Candidate) -> Mapping[str, object]:
    return {**candidate.savepoint.summary(), "file": candidate.file}
