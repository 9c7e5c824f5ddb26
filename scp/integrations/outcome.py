"""Telling an agent what came of its proposal, and which session to go on with."""

from contextlib import suppress
from typing import NotRequired, TypedDict

from scp.codes import Code
from scp.engine import api
from scp.engine.api import Workspace
from scp.errors import ScpError
from scp.integrations.agent_session import ids_text, pack_text
from scp.model.result import Result
from scp.model.shown import Outcome, ShownFinding
from scp.render.describe import describe, references_text, renames_text
from scp.render.dry_run import dry_run_headline
from scp.render.findings import findings_text

_MOST = 30
_FIX_EACH = "Fix each finding, and call scp_propose again with the whole proposal."
_NEXT = {
    "applied": "It is recorded.",
    "unchanged": "Nothing needed to change.",
    "deferred": "It is kept for this branch, and `scp merge` applies it on the trunk.",
    "rejected": f"Nothing was changed. {_FIX_EACH}",
    "pending": "Nothing changes until a person runs `scp approve {id}`. Tell the user; do not approve it yourself.",
}


class Told(TypedDict):
    status: Outcome
    version: int
    changes: list[str]
    findings: list[ShownFinding]
    next: str
    renamed: NotRequired[dict[str, str]]
    references: NotRequired[dict[str, str]]
    pending_id: NotRequired[str]
    dry_run: NotRequired[bool]
    session: NotRequired[str]
    pack: NotRequired[str]


def outcome(workspace: Workspace, result: Result, session: str, agent: str | None) -> Told:
    told: Told = {
        "status": result.status,
        "version": result.version,
        "changes": [describe(change) for change in result.changes[:_MOST]],
        "findings": [finding.stored() for finding in result.findings[:_MOST]],
        "next": _NEXT[result.status].format(id=result.pending_id),
    }
    if result.renamed:
        told["renamed"] = result.renamed
    if result.references:
        told["references"] = result.references
    if result.pending_id:
        told["pending_id"] = result.pending_id
    was_repeated = any(finding.code == Code.ALREADY_APPLIED for finding in result.findings)
    if result.dry_run:
        told["dry_run"] = True
        told["next"] = dry_run_headline(result)
        if result.status == "rejected":
            told["next"] += f" {_FIX_EACH}"
    elif result.status in ("applied", "deferred") or was_repeated:
        # The proposal is in the journal by now, so a failure here must not look like its failure.
        with suppress(ScpError, OSError):
            started = api.continue_after(workspace, result, session, agent)
            told["session"] = started.session
            told["next"] += f" Use session {started.session} from now on."
            if started.needs_pack:
                told["pack"] = f"{pack_text(started)}\n\n{ids_text(started)}"
    return told


def outcome_text(told: Told, result: Result) -> str:
    headline = told["next"]
    if not result.dry_run:
        headline = f"{result.status.capitalize()} (the project is at v{result.version}). {headline}"
    parts = [
        headline,
        *(f"  {change}" for change in told["changes"]),
        renames_text(result),
        references_text(result),
        findings_text(result.findings[:_MOST]),
        told.get("pack", ""),
    ]
    return "\n".join(filter(None, parts))
