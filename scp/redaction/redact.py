"""`scp redact`: work out what changes, ask a person, then write it all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scp.codes import Code
from scp.disk import read_file
from scp.engine import results
from scp.engine.announcements import announce
from scp.engine.commit import commit_redaction
from scp.engine.entries import redaction_fields
from scp.engine.redacted_sessions import leave_traces
from scp.engine.route import Route
from scp.engine.workspace import Workspace
from scp.errors import InputError, ScpError, UsageError
from scp.file_names import JOURNAL_FILE, PENDING_FOLDER, STATE_FILE
from scp.gate.rules import redactions as rules
from scp.model.canonical import strings
from scp.model.entry import Entry
from scp.model.finding import Finding, has_errors
from scp.model.ids import ID
from scp.model.proposed import Approval, Pending, Proposed, Redaction
from scp.model.redactor import MARKER, SHORTEST_TEXT, Redactor
from scp.model.result import Result
from scp.model.shown import Outcome
from scp.redaction import other_files
from scp.render.adr import file_name
from scp.render.redactions import describe_redaction, touched_findings
from scp.repo import signatures
from scp.store.documents import is_generated, render_all
from scp.store.protocol import Head
from scp.store.rewriting import protected_changes, redact_entries
from scp.text.display import count

_MOST_TEXTS = 1000
_LONGEST_TEXT = 4000
_MOST_LISTED = 20
_IN_A_KEY = Finding(
    code=Code.TEXT_REMAINS,
    severity="warning",
    message="A text also stands in a key, a path, a glob or a pattern, and stays there.",
    fix="Those never change, since the project would then mean something else. Revoke it if it is a secret.",
)
_IN_ANOTHER_CASE = Finding(
    code=Code.TEXT_REMAINS,
    severity="warning",
    message="A text also stands in another letter case, and stays there.",
    fix="Redact it as it is written there too. `scp search` finds it if it is still in the state.",
)


@dataclass(frozen=True)
class _Plan:
    head: Head
    redactor: Redactor
    redaction: Redaction
    entries: dict[str, Entry]
    """The new form of each entry that changes."""
    pending: list[Pending]
    files: dict[str, bytes]
    gone: list[str]
    """The texts that stay in no key, path, glob or pattern."""
    findings: list[Finding]

    @property
    def is_shared(self) -> bool:
        """False if at most this machine's own files hold a text, as they do after a teammate's redaction."""
        return bool(self.entries or self.pending or self.files)


def redact(
    workspace: Workspace,
    texts: Sequence[str],
    reason: str,
    route: Route,
    *,
    key: Path | None = None,
    confirm: Callable[[list[Finding]], Approval | None] | None = None,
) -> Result:
    """With no approval on the route, `confirm` is shown what would change and may give one."""
    redactor = Redactor(_checked(texts))
    if not reason.strip():
        raise UsageError("A redaction needs a reason.", fix="Say why, without the text itself.")
    plan = _plan(workspace, redactor, reason.strip())
    policy = workspace.config().policy
    findings = list(rules.redactions_need_a_person(route.agent, is_confirmed=True))
    if plan.is_shared:
        findings += rules.redactions_need_format_2(plan.head.state["format"])
    if plan.is_shared and key is None:
        findings += rules.redactions_are_signed(policy, None)
    if has_errors(findings):
        return _refusal(findings, plan, route)
    if route.dry_run:
        status: Outcome = "applied" if plan.is_shared else "unchanged"
        return Result(status=status, version=plan.head.version, findings=plan.findings, dry_run=True)

    approval = route.approval
    if approval is None and confirm:
        approval = confirm(plan.findings)
    findings += rules.redactions_need_a_person(route.agent, is_confirmed=approval is not None)
    if approval is None:
        return _refusal([*plan.findings, *findings], plan, route)
    if plan.is_shared and key:
        message = signatures.redaction_statement(plan.head.entry.project, plan.redaction)
        signature = signatures.sign(message, key)
        approval = approval.model_copy(update={"signature": signature})
        findings += rules.redactions_are_signed(policy, signatures.signer(message, signature, policy.signers))
    if has_errors(findings):
        return _refusal(findings, plan, route)
    route = route._replace(approval=approval)
    result = _write(workspace, plan, route)
    announce(workspace, result, route, None)
    return result


def _checked(texts: Sequence[str]) -> list[str]:
    """No error quotes a text, since logs keep errors."""
    given = [text.strip() for text in texts if text.strip()]
    if not 0 < len(given) <= _MOST_TEXTS:
        raise UsageError(f"Give from 1 to {_MOST_TEXTS:,} texts to redact, one a line.")
    for number, text in enumerate(given, 1):
        problem = None
        if not SHORTEST_TEXT <= len(text) <= _LONGEST_TEXT:
            problem = f"must have from {SHORTEST_TEXT} to {_LONGEST_TEXT:,} characters"
        elif MARKER in text or text in MARKER:
            problem = f"cannot hold {MARKER}, or be a part of it"
        elif ID.fullmatch(text):
            problem = "is an ID, and IDs never change"
        if problem:
            fix = "Give the very words that must go, one text a line."
            raise InputError(f"Text {number} {problem}.", fix=fix, code=Code.BAD_REDACTION)
    return given


def _plan(workspace: Workspace, redactor: Redactor, reason: str) -> _Plan:
    store = workspace.store
    with store.locked():
        head = store.load()
        entries = {entry.hash: entry for entry in store.entries()}
        waiting = store.stored_pending()
    if head.edit:
        fix = "Run `scp reconcile` to record the edit, or `scp reconcile --discard` to drop it. Then redact."
        raise ScpError(f"{STATE_FILE} was edited by hand.", fix=fix, code=Code.HAND_EDIT)
    stored = [*(entry.fields() for entry in entries.values()), *(proposal.stored() for proposal in waiting)]
    redactor = redactor.with_forms_in(stored)
    # A page is named after its decision, in another spelling, and a pause note may list that name.
    pages = [
        file_name(item)
        for item in head.state["decisions"]
        if file_name(redactor.in_prose(item)) != file_name(item)
    ]
    redactor = Redactor([*redactor.texts, *pages])
    altered = redact_entries(entries, redactor)
    pairs: list[tuple[Entry | Proposed, Entry | Proposed]] = [
        (entries[name], entry) for name, entry in altered.items()
    ]
    pending = [proposal for proposal in waiting if proposal.redacted(redactor) != proposal]
    pairs += [(proposal, proposal.redacted(redactor)) for proposal in pending]
    files = {}
    if workspace.root:
        handoffs = other_files.read_handoffs(workspace.root, store.config().settings.handoffs.root)
        files = other_files.redact_handoffs(handoffs, redactor)

    redaction = Redaction(
        reason=redactor.in_text(reason),
        lines={name: entry.digest for name, entry in altered.items() if entry.digest},
        states={entries[name].state_hash: entry.state_hash for name, entry in altered.items()},
        proposals={proposal.digest: proposal.redacted(redactor).digest for proposal in pending},
        voids=sorted({name for old, new in pairs for name in _voided(workspace, head, old, new)}),
    )
    findings = []
    if altered or pending or files:
        findings.append(_notice(f"{describe_redaction(redaction)}."))
    findings += [_notice(f"It alters the proposal {proposal.id}, which waits.") for proposal in pending]
    findings += [_notice("It alters this file.", file=name) for name in files]
    changes = (change for name, new in altered.items() for change in protected_changes(entries[name], new))
    findings += touched_findings(changes)
    left: list[object] = [entry.fields() for entry in (entries | altered).values()]
    left += [proposal.redacted(redactor).stored() for proposal in pending]
    holders = {held for held in strings(left) if redactor.in_text(held) != held}
    if holders:
        findings.append(_IN_A_KEY)
    folded = Redactor(text.casefold() for text in redactor.texts)
    if any(folded.in_text(held) != held for held in map(str.casefold, set(strings(left)) - holders)):
        findings.append(_IN_ANOTHER_CASE)
    gone = [text for text in redactor.texts if not any(text in held for held in holders)]
    return _Plan(head, redactor, redaction, altered, pending, files, gone, findings)


def _voided(workspace: Workspace, head: Head, old: Entry | Proposed, new: Entry | Proposed) -> Iterator[str]:
    """The proposals whose signed words change."""
    project = head.entry.project
    for was, now in zip(signatures.approvable(old), signatures.approvable(new), strict=False):
        is_signed = bool(was.approval and was.approval.signature)
        if workspace.root and read_file(workspace.root, signatures.signature_file(was.id)):
            is_signed = True
        signed = signatures.statement(project, was.id, was.changes)
        if is_signed and signed != signatures.statement(project, now.id, now.changes):
            yield was.id


def _write(workspace: Workspace, plan: _Plan, route: Route) -> Result:
    """The journal comes last but for what follows from it, so an interrupted redaction is simply run again."""
    store = workspace.store
    head = plan.head
    findings = list(plan.findings)
    with store.locked():
        if store.load().entry.hash != head.entry.hash:
            message = "A version was recorded meanwhile, so nothing was redacted."
            raise ScpError(message, fix="Try again.", code=Code.STORE_MOVED)
        cleared = other_files.clear_local_folders(workspace, plan.redactor)
        store.redact_records(plan.redactor)
        leave_traces(workspace, head.entry.project, other_files.as_written(Redactor(plan.gone)).texts)
        if workspace.root:
            other_files.write_files(workspace.root, plan.files)
        if plan.is_shared:
            fields = plan.redactor.in_prose(
                redaction_fields(workspace, route.via, plan.redaction, route.approval)
            )
            head, warnings = commit_redaction(workspace, head, plan.entries, plan.redactor, fields)
            warnings += _render_copies(workspace, head)
            # A warning may give a page's old name.
            findings += [
                Finding.model_validate(plan.redactor.in_values(one.model_dump())) for one in warnings
            ]
            # Writing the pages may have saved an edited one aside.
            cleared += other_files.clear_local_folders(workspace, plan.redactor)
    if cleared:
        findings.append(_notice(f"It is taken out of {count(cleared, 'file')} that only this machine has."))
    elif not plan.is_shared:
        findings.append(_notice("No prose that the project keeps holds it. Letter case counts."))
    findings += _list_other_holders(workspace, plan)
    return Result(
        status="applied" if plan.is_shared else "unchanged", version=head.version, findings=findings
    )


def _render_copies(workspace: Workspace, head: Head) -> list[Finding]:
    """A project in a database has pages only where someone has rendered them."""
    root = workspace.root
    if root is None or workspace.is_in_files:
        return []
    if not is_generated(read_file(root, workspace.config().settings.paths.pack) or b""):
        return []
    _, warnings = render_all(workspace.store, head, root)
    return warnings


def _list_other_holders(workspace: Workspace, plan: _Plan) -> Iterator[Finding]:
    if workspace.root:
        holders = other_files.find_holders(workspace.root, plan.redactor)
        theirs = [name for name in holders if name not in (JOURNAL_FILE, STATE_FILE)]
        theirs = [name for name in theirs if not name.startswith(PENDING_FOLDER)]
        for name in theirs[:_MOST_LISTED]:
            yield _remains("This file holds a text too, and is left as it is.", "Edit it yourself.", name)
        if len(theirs) > _MOST_LISTED:
            yield _remains(
                f"So do {count(len(theirs) - _MOST_LISTED, 'more file')}.", "Find them with `git grep`."
            )
    if not plan.is_shared:
        return
    again = "Each teammate runs this command too, to clear their own sessions and saved replies."
    if workspace.is_in_files:
        fix = f"Revoke it if it is a secret. To rewrite git's history, use `git filter-repo --replace-text`. {again}"
        yield _remains("Git's history, and every clone, still has the text.", fix)
    else:
        fix = f"Revoke it if it is a secret. On PostgreSQL, VACUUM FULL clears the old rows. {again}"
        yield _remains("The database's backups and logs still have the text.", fix)


def _refusal(findings: list[Finding], plan: _Plan, route: Route) -> Result:
    result = results.rejection(findings, plan.head.version)
    return result.model_copy(update={"repair_prompt": None, "dry_run": route.dry_run})


def _notice(message: str, file: str | None = None) -> Finding:
    return Finding(code=Code.REDACTED, severity="info", message=message, file=file)


def _remains(message: str, fix: str, file: str | None = None) -> Finding:
    return Finding(code=Code.TEXT_REMAINS, severity="warning", message=message, fix=fix, file=file)
