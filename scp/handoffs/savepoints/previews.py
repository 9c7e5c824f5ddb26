"""Restore, diff and absorb: a preview first, and a commit only of that very preview."""

from dataclasses import dataclass, replace
from functools import partial

from scp.codes import Code
from scp.config.agents import Operation
from scp.engine.commit import commit
from scp.engine.facts import gather_facts
from scp.engine.hand_edits import prepare_commands
from scp.engine.route import Route
from scp.engine.submission import Claims, Submission
from scp.engine.view import current_view
from scp.gate.diff import diff
from scp.gate.review import Facts
from scp.handoffs.refusals import RefusedError
from scp.handoffs.savepoints import drafts
from scp.handoffs.savepoints import folders as f
from scp.handoffs.savepoints.candidates import Candidate, risks
from scp.handoffs.savepoints.folders import Folders
from scp.handoffs.savepoints.savepoint import SHORT_HASH, Savepoint
from scp.handoffs.savepoints.upkeep import refresh
from scp.model import sections as s
from scp.model.canonical import digest, state_hash
from scp.model.change import Change
from scp.model.finding import Finding
from scp.model.proposed import Approval
from scp.model.result import Result
from scp.model.stored import StoredAction, StoredState
from scp.repo.commands import Commands
from scp.store import history
from scp.store.protocol import Head
from scp.text.display import count

_VERBS: dict[Operation, str] = {"restore": "Restores", "diff": "Recovers from", "absorb": "Absorbs"}


@dataclass(frozen=True)
class Preview:
    id: str
    """It covers the operation, the agent, the savepoint, the state and the changes."""
    operation: Operation
    candidate: Candidate
    submission: Submission
    result: Result
    """What the gate makes of it, with nothing written."""
    since: list[Change]
    """For a diff: how the state has changed since the savepoint."""


def preview(
    folders: Folders, operation: Operation, agent: str, candidate: Candidate, *, keep_restricted: bool = False
) -> Preview:
    workspace, view, savepoint = folders.workspace, folders.view, candidate.savepoint
    former = partial(history.former, workspace.store, view.head.entry.hash)
    now = drafts.Present(view.state, view.head.entry.retired, former, workspace.today())
    common = common_version(folders, savepoint)
    is_recorded = common is not None and state_hash(savepoint.state) == common.entry.state_hash
    if not is_recorded:
        savepoint = _without_claims(savepoint, [view.state, *([common.state] if common else [])])
    forked: dict[str, str] = {}
    if common and not is_recorded and operation != "absorb":
        savepoint, forked = drafts.translate_ids(now, savepoint, common.state)
    if operation == "absorb":
        rebased = drafts.draft_absorb(now, savepoint, common.state if common else None)
    else:
        rebased = (drafts.draft_restore if operation == "restore" else drafts.draft_recovery)(now, savepoint)
    kept = [*savepoint.notes, *(savepoint.restricted if keep_restricted else [])]
    notes = [f"{_VERBS[operation]} savepoint {savepoint.id} of {savepoint.agent}.", *kept]
    draft, findings = rebased.draft.model_copy(update={"notes": notes}), list(rebased.conflicts)
    findings += [*risks(folders, agent, savepoint), *_privacy(savepoint, keep_restricted)]
    covered = [operation, agent, candidate.savepoint.stored(), state_hash(view.state), notes]
    mark = digest([*covered, [change.stored() for change in draft.changes]])
    route = Route(operation, agent, dry_run=True)
    # What this journal has not recorded brings new evidence. Its commands run only once the preview is approved.
    claims = None if is_recorded else Claims()
    submission = Submission(
        draft, route, view.base, None, Facts(findings=findings), claims, fingerprint=mark[:32]
    )
    result = commit(workspace, submission, Commands(workspace.root, view.config.settings, only_looks=True))
    if result.changes:
        result = result.model_copy(update={"renamed": forked | rebased.renamed})
    since = diff(savepoint.state, view.state) if operation == "diff" else []
    return Preview(mark[:SHORT_HASH], operation, candidate, submission, result, since)


def commit_preview(
    folders: Folders, shown: Preview, approved_id: str, approval: Approval | None = None
) -> Result:
    """`approved_id` approves the preview. Protected changes still wait, unless `approval` is given too."""
    workspace = folders.workspace
    route = shown.submission.route._replace(dry_run=False, approval=approval)
    commands = prepare_commands(workspace, folders.view.config, folders.view.head)
    submission = gather_facts(workspace, replace(shown.submission, route=route), commands)
    with workspace.store.locked():
        if approved_id.strip().lower() != shown.id or current_view(workspace).state != folders.view.state:
            raise RefusedError(
                "That is not this preview's ID: the state, the savepoint or the options differ. Nothing changed.",
                fix="Run the command without --commit, read the preview, and give its ID.",
                code=Code.STALE_PREVIEW,
            )
        result = commit(workspace, submission, commands)
        warnings = []
        for filed in folders.files_in(f.PENDING) if shown.operation == "absorb" else ():
            is_this = filed.savepoint == shown.candidate.savepoint
            is_addressee = shown.candidate.savepoint.handoff_to == route.agent
            if is_this and is_addressee and result.status in ("applied", "unchanged", "deferred"):
                folders.move(filed.path, f.APPROVED)
                warnings += refresh(folders)
    renamed = shown.result.renamed if result.changes else {}
    # It names the version of the preview, which the commit has left behind.
    findings = [finding for finding in result.findings if finding.code != Code.OLDER_SAVEPOINT]
    return result.model_copy(update={"findings": [*findings, *warnings], "renamed": renamed})


def common_version(folders: Folders, savepoint: Savepoint) -> Head | None:
    """The newest version that the savepoint and this journal both come from."""
    store, head, lineage = folders.workspace.store, folders.view.head, set(savepoint.lineage.split())
    shared = (entry.hash for entry in store.walk(head.entry.hash) if entry.hash[:SHORT_HASH] in lineage)
    name = next(shared, None)
    return None if name is None else history.head_at(store, head, name)


def _without_claims(savepoint: Savepoint, trusted: list[StoredState]) -> Savepoint:
    """A file cannot vouch for evidence. What this journal has not verified is checked again."""
    verified = {
        (s.key_of(item), piece)
        for state in trusted
        for section in s.ACTIONS
        for item in s.actions(state, section)
        for piece in item.get("verified", ())
    }

    def keep_known(item: StoredAction) -> StoredAction:
        known = [piece for piece in item.get("verified", ()) if (s.key_of(item), piece) in verified]
        kept: StoredAction = {**item, "verified": known}
        if not known:
            del kept["verified"]
        return kept

    state = savepoint.state
    for section in s.ACTIONS:
        state = s.with_items(state, section, list(map(keep_known, s.actions(state, section))))
    return savepoint.model_copy(update={"state": state})


def _privacy(savepoint: Savepoint, keep: bool) -> list[Finding]:
    if not savepoint.restricted:
        return []
    notes = count(len(savepoint.restricted), "restricted note")
    message = f"The journal will keep its {notes}." if keep else f"The journal will not keep its {notes}."
    fix = None if keep else "If a person approves keeping them, add --keep-restricted."
    return [Finding(code=Code.PRIVACY_RESTRICTED, severity="warning", message=message, fix=fix)]
