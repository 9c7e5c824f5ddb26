"""Rebasing a submission on some head, and judging it there. This writes nothing.

The gate reads no store, so what it needs from the journal is looked up here and handed to it.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from scp.codes import Code
from scp.config.load import Config
from scp.engine.branches.lineage import id_at, new_ids, recent, used_by
from scp.engine.submission import Submission
from scp.gate.judge import judge, needs_approval
from scp.gate.rebase import Rebased, rebase
from scp.gate.review import Review
from scp.model import sections as s
from scp.model.canonical import strings
from scp.model.decision import Record
from scp.model.draft import Draft
from scp.model.entry import Entry
from scp.model.finding import Finding, has_errors
from scp.model.ids import is_retired
from scp.model.proposed import Origin
from scp.model.replay import apply
from scp.model.stored import NumberedItem
from scp.store.history import Past
from scp.store.protocol import Head
from scp.text.display import clip

_LINKS = ("depends_on", "supersedes", "decision")


class Verdict(NamedTuple):
    draft: Draft
    """As it fits the head."""
    renamed: dict[str, str]
    findings: list[Finding]
    upgrade: int | None = None
    """The format that it moves the project to, if the head is in an older one."""

    @property
    def rejected(self) -> bool:
        return has_errors(self.findings)

    @property
    def waits(self) -> bool:
        return needs_approval(self.findings)

    @property
    def changes_nothing(self) -> bool:
        return not (self.draft.changes or self.draft.records or self.draft.confirmations or self.upgrade)


def gate(past: Past, config: Config, head: Head, submission: Submission) -> Verdict:
    """Rebase, then judge."""
    rebased = rebase_on(past, head, submission)
    return judge_rebased(past, config, head, submission, rebased)


def rebase_on(past: Past, head: Head, submission: Submission) -> Rebased:
    """The submission's draft as it fits the head, with what conflicts."""
    draft = submission.draft
    if submission.base == head.entry.hash:
        return Rebased(draft, {}, [])

    # An ID from another branch may be another ID here, or may not have arrived.
    known: dict[str, str] = {}
    absent: dict[str, Origin] = {}
    for name, origin in used_by(draft, submission.borrowed).items():
        name_here = id_at(past, head, origin)
        if name_here:
            known[name] = name_here
        else:
            absent[name] = origin

    changed = [change.id for change in draft.changes if change.id]
    rebased = rebase(
        draft,
        head.state,
        head.entry.retired,
        find_removed_items(past, head, [*changed, *known.values()]).get,
        recorded=_find_twin_records(past, head, draft).get,
        known=known,
        declared=submission.declared,
        reserved=submission.reserved,
        keep=submission.keep,
    )
    renamed = dict(rebased.renamed)
    for name in new_ids(draft):
        if known.get(name, name) != name:
            renamed[name] = known[name]
    missing = [_not_arrived(name, absent[name]) for name in _built_on(draft) if name in absent]
    return Rebased(rebased.draft, renamed, missing or rebased.conflicts, rebased.rewrites)


def judge_rebased(
    past: Past, config: Config, head: Head, submission: Submission, rebased: Rebased
) -> Verdict:
    """What the rules find in a draft that fits the head."""
    draft = rebased.draft
    route = submission.route
    facts = submission.facts._replace(
        retired=head.entry.retired,
        former=find_removed_items(past, head, new_ids(draft)).get,
        earlier_records=find_earlier_records(past, head, draft),
        once_accepted=find_once_accepted(past, head, changed_decisions(draft)),
        agent=route.agent,
        also_stored=[submission.proposal, route.agent, route.usage],
        findings=[*submission.facts.findings, *rebased.conflicts, *rebased.rewrites],
    )
    after = apply(head.state, draft.changes)
    upgrade = None
    if submission.upgrade and submission.upgrade > head.state["format"]:
        upgrade = submission.upgrade
        after = {**after, "format": upgrade}
    findings = judge(Review(head.state, after, draft, config, facts))
    return Verdict(draft, rebased.renamed, findings, upgrade)


def find_removed_items(past: Past, head: Head, item_ids: Iterable[str]) -> dict[str, NumberedItem]:
    """The item that each of these IDs last named, for those that are retired."""
    found: dict[str, NumberedItem] = {}
    for item_id in item_ids:
        if not is_retired(head.entry.retired, item_id):
            continue
        for entry in recent(past, head, f'"{item_id}"'):
            removals = [c for c in entry.changes if c.kind == "removed" and c.id == item_id]
            if removals:
                found[item_id] = removals[0].before
                break
    return found


def find_earlier_records(past: Past, head: Head, draft: Draft) -> dict[str, Record]:
    """The present record of each imported or amended decision that the draft records again."""
    names = {record.id for record in draft.records if record.source or record.amended}
    if not names:
        return {}
    decisions = [decision for decision in head.state["decisions"] if decision["id"] in names]
    found = _find_records(past, head, {decision["id"] for decision in decisions})
    return {item["id"]: found.get(item["id"]) or Record.from_brief(item) for item in decisions}


def changed_decisions(draft: Draft) -> set[str]:
    changed = {change.key for change in draft.changes if change.section == s.DECISIONS and change.before}
    return changed | {record.id for record in draft.records if record.source}


def find_once_accepted(past: Past, head: Head, names: Collection[str]) -> set[str]:
    """Those of these imported decisions that are proposed now, and were in force before."""
    if not names:
        return set()
    proposed = {
        decision["id"]
        for decision in head.state["decisions"]
        if decision["id"] in names and decision["status"] == "proposed" and "source" in decision
    }
    if not proposed:
        return set()
    mentioning = f'"{min(proposed)}"' if len(proposed) == 1 else '"source"'
    return proposed & {name for entry in recent(past, head, mentioning) for name in _accepted_in(entry)}


def _accepted_in(entry: Entry) -> Iterator[str]:
    """The decisions that an entry shows to be, or to have been, in force."""
    statuses = [(record.id, record.status) for record in entry.records]
    if entry.state:
        statuses += [(decision["id"], decision["status"]) for decision in entry.state["decisions"]]
    # A merge keeps only the last record of each decision, and its parts have the others.
    for part in entry.merged:
        with suppress(ValidationError):
            landed = Draft.model_validate(part.get("landed", {}))
            statuses += [(record.id, record.status) for record in landed.records]
    return (name for name, status in statuses if status not in ("proposed", "rejected"))


def _find_twin_records(past: Past, head: Head, draft: Draft) -> dict[str, Record]:
    """The head may have the very decision that the draft adds. Only its whole record can tell."""
    twins = {
        change.key
        for change in draft.changes
        if change.section == s.DECISIONS
        and change.kind == "added"
        and change.after in head.state["decisions"]
    }
    return _find_records(past, head, twins)


def _find_records(past: Past, head: Head, names: set[str]) -> dict[str, Record]:
    """The newest record of each of these decisions, in one walk."""
    found: dict[str, Record] = {}
    if not names:
        return found
    mentioning = f'"{min(names)}"' if len(names) == 1 else '"records"'
    for entry in recent(past, head, mentioning):
        for record in entry.records:
            if record.id in names:
                found.setdefault(record.id, record)
        if len(found) == len(names):
            break
    return found


def _built_on(draft: Draft) -> list[str]:
    """The IDs of the items that a draft changes, confirms or links to. A mention in prose is not among them."""
    names = {confirmation.id for confirmation in draft.only_confirmed}
    for change in draft.changes:
        if change.id and change.kind != "added":
            names.add(change.key)
        if change.id and change.after:
            names.update(strings([change.after.get(field) for field in _LINKS]))
    return sorted(names)


def _not_arrived(name: str, origin: Origin) -> Finding:
    return Finding(
        code=Code.UNKNOWN_REFERENCE,
        message=f"This builds on {name} of its branch ({clip(origin.text, 80)}), which has not arrived here.",
        fix=f"Bring in the proposal {origin.proposal} first.",
    )
