"""The file store. The journal line is the commit; the renderings and, last, the state follow it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scp.codes import Code
from scp.config.basics import Basics, recall_basics
from scp.disk import explain_failure, inside, read_file, replace_file, save_aside, sweep_scratch
from scp.errors import DamagedError, ScpError, StoreError
from scp.file_names import JOURNAL_FILE, PENDING_FOLDER, STATE_FILE
from scp.model.canonical import JsonObject, state_hash
from scp.model.entry import Entry
from scp.model.warnings import warning
from scp.store import history
from scp.store.journal import Journal
from scp.store.lock import FileLock
from scp.store.pending_file import in_order, name_beside, parse_pending, pending_bytes, pending_name, standing
from scp.store.protocol import HandEdit, Head
from scp.store.state_file import parse_state, state_bytes
from scp.store.tip import Tip, TipFinder
from scp.text.encoding import decode

if TYPE_CHECKING:
    from scp.config.load import Config
    from scp.model.finding import Finding
    from scp.model.proposed import Pending
    from scp.model.redactor import Redactor
    from scp.model.review import Rule
    from scp.store.pages import Rendered

ATTRIBUTES_FILE = ".scp/.gitattributes"
ATTRIBUTES = (
    b"# Git keeps both sides' lines; `scp merge` then joins them.\njournal.jsonl merge=union text eol=lf\n"
)


class FileStore:
    rules: Sequence[Rule] = ()
    is_apart = False

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.name = self.root.name
        self.local = self.root / ".scp" / "local"
        self.journal = Journal(inside(self.root, JOURNAL_FILE))
        self._tip = TipFinder(self.journal, self.local)
        self._lock = FileLock(self.local)
        # While this file exists, some pages may be behind the journal.
        self._unrendered = self.local / "unrendered"
        # The state file's bytes when they last matched the journal, which spares hashing them again.
        self._verified: tuple[bytes, Head] | None = None

    def config(self) -> Config:
        from scp.config.load import load_config

        return load_config(lambda name: read_file(self.root, name))._replace(rules=self.rules)

    def basics(self) -> Basics:
        return recall_basics(self.root, self.local, self.config)

    def locked(self) -> AbstractContextManager[None]:
        return self._lock.held(self.config().settings.lock_timeout, self.journal.size)

    def walk(
        self, start: str, *, mentioning: str | None = None, stop: str | None = None, limit: int | None = None
    ) -> Iterator[Entry]:
        return self.journal.walk(start, mentioning=mentioning, stop=stop, limit=limit)

    def chain(self, end: str) -> Iterator[Entry]:
        return self.journal.chain(end)

    def load(self) -> Head:
        head = self._head_in_step()
        if head is not None:
            return head
        # A writer may be between its steps, so look again once it has finished.
        with ExitStack() as stack:
            try:
                stack.enter_context(self.locked())
            except StoreError as error:
                if error.code == Code.LOCK_TIMEOUT:
                    raise
                return self._recover(can_write=False)
            return self._head_in_step() or self._recover(can_write=True)

    def recorded(self) -> Head:
        """The head by the journal alone, whatever the state file holds."""
        tip = self._tip.find()
        entry = next(self.walk(tip.hash))
        state = history.replay(self.chain(tip.hash))
        return Head(entry, state)

    def restore_state_file(self) -> tuple[Head, Path | None]:
        """Put the recorded state back. Returns the head, and where a different file was saved."""
        with self.locked(), explain_failure("write", STATE_FILE):
            head = self.recorded()
            old = read_file(self.root, STATE_FILE)
            saved = None
            if old is not None:
                _refuse_newer(old)
                if old != state_bytes(head.state):
                    saved = save_aside(self.local, STATE_FILE, old)
            self._write_state(head)
        return head, saved

    def create(self, first: Head, config_files: Mapping[str, str]) -> list[Finding]:
        with self.locked():
            if self.journal.path.exists():
                raise project_exists(str(self.root))
            with explain_failure("write", JOURNAL_FILE):
                for name, text in config_files.items():
                    old = read_file(self.root, name) or b""
                    if decode(old, name) != text:
                        replace_file(inside(self.root, name), text.encode())
                replace_file(inside(self.root, ATTRIBUTES_FILE), ATTRIBUTES)
                bare_state = read_file(self.root, STATE_FILE)
                if bare_state is not None:
                    save_aside(self.local, STATE_FILE, bare_state)
                replace_file(self.journal.path, first.entry.line.encode() + b"\n", durable=True)
            return self._write_files(first, all_pages=True)

    def append(self, head: Head) -> None:
        # Git does not take our lock, and may have changed the files since the head was read.
        tip = self._tip.find()
        if head.entry.parents[:1] != [tip.hash]:
            raise StoreError(f"{JOURNAL_FILE} changed while the proposal was gated.", fix="Try again.")
        self._tip.append(head.entry)

    def publish(self, head: Head) -> list[Finding]:
        all_pages = head.entry.upgrade is not None or self._unrendered.exists()
        return self._write_files(head, all_pages=all_pages)

    def settle(self, journal: bytes, head: Head, rendered: Rendered | None = None) -> list[Finding]:
        """Commit a merge, under the lock: put a journal that ends in `head` in place, then write the files."""
        if read_file(self.root, JOURNAL_FILE) != journal:
            with explain_failure("write", JOURNAL_FILE):
                replace_file(self.journal.path, journal, durable=True)
        return self._write_files(head, all_pages=True, rendered=rendered)

    def entries(self) -> Iterator[Entry]:
        from scp.store.graph import Graph

        graph = Graph(read_file(self.root, JOURNAL_FILE) or b"")
        return iter(graph.values())

    def rewrite(self, altered: Mapping[str, Entry], head: Head) -> list[Finding]:
        from scp.store.graph import Graph

        graph = Graph(read_file(self.root, JOURNAL_FILE) or b"")
        if graph.tips() != head.entry.parents:
            raise StoreError(f"{JOURNAL_FILE} changed while it was redacted.", fix="Try again.")
        graph.replace(altered)
        graph.add(head.entry)
        return self.settle(graph.data(), head)

    def stored_pending(self) -> list[Pending]:
        return list(self._read_proposals("p-*.json").values())

    def redact_records(self, redactor: Redactor) -> list[str]:
        """Returns the names of the files that it altered."""
        names = []
        sweep_scratch(self.root / PENDING_FOLDER)
        for name, proposal in self._read_proposals("p-*.json").items():
            redacted = proposal.redacted(redactor)
            if redacted is not proposal:
                data = pending_bytes(redacted, with_filler=proposal.filler is not None)
                with explain_failure("write", name):
                    replace_file(inside(self.root, name), data, durable=True)
                names.append(name)
        return names

    def pending(self, head: Head) -> list[Pending]:
        return [proposal for proposal in self._unsettled(head) if not proposal.refusal]

    def deferred(self, head: Head) -> list[Pending]:
        """What waits for the trunk, refusals included, each after the proposals that it follows."""
        return [proposal for proposal in self._unsettled(head) if proposal.deferred]

    def save_pending(self, proposal: Pending, *, beside: bool = False) -> None:
        """With `beside`, the file that the proposal has already is left as it is."""
        name = name_beside(proposal) if beside else pending_name(proposal.id)
        data = pending_bytes(proposal, with_filler=self.config().settings.branches == "defer")
        with self.locked(), explain_failure("write", name):
            sweep_scratch(self.root / PENDING_FOLDER)
            replace_file(inside(self.root, name), data, durable=True)

    def drop_pending(self, proposal_id: str) -> None:
        """Delete a proposal's files. A deferred one has no other record, so it stays until the journal has it."""
        with suppress(ScpError):
            for proposal in standing(self._read_proposals(f"{proposal_id}*.json")).values():
                if not proposal.deferred or history.is_settled(self, self.load(), proposal):
                    self.delete_pending(proposal_id)

    def delete_pending(self, proposal_id: str) -> None:
        # A file that stays behind is settled by the journal, and ignored.
        with suppress(OSError):
            for path in (self.root / PENDING_FOLDER).glob(f"{proposal_id}*.json"):
                path.unlink()

    def pending_files(self) -> dict[str, Pending]:
        """Every proposal that has a file, settled or not, by the name of the file that counts."""
        return standing(self._read_proposals("p-*.json"))

    def _read_proposals(self, pattern: str) -> dict[str, Pending]:
        proposals = {}
        for path in (self.root / PENDING_FOLDER).glob(pattern):
            name = pending_name(path.stem)
            data = read_file(self.root, name)
            if data is not None:
                proposals[name] = parse_pending(data, name)
        return proposals

    def _unsettled(self, head: Head) -> list[Pending]:
        return in_order([p for p in self.pending_files().values() if not history.is_settled(self, head, p)])

    def _head_in_step(self) -> Head | None:
        """The head, if the state file is just what the journal records and nothing is left to mend."""
        data = read_file(self.root, STATE_FILE)
        tip = self._tip.find()
        if data is None or tip.torn or self._unrendered.exists():
            return None
        if self._verified is not None:
            known_data, known_head = self._verified
            if known_data == data and known_head.entry.hash == tip.hash:
                return known_head
        entry = next(self.walk(tip.hash))
        document = parse_state(data)
        if not history.is_state_of(document, entry):
            return None
        head = Head(entry, document)
        self._verified = (data, head)
        return head

    def _recover(self, *, can_write: bool) -> Head:
        """Take the head from the journal. Finish what a crash left undone, and never overwrite a hand edit."""
        data = read_file(self.root, STATE_FILE)
        tip = self._tip.find()
        head = self.recorded()
        document = None if data is None else parse_state(data)
        base = self._base_of(document, head)

        notices = []
        if tip.torn and can_write:
            notices.append(self._drop_torn_line(tip))

        if document is not None and not history.is_recorded(self, head, base.entry, state_hash(document)):
            if can_write and base.entry.hash != tip.hash:
                # The writer that was recording this edit may have died among the pages.
                with suppress(OSError):
                    self._unrendered.touch()
            return head._replace(edit=HandEdit(document, base.state), notices=tuple(notices))

        is_behind = document is None or not history.is_state_of(document, head.entry)
        if is_behind:
            was = "missing" if document is None else "behind the journal"
            message = f"{STATE_FILE} was {was}; v{head.version} is rebuilt from the journal."
            notices.append(_recovery_notice(message))
        if can_write and (is_behind or self._unrendered.exists()):
            notices += self._write_files(head, all_pages=True)
        return head._replace(notices=tuple(notices))

    def _base_of(self, document: JsonObject | None, head: Head) -> Head:
        """The version that the state file says it comes from. If it names none, that is the newest."""
        if document is None or not document.get("head"):
            return head
        if isinstance(document["head"], str):
            base = history.head_at(self, head, document["head"])
            if base is not None:
                return base
        raise DamagedError(
            f"{STATE_FILE} comes from a version that {JOURNAL_FILE} does not have.",
            fix="After a git merge, run `scp merge`. Otherwise restore the journal from git, or run "
            "`scp reconcile --discard` to save the state aside and go back to the journal's.",
            code=Code.NEEDS_MERGE,
            file=STATE_FILE,
        )

    def _drop_torn_line(self, tip: Tip) -> Finding:
        with explain_failure("write", JOURNAL_FILE):
            save_aside(self.local, "torn-line", tip.torn)
        self.journal.cut(tip.torn)
        return _recovery_notice(f"An unfinished last line was dropped from {JOURNAL_FILE}.")

    def _write_files(self, head: Head, *, all_pages: bool, rendered: Rendered | None = None) -> list[Finding]:
        """Bring the files in step with a committed entry. What fails here, the next command does."""
        from scp.store.documents import render_all, write_pages
        from scp.store.pages import changed_pages, renames_a_page

        warnings: list[Finding] = []
        try:
            try:
                if all_pages or renames_a_page(head.entry):
                    sweep_scratch(self.root, self.root / ".scp")
                    _, warnings = render_all(
                        self, head, self.root, None if self._unrendered.exists() else rendered
                    )
                    self._unrendered.unlink(missing_ok=True)
                else:
                    pages = changed_pages(self, head, self.config().settings.paths)
                    _, warnings = write_pages(self.root, self.local, pages)
            except (ScpError, OSError) as error:
                warnings.append(_unfinished_warning(head, error))
                # If even this fails, the state file stays behind, and that tells the next command.
                self._unrendered.touch()
            self._write_state(head)
        except (ScpError, OSError) as error:
            warnings.append(_unfinished_warning(head, error))
        return warnings

    def _write_state(self, head: Head) -> None:
        data = state_bytes(head.state)
        with explain_failure("write", STATE_FILE):
            replace_file(inside(self.root, STATE_FILE), data, durable=True)
        self._verified = (data, Head(head.entry, head.state))


def project_exists(place: str) -> ScpError:
    fix = "It is untouched. `scp status` shows it, and `scp import` adds to it."
    return ScpError(f"There is already a project at {place}.", fix=fix, code=Code.PROJECT_EXISTS)


def _refuse_newer(data: bytes) -> None:
    """A damaged state file may be replaced, but not one that a newer release wrote."""
    try:
        parse_state(data)
    except ScpError as error:
        if error.code == Code.NEWER_FORMAT:
            raise


def _recovery_notice(message: str) -> Finding:
    return warning(Code.RECOVERED, message)


def _unfinished_warning(head: Head, error: Exception) -> Finding:
    cause = error.message if isinstance(error, ScpError) else f"{error}."
    message = f"v{head.version} is recorded, but not all of its files are written. {cause}"
    return warning(Code.WRITE_UNFINISHED, message, "The next command tries again.")
