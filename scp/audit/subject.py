"""The project under examination: whatever can be read of it, and a finding for whatever cannot."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from scp.audit.chain import chain_findings
from scp.audit.ledger import Ledger
from scp.audit.overview import Overview
from scp.audit.states import new_shape_findings, shape_findings
from scp.codes import Code
from scp.config.load import Config, load_config
from scp.errors import DamagedError, InputError, StoreError
from scp.file_names import JOURNAL_FILE, PENDING_FOLDER
from scp.gate.rules.decisions import replaced_records
from scp.model import sections as s
from scp.model.entry import Entry
from scp.model.finding import Finding, from_error
from scp.model.proposed import Pending
from scp.model.shape import is_well_formed
from scp.model.stored import StoredState
from scp.repo.checked import Checked
from scp.repo.tree import Tree
from scp.store import history
from scp.store.files import FileStore
from scp.store.pages import Rendered
from scp.store.pending_file import oldest_first, parse_pending, standing
from scp.store.protocol import Head, Store

_AGAIN = "Delete it, and propose the change again."


@dataclass
class Subject:
    store: Store
    tree: Tree | None
    config: Config = field(default_factory=lambda: load_config(lambda _: None))
    has_settings: bool = False
    """False if they cannot be read. `config` is then the default."""
    ledger: Ledger = field(default_factory=Ledger)
    checked: Checked | None = None
    """The commit that is taken as checked, if there is one."""
    start: Head | None = None
    """The newest version that the project shares with that commit."""
    chain: list[Entry] = field(default_factory=list)
    """The entries from `start` on or, lacking that, from the first."""
    head: Head | None = None
    """None unless the journal is one history that replays to a well-formed state."""
    pending: list[Pending] = field(default_factory=list)
    proposal_files: dict[str, Pending] = field(default_factory=dict)
    """By name, each one that can be read, settled or not."""
    findings: list[Finding] = field(default_factory=list)
    overview: Overview = field(default_factory=Overview)

    @property
    def files(self) -> Tree | None:
        """Where the project itself is kept, unless that is a database."""
        return self.tree if isinstance(self.store, FileStore) else None

    @property
    def name(self) -> str | None:
        return self.head.state.get("name") if self.head else None

    @property
    def version(self) -> int | None:
        return self.head.state.get("version") if self.head else None

    @cached_property
    def rendered(self) -> Rendered | None:
        """What need not be rendered again. Ask only once the project is read."""
        if self.checked is None or self.head is None:
            return None
        return self.checked.rendered(self.ledger, self.head.entry.hash)

    def state_after(self, length: int) -> StoredState:
        """The state after so many entries of the chain."""
        if self.checked is None or self.start is None:
            return history.replay(self.chain[:length])
        return history.replay(self.chain[1:length], self.start.state, self.checked.hasher.hash)

    def has_settled(self, proposal_id: str) -> bool:
        return bool(self.chain) and self.ledger.has_settled(proposal_id, self.chain[-1].hash)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """What cannot be read is a finding. A newer format or a store out of reach allows no verdict."""
        try:
            yield
        except (DamagedError, InputError, StoreError) as error:
            if error.code == Code.NEWER_FORMAT or (isinstance(error, StoreError) and error.file is None):
                raise
            self.findings.append(from_error(error))


def read_subject(store: Store, tree: Tree | None, checked: Checked | None = None) -> Subject:
    subject = read_settings(store, tree)
    read_project(subject, checked)
    return subject


def read_settings(store: Store, tree: Tree | None) -> Subject:
    subject = Subject(store, tree)
    with subject.reading():
        subject.config = load_config(subject.files.read) if subject.files else store.config()
        subject.has_settings = True
    return subject


def read_project(subject: Subject, checked: Checked | None) -> None:
    with subject.reading():
        if subject.files:
            _read_files(subject, subject.files, checked)
        else:
            _read_database(subject)


def pending_names(tree: Tree) -> list[str]:
    return [name for name in tree.under(PENDING_FOLDER) if fnmatchcase(name, f"{PENDING_FOLDER}/p-*.json")]


def _read_files(subject: Subject, tree: Tree, checked: Checked | None) -> None:
    data = tree.read(JOURNAL_FILE)
    if data is None:
        fix = "Restore it from git and commit it with the state. For a bare state, run `scp init`."
        raise DamagedError(f"{JOURNAL_FILE} is missing.", fix=fix, file=JOURNAL_FILE)
    if checked:
        _read_new_entries(subject, data, checked)
    if subject.checked is None:
        subject.ledger = Ledger.of_file(data)
        _replay(subject)
    _read_proposals(subject, tree)


def _read_new_entries(subject: Subject, data: bytes, checked: Checked) -> None:
    """Go on from the checked commit. The subject is left without one if what is old cannot be taken on trust."""
    subject.ledger = Ledger.of_file(data, checked.entries)
    if not checked.is_kept_in(subject.ledger):
        return
    subject.checked = checked
    _replay(subject)
    if subject.start and subject.head and _upsets_old_items(subject.chain[1:], subject.head.state):
        subject.checked = None
        subject.head = None


def _upsets_old_items(entries: list[Entry], state: StoredState) -> bool:
    """Whether an ID is there twice, or a decision is gone or changed under another's ID.

    The gate lets none of that through, and what it breaks may lie among the items that did not change.
    """
    changes = [change for entry in entries for change in entry.changes if change.section == s.DECISIONS]
    if any(change.kind == "removed" or not is_well_formed(change) for change in changes):
        return True
    ids = s.list_ids(state)
    return len(set(ids)) < len(ids)


def _read_proposals(subject: Subject, tree: Tree) -> None:
    settled = set()
    for name in pending_names(tree):
        with subject.reading():
            proposal = parse_pending(tree.read(name) or b"", name)
            decision = next(replaced_records(proposal.draft), None)
            if decision:
                raise DamagedError(f"{name} holds a second record of {decision}.", fix=_AGAIN, file=name)
            if subject.has_settled(proposal.id):
                settled.add(proposal.id)
            head = subject.head
            if head and proposal.id in settled and not history.is_settled(subject.ledger, head, proposal):
                # A branch looks no further back than a proposal's base, so its prompts would show this one.
                message = f"{name} takes the ID of a proposal that was settled before it was written."
                raise DamagedError(message, fix=_AGAIN, file=name)
            subject.proposal_files[name] = proposal
    subject.pending = oldest_first(
        [one for one in standing(subject.proposal_files).values() if one.id not in settled]
    )


def _read_database(subject: Subject) -> None:
    served = subject.store.load()
    subject.ledger = Ledger.of_store(subject.store, served.entry.hash)
    _replay(subject)
    if subject.head and (served.notices or subject.head.state != served.state):
        message = "The state in the database is not what its journal records."
        subject.findings.append(
            Finding(code=Code.STATE_MISMATCH, message=message, fix="The next write replaces it.")
        )
    subject.pending = subject.store.pending(served)


def _replay(subject: Subject) -> None:
    """Give the subject its chain and its head, as far as the journal allows."""
    ledger = subject.ledger
    problems = ledger.problems()
    if problems:
        subject.findings += problems
        return
    tip = ledger.survey.tips[0]
    start = subject.checked.last_shared(ledger, tip) if subject.checked else None
    if start is None:
        chain = list(ledger.chain(tip))
        # The first state is stored without a head, since that is the hash of the entry that holds it.
        first_state: dict[str, object] = dict(chain[0].state or {})
        first_state["head"] = None
        problems = shape_findings(first_state)
    else:
        newest_first = list(ledger.walk(tip, stop=start.entry.hash))
        chain = [start.entry, *reversed(newest_first)]
    subject.start = start
    subject.chain = chain
    problems = [*chain_findings(ledger, chain), *problems]
    if problems:
        subject.findings += problems
        return
    state = subject.state_after(len(chain))
    problems = new_shape_findings(state, start)
    if problems:
        subject.findings += problems
        return
    subject.head = Head(chain[-1], state)
