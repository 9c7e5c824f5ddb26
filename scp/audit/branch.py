"""The gate for a pull request. It passes only if all of this holds:

1. The project is the base's project.
2. Every entry of the base's journal is still there, and still counts. `redactions.py` holds it unaltered.
3. Each new entry passes the gate under the base's policy, with the approvals that the policy demands.
4. Each protected difference between the base's state and ours is one of those entries' changes.

`pending_files.py` judges the proposals that the branch brings as files.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import cast

from scp.audit.baseline import Baseline
from scp.audit.grants import grants_of
from scp.audit.ledger import Ledger
from scp.audit.new_entries import judge_new_entries
from scp.audit.states import MOST_LISTED, read_as_state, shape_findings, silent_change
from scp.audit.subject import Subject
from scp.codes import Code
from scp.errors import DamagedError, ScpError
from scp.file_names import JOURNAL_FILE, STATE_FILE
from scp.gate.diff import diff
from scp.model import sections as s
from scp.model.change import Change
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.model.ids import mask_ids
from scp.model.proposed import Pending
from scp.model.stored import StoredAction, StoredState
from scp.render.lines import item_line
from scp.repo.checks import Codebase
from scp.repo.reviews import Reviews
from scp.repo.signatures import Step
from scp.repo.tree import Tree
from scp.store import history
from scp.store.protocol import Head
from scp.store.state_file import parse_state
from scp.text.display import count

_Items = set[tuple[str, str]]
"""Protected items, each as its section and its content with the IDs masked."""


def branch_findings(
    subject: Subject, tree: Tree, baseline: Baseline, code: Codebase, reviews: Reviews
) -> Iterator[Finding]:
    lost = list(_lost_history(subject, baseline))
    yield from lost
    head = subject.head
    if head is None:
        return
    known = set() if baseline.ledger is None else _gated_already(baseline.ledger)
    start = max((n + 1 for n, entry in enumerate(subject.chain) if entry.hash in known), default=1)
    new = subject.chain[start:]
    if not baseline.projects:
        yield _adoption(subject.chain[0], baseline)
    # The branch may name a command that it defines. Nothing here runs one.
    commands = {**subject.config.settings.commands, **baseline.config.settings.commands}
    settings = baseline.config.settings.model_copy(update={"commands": commands})
    yield from judge_new_entries(subject, tree, start, baseline.config._replace(settings=settings), reviews)
    if not lost:
        yield from _entries_set_aside(subject, baseline, known)
    yield from _unexplained_changes(subject, head, tree, baseline, new)
    yield from _evidence_from_changed_commands(subject, baseline, new, code)


def _gated_already(ledger: Ledger) -> set[str]:
    """An entry on the far side of a merge is only kept on record, so the base does not vouch for it."""
    if ledger.damage or ledger.survey.orphans:
        return set(ledger)
    return {name for tip in ledger.survey.tips for name in ledger.line_of_descent(tip)}


def _lost_history(subject: Subject, baseline: Baseline) -> Iterator[Finding]:
    if baseline.ledger is None and not baseline.projects:
        return
    ours = subject.ledger
    ref = baseline.base.ref
    restore = f"Take the project's files from {ref} again (git checkout {ref} -- .scp {STATE_FILE})"
    gone = [baseline.known[name] for name in _entries_to_keep(baseline) if name not in ours]
    if not ours and not subject.ledger.damage:
        message = f"{ref} has a project here, and this branch deletes it."
        yield Finding(code=Code.PROJECT_DELETED, message=message, fix=f"{restore}.", file=JOURNAL_FILE)
    elif ours and baseline.projects and not baseline.projects & ours.projects:
        message = f"This project was started anew, and has none of the history that {ref} has."
        yield Finding(code=Code.PROJECT_REPLACED, message=message, fix=f"{restore}.", file=JOURNAL_FILE)
    elif gone:
        versions = ", ".join(f"v{entry.version}" for entry in gone[:5])
        if len(gone) > 5:
            versions += ", …"
        yield Finding(
            code=Code.JOURNAL_REWRITTEN,
            message=f"The journal is only ever appended to, and this branch drops or alters {versions} of {ref}.",
            fix=f"{restore}. To undo a version use `scp revert VERSION`, not `git revert`.",
            file=JOURNAL_FILE,
        )


def _entries_to_keep(baseline: Baseline) -> list[str]:
    """A branch that left before the project began need not have all of it, but must start as it did."""
    left_before = baseline.ledger is None
    return [name for name, parents in baseline.known.parents.items() if not (left_before and parents)]


def _entries_set_aside(subject: Subject, baseline: Baseline, known: set[str]) -> Iterator[Finding]:
    """The base's entries may end up on the far side of a merge, but only if the merge brings in what they hold."""
    ledger = baseline.ledger
    aside = known.difference(subject.ledger.line_of_descent(subject.chain[-1].hash))
    if ledger is None or ledger.damage or not aside:
        return
    our_records = {mask_ids(record.stored()) for entry in subject.chain for record in entry.records}
    for entry in [ledger[name] for name in ledger if name in aside]:
        proposals = {str(part.get("id")) for part in entry.merged} or {entry.id}
        records = {mask_ids(record.stored()) for record in entry.records}
        if entry.parents and all(map(subject.has_settled, proposals)) and records <= our_records:
            continue
        yield Finding(
            code=Code.JOURNAL_REWRITTEN,
            severity="error" if len(ledger.survey.tips) == 1 else "warning",
            message=f"A merge in this branch sets aside v{entry.version} of {baseline.base.ref}.",
            fix="Merge the base again, and let `scp merge` join the two histories.",
            file=JOURNAL_FILE,
        )


def _adoption(first: Entry, baseline: Baseline) -> Finding:
    state = first.state or s.empty_state()
    held = f"{count(len(state['invariants']), 'invariant')} and {count(len(state['decisions']), 'decision')}"
    return Finding(
        code=Code.PROJECT_ADOPTED,
        severity="info",
        message=f"{baseline.base.ref} has no project here. This branch starts one, with {held}.",
        after="; ".join(item_line(s.INVARIANTS, item) for item in state["invariants"]) or None,
        file=STATE_FILE,
    )


def _unexplained_changes(
    subject: Subject, head: Head, tree: Tree, baseline: Baseline, new: list[Entry]
) -> Iterator[Finding]:
    """It compares the two states themselves, so it holds however the journal is arranged."""
    states = _base_states(subject, baseline)
    if not states:
        return
    left, came = _explained_items(tree, baseline, new)
    where = f"since {baseline.base.ref}, and no new entry explains it"
    fix = "Merge the base again and run `scp merge`, or restore its files and propose the change."
    for state in states:
        # What a merge only renumbered is on both sides.
        may_leave = left | _protected_items(head.state)
        may_come = came | _protected_items(state)
        unexplained = [
            change for change in diff(state, head.state) if _is_unexplained(change, may_leave, may_come)
        ]
        for change in unexplained[:MOST_LISTED]:
            finding = silent_change(change, where, fix)
            # A forked base has two states, and whoever joins them must choose.
            yield finding.as_warning() if len(states) > 1 else finding


def _is_unexplained(change: Change, may_leave: _Items, may_come: _Items) -> bool:
    if not change.is_protected:
        return False
    if change.before and (change.section, mask_ids(change.before)) not in may_leave:
        return True
    return bool(change.after) and (change.section, mask_ids(change.after)) not in may_come


def _explained_items(tree: Tree, baseline: Baseline, new: list[Entry]) -> tuple[_Items, _Items]:
    """The items that the new entries take out, and those that they put in."""
    changes: list[Change] = []
    signed_on_base: list[Step] = []
    signed_here: list[Step] = []
    for entry in new:
        changes += [change for change in entry.changes if change.section in (*s.PROTECTED, s.LESSONS)]
        for grant in grants_of(entry, entry.project, baseline.config.policy, tree.read):
            if grant.signer and baseline.known.has_settled(grant.id):
                signed_on_base += grant.steps
            elif grant.signer:
                signed_here += grant.steps
    # A merge may bring the base's signatures again, but they change it no more.
    spent_before = _items_before(signed_on_base) - _items_before(signed_here)
    spent_after = _items_after(signed_on_base) - _items_after(signed_here)
    return _items_before(changes) - spent_before, _items_after(changes) - spent_after


def _items_before(changes: Iterable[Change | Step]) -> _Items:
    return {(change.section, mask_ids(change.before)) for change in changes}


def _items_after(changes: Iterable[Change | Step]) -> _Items:
    return {(change.section, mask_ids(change.after)) for change in changes}


def _protected_items(state: StoredState) -> _Items:
    lists = [section for section in (*s.PROTECTED, s.LESSONS) if section != s.OBJECTIVE]
    return {(section, mask_ids(item)) for section in lists for item in s.items(state, section)}


def _base_states(subject: Subject, baseline: Baseline) -> list[StoredState]:
    """The base's state at each of its tips."""
    ledger = baseline.ledger
    if ledger is None:
        return _bare_states(baseline)
    tips = ledger.survey.tips
    if len(tips) == 1 and any(entry.hash == tips[0] for entry in subject.chain) and not ledger.damage:
        # The only tip is on our chain, so replaying the new entries explains everything.
        return []
    if baseline.checked and not shape_findings(baseline.checked.head.state):
        return [baseline.checked.head.state]
    states = []
    for tip in tips:
        with suppress(DamagedError):
            state = history.replay(ledger.chain(tip))
            if not shape_findings(state):
                states.append(state)
    if ledger.damage or not states:
        # A branch that mends the base's journal is held to the base's state file.
        return [_read_state_file(baseline)]
    return states


def _bare_states(baseline: Baseline) -> list[StoredState]:
    """The base's state file, where it has no journal. Adopting that file must not be a way to change it."""
    with suppress(ScpError):
        data = baseline.tree.read(STATE_FILE)
        if data is not None:
            state, problems = read_as_state(parse_state(data), s.empty_state())
            if not problems:
                return [state]
    return []


def _read_state_file(baseline: Baseline) -> StoredState:
    with suppress(ScpError):
        document = parse_state(baseline.tree.read(STATE_FILE) or b"")
        if not shape_findings(document):
            return cast(StoredState, document)
    message = f"On {baseline.base.ref}, neither the journal nor the state can be read."
    raise DamagedError(message, fix="Mend them on the base itself.")


def _evidence_from_changed_commands(
    subject: Subject, baseline: Baseline, new: list[Entry], code: Codebase
) -> Iterator[Finding]:
    """Work that a command vouched for is checked with the base's command, if the branch changed that."""
    ours = subject.config.settings.commands
    changed = [name for name, line in baseline.config.settings.commands.items() if ours.get(name) != line]
    if not changed:
        return
    proposals: list[Entry | Pending] = [*new, *subject.pending]
    for proposal in proposals:
        for change in proposal.changes:
            evidence = _newly_verified(change)
            for name in changed:
                if f"check:{name}" not in evidence:
                    continue
                problem = code.run(name).problem
                if problem:
                    yield Finding(
                        code=Code.FALSE_EVIDENCE,
                        path=change.path,
                        message=f'This branch changes the command "{name}", and the base\'s one {problem}.',
                        fix="Make the base's command pass, or merge the new command first.",
                    )


def _newly_verified(change: Change) -> set[str]:
    """The evidence that a change vouches for. When an action is finished, that is all of it."""
    if change.section not in s.ACTIONS or not change.after:
        return set()
    before: StoredAction | None = change.before
    after: StoredAction = change.after
    verified = set(after.get("verified", []))
    if before and not change.enters(s.DONE):
        verified -= set(before.get("verified", []))
    return verified
