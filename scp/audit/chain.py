"""What must hold between one journal entry and the next, whatever the policy. It never looks at a state."""

from collections.abc import Iterator
from itertools import pairwise

from scp.audit.ledger import Ledger
from scp.codes import Code
from scp.gate.rules.decisions import replaced_records
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.model.ids import retire
from scp.store.history import RESTORE


def chain_findings(ledger: Ledger, chain: list[Entry]) -> Iterator[Finding]:
    if not chain[0].parents and (chain[0].changes or chain[0].refusal):
        yield damage_finding(ledger, chain[0], "the first entry holds changes")
    for parent, entry in pairwise(chain):
        problem = _problem(parent, entry) or _format_problem(ledger, entry)
        if problem:
            yield damage_finding(ledger, entry, problem)


def damage_finding(ledger: Ledger, entry: Entry, problem: str) -> Finding:
    """Say that this entry is damaged, and on which line it stands."""
    message = f"The journal's entry for v{entry.version} is damaged: {problem}."
    return Finding(code=Code.DAMAGED, message=message, fix=RESTORE).model_copy(update=ledger.place(entry))


def _problem(parent: Entry, entry: Entry) -> str | None:
    if entry.project != parent.project:
        return "it belongs to another project"
    if entry.refusal and (entry.changes or entry.records):
        return "a refusal holds changes"
    if entry.redaction and (entry.changes or entry.records or entry.refusal or entry.format < 2):
        return "a redaction holds changes, or is in format 1"
    next_version = parent.version if entry.refusal else parent.version + 1
    if entry.version != next_version:
        return f"it follows v{parent.version}"
    name = next(replaced_records(entry.draft), None)
    if name:
        return f"it holds a second record of {name}"
    if _frees_an_id(parent, entry):
        return "it frees an ID that was used"
    return None


def _format_problem(ledger: Ledger, entry: Entry) -> str | None:
    """A format never goes down, on either side of a merge, and only an upgrade raises it."""
    parents = [ledger[name] for name in entry.parents if name in ledger]
    if any(entry.format < parent.format for parent in parents):
        return f"it goes back to format {entry.format}"
    if entry.format > parents[0].format and not entry.upgrade:
        return f"it is in format {entry.format}, and no upgrade came before it"
    return None


def _frees_an_id(parent: Entry, entry: Entry) -> bool:
    removed = [change.id for change in entry.changes if change.kind == "removed" and change.id]
    owed = retire(parent.retired, removed) if removed else parent.retired
    if entry.retired == owed:
        return False
    # A merge may retire more than it removes. Retiring nothing joins the ranges, so they can be compared.
    both = {letter: [*entry.retired.get(letter, []), *owed[letter]] for letter in owed}
    return retire({**entry.retired, **both}, []) != retire(entry.retired, [])
