"""Making the next journal entry, and the state that goes with it, in memory."""

from collections.abc import Mapping
from typing import cast

from scp.engine.submission import Submission
from scp.engine.verdict import Verdict
from scp.engine.workspace import Workspace, new_id
from scp.gate.named import DECLARED
from scp.model.canonical import state_hash
from scp.model.draft import Draft
from scp.model.entry import Entry
from scp.model.ids import ids_in, retire
from scp.model.proposed import Approval, Pending, Redaction, Refusal
from scp.model.replay import apply
from scp.model.stored import EntryFields, StoredEntry, StoredState
from scp.store.history import stamp
from scp.store.protocol import Head


def proposed_fields(
    workspace: Workspace, submission: Submission, draft: Draft, renamed: Mapping[str, str] = {}
) -> EntryFields:
    """What an entry and a pending proposal both hold."""
    route = submission.route
    fields: EntryFields = {
        "id": submission.id,
        "time": workspace.now(),
        "author": submission.author or route.author or workspace.author,
        "via": route.via,
    }
    if route.agent is not None:
        fields["agent"] = route.agent
    if submission.session is not None:
        fields["session"] = submission.session
    if submission.fingerprint is not None:
        fields["fingerprint"] = submission.fingerprint
    if route.usage is not None:
        fields["usage"] = route.usage
    if submission.proposal is not None:
        fields["proposal"] = submission.proposal
        if renamed and submission.declared:
            # The proposal's own IDs are not those of its draft any more, and it may be renumbered again.
            declared = sorted(renamed.get(name, name) for name in submission.declared)
            fields["proposal"] = {**submission.proposal, DECLARED: declared}
    return {**fields, **draft.stored()}


def accepted_fields(workspace: Workspace, submission: Submission, verdict: Verdict) -> EntryFields:
    fields = proposed_fields(workspace, submission, verdict.draft, verdict.renamed)
    if verdict.renamed:
        fields["renamed"] = verdict.renamed
    if verdict.upgrade:
        fields["format"] = verdict.upgrade
    approval = submission.route.approval
    # A --yes that nothing needed is not worth recording.
    if approval and (verdict.waits or submission.author):
        fields["approval"] = approval.stored()
    return fields


def refusal_fields(proposal: Pending, refusal: Refusal, time: str) -> EntryFields:
    """The entry that settles a proposal without applying it."""
    fields: EntryFields = {
        "id": proposal.id,
        "time": time,
        "author": proposal.author,
        "via": proposal.via,
    }
    if proposal.agent is not None:
        fields["agent"] = proposal.agent
    if proposal.session is not None:
        fields["session"] = proposal.session
    if proposal.usage:
        fields["usage"] = proposal.usage
    fields["refusal"] = refusal.stored()
    return fields


def redaction_fields(
    workspace: Workspace, via: str, redaction: Redaction, approval: Approval | None = None
) -> EntryFields:
    fields: EntryFields = {"id": new_id("p"), "time": workspace.now(), "author": workspace.author, "via": via}
    if approval:
        fields["approval"] = approval.stored()
    fields["redaction"] = redaction.stored()
    return fields


def next_head(head: Head, fields: EntryFields, draft: Draft, *, also_follows: str | None = None) -> Head:
    """The head after one more entry. A refusal keeps the version; `also_follows` is a merge's second parent."""
    state = apply(head.state, draft.changes)
    state = {**state, "format": max(state["format"], fields.get("format", 1))}
    if "refusal" not in fields:
        state = {**state, "version": head.version + 1, "updated": fields["time"][:10]}
    parents = [head.entry.hash]
    if also_follows:
        parents.append(also_follows)
    stored: StoredEntry = {
        "parents": parents,
        "version": state["version"],
        "project": head.entry.project,
        "state_hash": state_hash(state),
        "format": state["format"],
    }
    stored.update(cast(StoredEntry, {**fields, "format": state["format"]}))
    retired = retire(head.entry.retired, _spent_ids(fields, draft, state))
    if retired:
        stored["retired"] = retired
    entry = Entry.seal(stored)
    return Head(entry, stamp(state, entry))


def _spent_ids(fields: EntryFields, draft: Draft, after: StoredState) -> list[str]:
    """The IDs that this entry takes out of use."""
    spent = [change.key for change in draft.changes if change.kind == "removed" and change.id]
    # An item that came and went on a merged branch has used its ID up too.
    merged = [name for part in fields.get("merged", []) for name in part["ids"].values()]
    if merged:
        present = ids_in(after)
        spent += [name for name in merged if name not in present]
    return spent
