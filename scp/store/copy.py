"""Copying a project between stores. Entries are carried as the lines they are, so no hash moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from scp.codes import Code
from scp.disk import explain_failure, inside, read_file, replace_file
from scp.errors import DamagedError, ScpError
from scp.file_names import JOURNAL_FILE, SETTINGS_FILE, STATE_FILE
from scp.model.canonical import state_hash
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.model.proposed import Pending
from scp.store import history
from scp.store.files import ATTRIBUTES, ATTRIBUTES_FILE, FileStore, project_exists
from scp.store.journal import PADDING
from scp.store.locations import names_a_store
from scp.store.policy_files import config_of, only_policy, with_policy
from scp.store.protocol import Head
from scp.store.sql.policies import HeldPolicy
from scp.store.sql.store import SqlStore
from scp.text.display import count
from scp.text.encoding import decode


@dataclass(frozen=True)
class Whole:
    """All of a project, as it stood at one moment."""

    head: Head
    entries: Sequence[Entry]
    waiting: Sequence[Pending]
    policies: Sequence[HeldPolicy]


def copy_project(
    source: FileStore | SqlStore, target: FileStore | SqlStore, author: str, time: str
) -> tuple[Whole, list[Finding]]:
    """Copy a project. The source is only read, and the target gets the whole project or none."""
    whole = _read_whole(source, author, time)
    if isinstance(target, FileStore):
        warnings = _write_files(target, whole)
        return whole, [*whole.head.notices, *warnings]
    deferred = [proposal for proposal in whole.waiting if proposal.deferred]
    if deferred:
        raise ScpError(
            f"The project has {count(len(deferred), 'deferred proposal')}, and a database has no branches.",
            fix="Run `scp merge` on the trunk first.",
            code=Code.NEEDS_MERGE,
        )
    target.fill(whole.head, whole.entries, whole.waiting, whole.policies)
    return whole, list(whole.head.notices)


def _read_whole(source: FileStore | SqlStore, author: str, time: str) -> Whole:
    with source.locked():
        head = source.load()
        config = source.config()
        if head.edit:
            fix = "Run `scp reconcile` to record the edit, or `scp reconcile --discard` to drop it."
            raise DamagedError(
                f"{STATE_FILE} was edited by hand.", fix=fix, code=Code.HAND_EDIT, file=STATE_FILE
            )
        if isinstance(source, FileStore):
            entries = _file_entries(source)
            policies = [HeldPolicy(time, author, head.version, config.files)]
        else:
            entries = list(source.journal.entries())
            policies = source.policies.history()
        whole = Whole(head, entries, source.pending(head), policies)
    # A damaged history is refused here, while the store that it came from is still at hand.
    replayed = history.replay(source.chain(head.entry.hash))
    if state_hash(replayed) != head.entry.state_hash:
        raise DamagedError("The journal does not give the current state.", fix="`scp check` says more.")
    return whole


def _file_entries(store: FileStore) -> list[Entry]:
    """In the file's order. A line that git has left twice is taken once."""
    numbers = set(store.journal.survey().line_numbers.values())
    with explain_failure("read", JOURNAL_FILE), store.journal.path.open("rb") as file:
        lines = [line for number, line in enumerate(file, 1) if number in numbers]
    return [Entry.parse(line.strip(PADDING).decode()) for line in lines]


def _write_files(target: FileStore, whole: Whole) -> list[Finding]:
    root = target.root
    with target.locked():
        if target.journal.path.exists() or (root / STATE_FILE).exists():
            raise project_exists(str(root))
        settings, findings = _settings_files(target, whole.policies[-1])
        with explain_failure("write", JOURNAL_FILE):
            for name, text in settings.items():
                replace_file(inside(root, name), text.encode())
            replace_file(inside(root, ATTRIBUTES_FILE), ATTRIBUTES)
            for proposal in whole.waiting:
                target.save_pending(proposal)
            # Last, since the journal is what makes the folder a project.
            lines = "".join(f"{entry.line}\n" for entry in whole.entries)
            replace_file(target.journal.path, lines.encode(), durable=True)
        # Loading writes the state and the documents.
        head = target.load()
        findings += [notice for notice in head.notices if notice.code != Code.RECOVERED]
    if names_a_store(root):
        message = f"{SETTINGS_FILE} there still names a store, so commands will not use these files."
        findings.append(
            _warning(Code.STORE_STILL_NAMED, message, "Remove its `store` line to move to files.")
        )
    return findings


def _settings_files(target: FileStore, policy: HeldPolicy) -> tuple[dict[str, str], list[Finding]]:
    """What must be written so that the folder has this policy. Its other settings stay."""
    read = partial(read_file, target.root)
    held = config_of(only_policy(policy.files))
    wanted = with_policy(read, held.settings.policy, held.files)
    changed = {}
    for name, text in wanted.files.items():
        old = read(name)
        if old is not None and decode(old, name) == text:
            continue
        if old is not None and name != SETTINGS_FILE:
            message = f"{name} exists, and differs from the policy's file of that name."
            raise ScpError(message, fix="Move it away first.", code=Code.FILE_EXISTS, file=name)
        changed[name] = text
    if SETTINGS_FILE not in changed or read(SETTINGS_FILE) is None:
        return changed, []
    message = f"The policy in {SETTINGS_FILE} is now the one that the project had."
    return changed, [_warning(Code.POLICY_COPIED, message)]


def _warning(code: Code, message: str, fix: str | None = None) -> Finding:
    return Finding(code=code, severity="warning", message=message, fix=fix, file=SETTINGS_FILE)
