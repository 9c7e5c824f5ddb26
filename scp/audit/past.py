"""The audit's full replay. It is linear: the whole state is hashed and measured at a fixed number of points."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypedDict

from scp.audit.chain import damage_finding
from scp.audit.pending_files import DRAFT_RULES
from scp.audit.subject import Subject
from scp.codes import Code
from scp.gate.review import Facts, Review
from scp.model import sections as s
from scp.model.canonical import state_hash
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.model.replay import apply
from scp.model.shape import is_well_formed
from scp.progress import track
from scp.render.budget import fit_pack, pinned_tokens
from scp.render.tokens import estimate_tokens
from scp.store.history import copy_lists, stamp

CHECKPOINTS = 40


class PackSize(TypedDict):
    """In tokens: the whole pack, and the part that no budget cuts."""

    version: int
    pack: int
    pinned: int


@dataclass
class Past:
    findings: list[Finding] = field(default_factory=list)
    arrived: dict[tuple[str, str], Entry] = field(default_factory=dict)
    """By section and key, the entry that last put an action into a list."""
    sizes: list[PackSize] = field(default_factory=list)
    """The pack's tokens at each checkpoint, under today's budget."""


def replay_past(subject: Subject) -> Past:
    """Check every entry, and note when work arrived and how the pack grew. The subject must have a head."""
    chain = subject.chain
    past = Past()
    checkpoints = {(len(chain) - 1) * n // (CHECKPOINTS - 1) for n in range(CHECKPOINTS)}
    state = copy_lists(chain[0].state or s.empty_state())
    for section in s.ACTIONS:
        for action in s.actions(state, section):
            past.arrived[section, s.key_of(action)] = chain[0]
    is_sound = True
    for number, entry in enumerate(track(chain, "Replaying the journal")):
        if not all(map(is_well_formed, entry.changes)):
            past.findings.append(damage_finding(subject.ledger, entry, "it holds a malformed change"))
            is_sound = False
        elif entry.parents:
            past.findings += _ungated_changes(subject, entry)
        state = stamp(apply(state, entry.changes, reuse_lists=True), entry)
        for change in entry.changes:
            if change.enters(change.section):
                past.arrived[change.section, change.key] = entry
        if number in checkpoints and is_sound:
            if state_hash(state) != entry.state_hash:
                problem = "the changes up to it do not give the state that it records"
                past.findings.append(damage_finding(subject.ledger, entry, problem))
            pack = estimate_tokens(fit_pack(state, subject.config.policy.budget).text)
            past.sizes.append({"version": entry.version, "pack": pack, "pinned": pinned_tokens(state)})
    return past


def _ungated_changes(subject: Subject, entry: Entry) -> Iterator[Finding]:
    """What no policy has ever allowed. It finds an entry that was forged and pushed past the gate."""
    if not any(change.section in (s.INVARIANTS, s.DECISIONS) for change in entry.changes):
        return
    no_state = s.empty_state()
    review = Review(no_state, no_state, entry.draft, subject.config, Facts())
    for rule in DRAFT_RULES:
        for finding in rule(review):
            if finding.severity != "error":
                continue
            yield Finding(
                code=Code.UNGATED_ENTRY,
                path=finding.path,
                message=f"v{entry.version} did not pass the gate ({finding.code}): {finding.message}",
                before=finding.before,
                after=finding.after,
                fix="Find its commit with `git log -- .scp/journal.jsonl`. Revert the version, then accept this.",
            ).model_copy(update=subject.ledger.place(entry))
