"""Importing decision records, memory files and Resume Packs. The files stay as they are."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from scp.codes import Code
from scp.config.policy import Policy
from scp.engine.branches.deferred import read_branch
from scp.engine.route import Route
from scp.engine.verdict import find_once_accepted
from scp.engine.view import View, current_view
from scp.engine.workspace import Workspace
from scp.gate.judge import apply_policy
from scp.gate.rules.secrets import redact_finding, without_credentials
from scp.importers.adr.record import Adr
from scp.importers.adr.updates import Merged, merge
from scp.importers.credentials import find_credentials, redact_reading
from scp.importers.files import gather
from scp.importers.memory.additions import add_items, scoped_key, text_key
from scp.importers.memory.drift import add_quotes, find_dropped_rules
from scp.importers.memory.items import Reading, ShownSkipped, Skipped
from scp.importers.memory.packs import follow_packs
from scp.importers.memory.room import Room, describe_overflow
from scp.importers.proposals import submit_in_parts
from scp.importers.readers import read_files
from scp.model import sections as s
from scp.model.decision import OUTSIDE, Record
from scp.model.finding import Finding
from scp.model.result import Result
from scp.model.stored import DecisionStatus, StoredDecision, StoredState
from scp.model.warnings import warning
from scp.repo.tree import WorkingTree
from scp.store import history


class ShownRecord(TypedDict):
    id: str
    source: str | None
    title: str
    status: DecisionStatus
    date: str | None
    superseded_by: str | None


@dataclass(frozen=True)
class Imported:
    result: Result
    records: list[ShownRecord]
    """Every decision that the files hold, whether or not this import changed it."""
    skipped: list[ShownSkipped]

    def stored(self) -> Mapping[str, object]:
        return {**self.result.stored(), "records": self.records, "skipped": self.skipped}


def import_path(
    workspace: Workspace,
    path: str | Path,
    route: Route,
    *,
    redact: bool = False,
    amend_because: str | None = None,
) -> Imported:
    """Import a file or a folder. `redact` leaves out credentials, which would otherwise reject the import.

    With `amend_because`, a record that was edited amends its decision, for that reason.
    """
    view = current_view(workspace)
    policy = view.config.policy
    reading = Reading()
    files = gather(Path(path), workspace.store.root, reading)
    read_files(files, reading)
    secrets = list(find_credentials(files, reading, policy))
    if redact:
        reading = redact_reading(reading, policy)
    reading.items = add_quotes(reading.items, {file.source: file.text for file in files})
    seen = _earlier_texts(workspace, view) if reading.items else set()
    followed = follow_packs(reading, view, workspace.store, seen)
    reading.records = list(_without_repeats(reading, view.state))
    merged = _merge_decisions(workspace, view, reading, amend_because)
    state: StoredState = {**followed, "decisions": merged.decisions}
    room = Room(state, policy.budget, workspace.root)
    added = add_items(reading.items, state, view.head.entry.retired, seen, room)
    result = submit_in_parts(
        workspace, view, route._replace(via="import"), added, merged.changed, reading.findings
    )
    findings = _add_secrets(result.findings, secrets, policy, redact=redact)
    findings += [redact_finding(finding, policy) for finding in merged.findings]
    findings += describe_overflow(room)
    if workspace.root:
        sources = {file.source for file in files}
        dropped = find_dropped_rules(WorkingTree(workspace.root).read, view.state)
        findings += [finding for finding in dropped if finding.file in sources]
    if not (reading.records or reading.items or reading.packs):
        message = "No decision record or memory was found there."
        fix = "Give a folder of records, a decision log, a memory file or a Resume Pack."
        findings.append(warning(Code.NOTHING_TO_IMPORT, message, fix))
    skipped = sorted([*reading.skipped, *added.skipped], key=lambda left: (left.source, left.line or 0))
    return Imported(
        result.model_copy(update={"findings": findings}),
        [_show_record(record, result.renamed, policy) for record in merged.read],
        [replace(left, reason=without_credentials(left.reason, policy)).shown() for left in skipped],
    )


def _without_repeats(reading: Reading, state: StoredState) -> Iterator[Adr]:
    """Memory files and packs repeat, in a line, decisions that are recorded elsewhere."""
    homes = {text_key(item): item.get("source") for item in state["decisions"]}
    homes |= {text_key(adr.title): adr.source for adr in reading.records if adr.text_hash}
    taken = set()
    for adr in reading.records:
        text = text_key(adr.title)
        if adr.text_hash or (homes.get(text, adr.source) == adr.source and text not in taken):
            taken.add(text)
            yield adr
        else:
            reading.skipped.append(Skipped(adr.source, "this decision is recorded already", adr.line))


def _merge_decisions(workspace: Workspace, view: View, reading: Reading, amend_because: str | None) -> Merged:
    root = workspace.store.root
    imported = [item for item in view.state["decisions"] if "source" in item and reading.records]
    journal = history.records_of(workspace.store, view.head, imported) | view.records
    recorded = {item["id"]: _with_status_of(journal[item["id"]], item) for item in imported}

    def has_left(record: Record) -> bool:
        source = record.source or ""
        return root is None or source.startswith(OUTSIDE) or not (root / source).exists()

    head = view.head
    if imported and workspace.defers(view.config):
        head = read_branch(workspace.store, view.config, head).head
    once_accepted = find_once_accepted(workspace.store, head, recorded)
    return merge(
        reading.records, view.state, view.head.entry.retired, recorded, has_left, once_accepted, amend_because
    )


def _with_status_of(record: Record, item: StoredDecision) -> Record:
    """A later decision changes the state's item, and leaves the journal's record as it was."""
    return record.model_copy(update={"status": item["status"], "superseded_by": item.get("superseded_by")})


def _earlier_texts(workspace: Workspace, view: View) -> set[str]:
    """The key of each item that an earlier import brought."""
    keys = set()
    for entry in workspace.store.walk(view.head.entry.hash, mentioning='"import"'):
        if "import" not in (entry.via, *(part.get("via") for part in entry.merged)):
            continue
        for change in entry.changes:
            if change.after is not None and change.section != s.EXTENSIONS:
                keys.add(scoped_key(change.after))
    return keys


def _add_secrets(
    findings: list[Finding], secrets: list[Finding], policy: Policy, *, redact: bool
) -> list[Finding]:
    """Say where the credentials stand. The gate's own findings cannot name a file, so they give way."""
    if redact:
        message = "A credential on this line is left out of what is recorded. The file still holds it."
        fix = "Revoke it if it is real."
        notices = [warning(Code.SECRET, message, fix, file=one.file, line=one.line) for one in secrets]
        return [*findings, *notices]
    others = [finding for finding in findings if finding.code != Code.SECRET]
    if secrets and len(others) < len(findings):
        return [*others, *apply_policy(secrets, policy)]
    return list(findings)


def _show_record(record: Record, renamed: dict[str, str], policy: Policy) -> ShownRecord:
    successor = record.superseded_by
    return {
        "id": renamed.get(record.id, record.id),
        "source": record.source,
        "title": without_credentials(record.title or record.decision, policy),
        "status": record.status,
        "date": record.date,
        "superseded_by": renamed.get(successor, successor) if successor else None,
    }
