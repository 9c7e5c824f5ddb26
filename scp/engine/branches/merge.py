"""The steps of a merge, in order. Nothing is written until every side has passed the gate."""

from collections.abc import Collection
from contextlib import ExitStack

from scp import events
from scp.codes import Code
from scp.config.load import Config
from scp.disk import read_file
from scp.engine.branches import worktree
from scp.engine.branches.arrivals import apply_arrivals, find_arrivals
from scp.engine.branches.choices import Choices
from scp.engine.branches.join import Join
from scp.engine.branches.journal_lines import WholeJournal, gather
from scp.engine.branches.lineage import steps_of
from scp.engine.branches.merge_order import in_merge_order
from scp.engine.branches.redactions import carry_redactions, name_altered_lines
from scp.engine.hand_edits import prepare_commands
from scp.engine.workspace import Workspace
from scp.errors import DamagedError
from scp.file_names import JOURNAL_FILE, STATE_FILE
from scp.gate.diff import diff
from scp.gate.rules.agents import agents_overrule_only_with_full_rights
from scp.model.finding import Finding, has_errors
from scp.model.proposed import Pending
from scp.model.result import Result
from scp.repo import branches
from scp.repo.commands import Commands
from scp.repo.git import stop_if_refused
from scp.store.files import FileStore
from scp.store.graph import Graph
from scp.store.protocol import Head


def merge(workspace: Workspace, choices: Choices) -> Result:
    store = workspace.store
    if not isinstance(store, FileStore):
        # A database has one line of versions for all branches.
        return Result(status="unchanged", version=store.load().version, dry_run=choices.dry_run)
    stop_if_refused(store.root)
    with ExitStack() as lock:
        lock.enter_context(store.locked())
        config = store.config()
        operation = branches.operation(store.root, STATE_FILE)
        result, head = _settle_fork(workspace, store, choices, operation)
        waiting: list[Pending] = []
        if head and _takes_arrivals(store, config):
            waiting, failures = find_arrivals(store, head)
            result = result.with_findings(failures)
        if head and waiting:
            commands = Commands(store.root, config.settings)
            if head.edit and not choices.dry_run:
                # The first arrival records the hand edit, whose commands run outside the lock.
                lock.close()
                commands = prepare_commands(workspace, config, head)
                lock.enter_context(store.locked())
                head = store.load()
                waiting, _ = find_arrivals(store, head)
            result = _combine(result, apply_arrivals(workspace, store, head, waiting, choices, commands))
        if head and not choices.dry_run:
            result = result.with_findings(worktree.drop_settled(store, head))
            result = result.with_findings(_tell_git(store, operation))
    events.emit(f"merge.{result.status}", project=workspace.name, version=result.version)
    findings = list(dict.fromkeys(result.findings))
    return result.model_copy(update={"findings": findings, "dry_run": choices.dry_run})


def _settle_fork(
    workspace: Workspace, store: FileStore, choices: Choices, operation: branches.Operation
) -> tuple[Result, Head | None]:
    """The result, and the head if the files on disk now hold one."""
    config = store.config()
    data = read_file(store.root, JOURNAL_FILE) or b""
    journal = gather(store, data, operation, choices.revision)
    graph = journal.graph
    carried = carry_redactions(store.root, graph, data, operation.incoming, store.stored_pending)
    edits = worktree.hand_edits(store, journal, carried.states)
    join = Join(workspace, config, graph, choices)
    start, head = _join_pick(join, journal) or _join_tips(join, journal)
    overrules = bool(choices.keep or choices.approval)
    join.findings += agents_overrule_only_with_full_rights(
        config.policy, choices.agent, "make this merge", overrules=overrules
    )
    if has_errors(join.findings):
        return Result(status="rejected", version=start.version, findings=join.findings), None

    head = name_altered_lines(workspace, graph, head, carried)
    if carried.redactor.texts and not choices.dry_run:
        join.findings += worktree.redact_proposals(store, carried.redactor)
    result = Result(
        status="unchanged" if head is start else "applied",
        version=start.version,
        findings=join.findings,
        changes=diff(start.state, head.state),
        renamed=join.renamed,
    )
    if join.waits and choices.approval is None:
        return result.model_copy(update={"status": "pending"}), None
    is_same_journal = graph.has_lines_of(data)
    if is_same_journal and not operation.next_step:
        sound = _sound_head(store)
        if sound:
            return Result(
                status="unchanged", version=sound.version, findings=[*join.findings, *sound.notices]
            ), sound
    result = result.with_findings(journal.notices())
    if choices.dry_run:
        return result, None

    warnings = worktree.set_aside(store, edits, graph.torn)
    if graph.torn or not is_same_journal:
        data = graph.data()
    rendered = journal.checked.rendered(graph, head.entry.hash) if journal.checked else None
    warnings += store.settle(data, head, rendered)
    return result.with_findings(warnings).model_copy(update={"version": head.version}), head


def _join_tips(join: Join, journal: WholeJournal) -> tuple[Head, Head]:
    """The trunk's head, and the head with every other side joined to it."""
    first, *others = in_merge_order(journal, join.config.settings.trunk)
    start = journal.head_at(first)
    head = start
    for tip in others:
        theirs, ours = join.sides(head, tip)
        steps = join.rebase(head, theirs, ours)
        if not has_errors(join.findings):
            head = join.commit(head, steps, tip)
    return start, head


def _join_pick(join: Join, journal: WholeJournal) -> tuple[Head, Head] | None:
    """The same for a cherry-pick. None if it can be joined like any other side."""
    pick = journal.pick
    if pick is None:
        return None
    graph = join.graph
    strays = graph.ancestors(pick.end) - pick.had
    own_tip = _own_tip(graph, strays)
    if own_tip is None:
        return None
    start = journal.head_at(own_tip)
    theirs, ours = join.sides(start, pick.end)
    earlier = {step.id for entry in graph.walk(pick.base, limit=len(theirs)) for step in steps_of(entry)}
    if not any(step.id in earlier and step.id not in ours for step in theirs):
        return None
    # Git's union has brought the branch's earlier lines too, but their work was not picked.
    steps = join.rebase(start, theirs, ours, unwanted=earlier)
    steps = [step for step in steps if "left_out" not in step.about]
    graph.drop(strays - graph.ancestors(own_tip))
    if not steps or has_errors(join.findings):
        return start, start
    return start, join.commit(start, steps, None)


def _own_tip(graph: Graph, strays: Collection[str]) -> str | None:
    own = {name: parents for name, parents in graph.parents.items() if name not in strays}
    tips = own.keys() - {parent for parents in own.values() for parent in parents}
    return tips.pop() if len(tips) == 1 else None


def _sound_head(store: FileStore) -> Head | None:
    """The head, if there is nothing for a merge to settle. A hand edit is then none of its business."""
    try:
        return store.load()
    except DamagedError as error:
        if error.code != Code.NEEDS_MERGE:
            raise
        return None


def _takes_arrivals(store: FileStore, config: Config) -> bool:
    trunk = config.settings.trunk
    if config.settings.branches != "defer":
        return True
    return branches.is_on_trunk(store.root, trunk) or branches.is_detached_at_trunk(store.root, trunk)


def _combine(joined: Result, arrived: Result) -> Result:
    findings = [*joined.findings, *arrived.findings]
    if joined.status != "applied":
        return arrived.model_copy(update={"findings": findings})
    return Result(
        status="applied",
        version=arrived.version,
        findings=[finding.as_warning() for finding in findings],
        changes=[*joined.changes, *arrived.changes],
        renamed=joined.renamed | arrived.renamed,
    )


def _tell_git(store: FileStore, operation: branches.Operation) -> list[Finding]:
    if not (operation.next_step or branches.unmerged(store.root)):
        return []
    warnings = worktree.mark_resolved(store)
    if warnings:
        return warnings
    message = "The project's files are settled and staged."
    step = f"Settle any other conflict, then run `{operation.next_step or 'git commit'}`."
    return [Finding(code=Code.STAGED, severity="info", message=message, fix=step)]
