"""The files around a merge: keeping what a person wrote into the state, and telling git what is settled."""

import re
from collections.abc import Collection
from contextlib import suppress

from scp.codes import Code
from scp.disk import explain_failure, read_file, save_aside
from scp.engine.branches.journal_lines import WholeJournal
from scp.engine.branches.settled import find_disagreement, find_settlement
from scp.errors import DamagedError, ScpError
from scp.file_names import JOURNAL_FILE, PENDING_FOLDER, STATE_FILE
from scp.model.canonical import state_hash
from scp.model.finding import Finding
from scp.model.redactor import Redactor
from scp.repo import branches
from scp.store.documents import is_generated
from scp.store.files import FileStore
from scp.store.graph import Graph
from scp.store.journal import CONFLICT_MARK
from scp.store.pages import archive_folder
from scp.store.protocol import Head
from scp.store.state_file import parse_state, state_bytes

_HEAD = re.compile(rb'"head": "([0-9a-f]{64})"')


def hand_edits(store: FileStore, journal: WholeJournal, redacted_states: Collection[str]) -> list[bytes]:
    """The state file, or each side of its conflict, where it is no version that the journal records."""
    data = read_file(store.root, STATE_FILE) or b""
    sides: list[bytes | None] = [data]
    if CONFLICT_MARK.search(data):
        sides = [branches.file_at(store.root, stage, STATE_FILE) for stage in (":2", ":3")]
    others = [side for side in sides if side and not _is_as_written(side, journal)]
    return [side for side in others if not _is_recorded(side, journal.graph, redacted_states)]


def redact_proposals(store: FileStore, redactor: Redactor) -> list[Finding]:
    message = "This proposal held text that was redacted since, and now it does not."
    names = store.redact_records(redactor)
    return [Finding(code=Code.REDACTED, severity="info", message=message, file=name) for name in names]


def set_aside(store: FileStore, edits: list[bytes], torn: bytes) -> list[Finding]:
    with explain_failure("write", ".scp/local/saved"):
        if torn:
            save_aside(store.local, "torn-line", torn)
        copies = [save_aside(store.local, STATE_FILE, edit) for edit in edits]
    return [
        Finding(
            code=Code.EDIT_SET_ASIDE,
            severity="warning",
            file=STATE_FILE,
            message=f"{STATE_FILE} had been edited or resolved by hand. A merge goes by the journal, so that "
            f"text is kept in {copy}.",
            fix="If it holds something that no proposal made, make that change again.",
        )
        for copy in copies
    ]


def drop_settled(store: FileStore, head: Head) -> list[Finding]:
    """Delete the files of proposals that the journal has settled. Returns a warning for each that disagrees."""
    warnings = []
    for name, proposal in store.pending_files().items():
        settled = find_settlement(store, head, proposal.id)
        if settled is None:
            continue
        conflict = find_disagreement(proposal, settled, head.state)
        if conflict:
            fix = f"{name} is deleted. Git's history has it."
            warnings.append(
                Finding(code=Code.CONFLICT_SETTLED, severity="warning", message=conflict.message, fix=fix)
            )
        store.delete_pending(proposal.id)
    return warnings


def mark_resolved(store: FileStore) -> list[Finding]:
    """Stage the project's own files, so that git can go on. No other file is touched."""
    root = store.root
    paths = store.config().settings.paths
    pages = branches.unstaged(root, [paths.pack, paths.changelog, paths.decisions, archive_folder(paths)])
    conflicted = branches.unmerged(root)
    own = {
        *branches.not_ignored(root, [STATE_FILE, JOURNAL_FILE]),
        *(name for name in branches.unstaged(root, [PENDING_FOLDER]) if not (root / name).exists()),
        *(name for name in pages if _is_our_page(store, name, name in conflicted)),
    }
    if branches.stage(root, own):
        return []
    message = "The merge is recorded, but git would not stage its files."
    return [Finding(code=Code.NOT_STAGED, severity="warning", message=message, fix="Run `git add` on them.")]


def _is_our_page(store: FileStore, name: str, is_conflicted: bool) -> bool:
    data = read_file(store.root, name)
    if data is not None:
        return is_generated(data)
    stages = (":1", ":2", ":3") if is_conflicted else (":0",)
    return any(is_generated(branches.file_at(store.root, stage, name) or b"") for stage in stages)


def _is_as_written(data: bytes, journal: WholeJournal) -> bool:
    """The quick test: the merge needs these versions anyway, and reading a large file costs more."""
    named = _HEAD.search(data, 0, 200)
    if not (named and journal.checked and named[1].decode() in journal.graph.tips()):
        return False
    with suppress(DamagedError):
        return data == state_bytes(journal.head_at(named[1].decode()).state)
    return False


def _is_recorded(data: bytes, graph: Graph, redacted_states: Collection[str]) -> bool:
    try:
        document = parse_state(data)
    except ScpError as error:
        if error.code == Code.NEWER_FORMAT:
            raise
        return False
    hash_of_state = state_hash(document)
    if hash_of_state in redacted_states:
        return True
    with suppress(KeyError, TypeError):
        return graph[document["head"]].state_hash == hash_of_state
    return False
