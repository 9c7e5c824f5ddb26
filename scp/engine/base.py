"""The base of a reply: the state that its author saw. Every surface finds it here.

1. A reply says what its base is: by its session, or by the version that a Markdown closeout names.
2. Where that leaves several sessions or versions, each is a candidate, and they must all mean the same.
3. Where it says nothing, the open sessions are the candidates; else the last session; else the current state.
4. A base that cannot be found is not guessed at: see `lost_sessions.py`.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from scp.codes import Code
from scp.engine import seen
from scp.engine.branches.lineage import new_ids
from scp.engine.drafts import Reading, read_reply
from scp.engine.route import Route
from scp.engine.seen import Base
from scp.engine.sessions import (
    NO_SESSION,
    SESSION_ID,
    SessionRecord,
    find_session,
    open_in_worktrees,
    sessions_of,
)
from scp.engine.verdict import rebase_on
from scp.engine.view import View
from scp.engine.workspace import Workspace
from scp.gate.intake import Intake
from scp.gate.named import named_ids, uses_an_index, writes_lists
from scp.gate.renumber import rename
from scp.gate.unseen import alters_an_item
from scp.model import sections as s
from scp.model.canonical import canonical, strings
from scp.model.finding import Finding
from scp.model.ids import ID
from scp.model.proposal import Operation
from scp.reply.origin import Origin, find_session_line, read_origin
from scp.reply.parse import Reply
from scp.store.protocol import Head

ReadOn = Callable[[Base], Reading]
_MISFITS = (
    Code.PATCH_FAILED,
    Code.DUPLICATE_ID,
    Code.SCHEMA,
    Code.SILENT_DECISION_CHANGE,
)
_NAME_THE_SESSION = (
    'Name the session: --session ID, "session" in a JSON proposal, or a line "Session ID: ID" in a closeout.'
)
_NAME_THE_VERSION = (
    'Say which version the closeout was made from, with a line such as "CHANGELOG (since v3)".'
)
_CLOSE_IT_AS_IT_IS = (
    "The closeout says that it was made from an older version. If that is wrong, correct its title and its "
    "CHANGELOG line. If it is right, close it with no --session or --current, or with Project.propose."
)


class Told(NamedTuple):
    """What the caller says about the base. It counts before what the reply says."""

    session: str | None = None
    current: bool = False
    """The proposal is a patch on the current state, whatever it says."""
    use_sessions: bool = True
    """False for a script, whose proposal belongs to no session unless it names one."""


def read_on_its_base(
    workspace: Workspace, view: View, reply: Reply, intake: Intake, route: Route, told: Told
) -> Reading:
    """What the reply means. If that depends on a base which is not known, the reading has an error."""
    read_on = partial(
        read_reply, workspace, reply=reply, intake=intake, route=route, inherited=view.inherited
    )
    origin = None
    if reply.closeout is not None:
        origin = read_origin(reply.closeout, reply.work_output)
    if told.current:
        current = _current_base(workspace, view, is_a_pack=origin is not None)
        bases = [current, *_older_bases(workspace, view, origin, current.version)]
        return _agree(workspace, view, bases, read_on, _CLOSE_IT_AS_IT_IS)

    own = (origin.session or "") if origin else _own_session(reply, intake, told)
    name = told.session or own
    if name == NO_SESSION and SESSION_ID.fullmatch(own):
        name = own
    if name:
        bases = _named_bases(workspace, view, name, origin)
        reading = _agree(workspace, view, bases, read_on, _CLOSE_IT_AS_IT_IS)
        if SESSION_ID.fullmatch(own) and own != name:
            message = f"The proposal was written in session {own}, and is being closed as {name[:40]}."
            return reading.with_findings([_ambiguous(message, "Name the same session in both.")])
        return reading

    if origin and origin.versions:
        return _read_by_version(workspace, view, origin, route.agent, read_on)
    if not told.use_sessions:
        return read_on(_current_base(workspace, view, is_a_pack=origin is not None))
    return _read_unnamed(workspace, view, route.agent, reply, intake, read_on)


def _own_session(reply: Reply, intake: Intake, told: Told) -> str:
    """What a JSON proposal gives as its session or, failing that, a line of the reply around it."""
    given = (intake.proposal.session or "").strip()
    found = SESSION_ID.search(given.lower())
    if found:
        return found[0]
    # A small model copies the prompt's "<Session ID>", which names nothing.
    if given and not given.startswith("<"):
        return given
    # The work may only quote such a line, so it never contradicts the caller.
    return "" if told.session else find_session_line(reply.text) or ""


def _named_bases(workspace: Workspace, view: View, name: str, origin: Origin | None) -> list[Base]:
    session = find_session(workspace, name)
    if session is None:
        label = "an unnamed session" if name == NO_SESSION else f"session {name[:40]}"
        base = seen.unknown_base(workspace, view, label, origin.since if origin else None)
        return [base._replace(trusts_ids=name == NO_SESSION)]
    base = seen.session_base(workspace, view, session)
    if origin is None:
        return [base]
    if origin.session == name:
        # It surely is that session's, whatever its title says.
        origin = origin._replace(headed=None)
    elif not seen.has_these_cuts(base, origin.left_out):
        base = seen.without_trust(base)
    return [base, *_older_bases(workspace, view, origin, session.version)]


def _older_bases(workspace: Workspace, view: View, origin: Origin | None, version: int) -> list[Base]:
    """The bases that a closeout names, if it is older than the version that the caller closes it on."""
    if origin is None or max(origin.versions, default=version) >= version:
        return []
    bases = []
    for older in origin.versions:
        if older == origin.since or seen.has_version(workspace, view, older):
            bases += seen.version_bases(workspace, view, older, origin.left_out)
    return bases


def _current_base(workspace: Workspace, view: View, *, is_a_pack: bool) -> seen.Base:
    base = seen.current_base(view)
    return seen.with_default_pack(workspace, view, base) if is_a_pack else base


def _read_by_version(
    workspace: Workspace, view: View, origin: Origin, agent: str | None, read_on: ReadOn
) -> Reading:
    """For a closeout that names no session."""
    if origin.checksum is not None:
        page = seen.page_base(workspace, view, origin.versions, origin.checksum)
        if page:
            return read_on(page)
    sessions = sessions_of(workspace.store)
    recent = _sessions_at(origin, _candidates([*sessions.open(), *sessions.ended()], agent))
    bases: list[Base] = []
    # Raising the number is what the protocol asks for, so the older version is the likelier one.
    for version in origin.versions:
        bases += _bases_at(workspace, view, version, origin, _distinct(recent))
    if not recent:
        # It may come from another worktree, where the same number is another state.
        elsewhere = _sessions_at(origin, _candidates(open_in_worktrees(workspace), agent))
        bases += _session_bases(workspace, view, origin, _distinct(elsewhere))
    if not bases:
        return read_on(seen.unknown_base(workspace, view, f"v{origin.versions[0]}", None))
    has_sessions = any(base.session for base in bases)
    fix = _NAME_THE_SESSION if has_sessions or origin.since is not None else _NAME_THE_VERSION
    return _with_rivals(_agree(workspace, view, bases, read_on, fix), recent)


def _sessions_at(origin: Origin, sessions: list[SessionRecord]) -> list[SessionRecord]:
    return [session for session in sessions if any(map(session.may_call_its_pack, origin.versions))]


def _bases_at(
    workspace: Workspace, view: View, version: int, origin: Origin, sessions: list[SessionRecord]
) -> list[Base]:
    """The sessions that may call their pack by this number and, unless one of them saw it, that version itself."""
    sessions = [session for session in sessions if session.may_call_its_pack(version)]
    bases = _session_bases(workspace, view, origin, sessions)
    is_covered = any(version in (base.version, base.reached) for base in bases)
    if not is_covered and seen.has_version(workspace, view, version):
        bases += seen.version_bases(workspace, view, version, origin.left_out)
    return bases


def _session_bases(
    workspace: Workspace, view: View, origin: Origin, sessions: list[SessionRecord]
) -> list[Base]:
    """Those whose pack the closeout may have been made from."""
    bases = []
    for session in sessions:
        base = seen.session_base(workspace, view, session)
        if seen.has_these_cuts(base, origin.left_out):
            bases.append(base)
        elif session.closes or base.is_lost:
            # Its lists have changed since, so other numbers do not rule it out.
            bases.append(seen.without_trust(base))
    return bases


def _read_unnamed(
    workspace: Workspace,
    view: View,
    agent: str | None,
    reply: Reply,
    intake: Intake,
    read_on: ReadOn,
) -> Reading:
    sessions = sessions_of(workspace.store)
    texts = set(strings(reply.proposal))
    opened = _candidates(sessions.open(), agent, texts)
    if opened:
        reading = _read_in_open_sessions(workspace, view, _distinct(opened), reply, intake, read_on)
        return _with_rivals(reading, opened)

    ended = _candidates(sessions.ended(most=8), agent, texts)
    if not ended:
        # Bare JSON may come from a script. Anything else was written from some pack.
        return read_on(_current_base(workspace, view, is_a_pack=reply.whole or reply.closeout is not None))
    last = ended[0]
    base = seen.session_base(workspace, view, last)._replace(is_assumed=True)
    reading = read_on(base)
    if reply.closeout is not None:
        return reading
    operations = intake.proposal.pmp_updates
    is_by_name = all(map(_is_by_name, operations))
    if not (_misfits(reading) or (is_by_name and _meaning(workspace, view, reading).conflicts)):
        return reading

    # It may come from a script, or be that session's and wrong.
    current = read_on(_current_base(workspace, view, is_a_pack=True))
    if _misfits(current) or _is_safe_for(last, base, current, operations):
        return current
    message = f"The patch does not fit the last session, {last.id}, and may reach items that it never saw."
    fix = "If it was written for the current state, pass --current. Otherwise name its session."
    return reading.with_findings([_ambiguous(message, fix)])


def _is_safe_for(
    session: SessionRecord, base: Base, reading: Reading, operations: Sequence[Operation]
) -> bool:
    """Whether it would alter only what the session saw or what it names, should that session have written it."""
    if any(map(uses_an_index, operations)):
        return False
    named = named_ids([operation for operation in operations if not writes_lists(operation.path)])
    for change in filter(alters_an_item, reading.submission.draft.changes):
        if session.saw(change.before):
            continue
        # Records and requests name what they change, and any other path to an extension is unseen already.
        is_named = change.key in named or change.section in (s.INVARIANTS, s.DECISIONS, s.EXTENSIONS)
        if not is_named or _may_mean_its_own(session, change.key, base):
            return False
    return True


def _may_mean_its_own(session: SessionRecord, name: str, base: Base) -> bool:
    """Whether the session chose this ID for an item that was then renumbered, or has been reset away."""
    made = base.own_work.origins if base.own_work else {}
    return name in session.new_ids and name not in made


def _read_in_open_sessions(
    workspace: Workspace,
    view: View,
    sessions: list[SessionRecord],
    reply: Reply,
    intake: Intake,
    read_on: ReadOn,
) -> Reading:
    newest = read_on(seen.session_base(workspace, view, sessions[0]))
    appends = reply.closeout is None and all(map(_appends, intake.proposal.pmp_updates))
    # The usual case needs no comparing: additions always mean the same.
    if len(sessions) == 1 or (appends and _only_adds(newest) and not _misfits(newest)):
        return newest
    bases = [seen.session_base(workspace, view, session) for session in sessions]
    return _agree(workspace, view, bases, read_on, _NAME_THE_SESSION)


class _Meaning(NamedTuple):
    """What a reading would do to the current state."""

    changes: str
    conflicts: bool
    is_refused: bool


def _agree(workspace: Workspace, view: View, candidates: list[Base], read_on: ReadOn, fix: str) -> Reading:
    """The reading on the first candidate that fits, unless another would give the reply another meaning."""
    readings = [read_on(base) for base in candidates]
    # A version on which the reply does not even apply is not the one that it was written for.
    fitting = [reading for reading in readings if not _misfits(reading)]
    if len(readings) == 1 or not fitting:
        return readings[0]
    # If the likeliest base does not fit, the reply may just be wrong. Then only additions are safe.
    is_safe = fitting[0] is readings[0] or all(map(_only_adds, fitting))
    if is_safe and len({_meaning(workspace, view, reading) for reading in fitting}) == 1:
        return fitting[0]
    listed = ", ".join(list(dict.fromkeys(base.label for base in candidates))[:8])
    finding = _ambiguous(f"The reply means different things on {listed}.", fix)
    return readings[0].with_findings([finding])


def _meaning(workspace: Workspace, view: View, reading: Reading) -> _Meaning:
    submission = reading.submission
    rebased = rebase_on(workspace.store, Head(view.head.entry, view.state), replace(submission, base=None))
    # Additions mean the same under any IDs.
    masks = {name: f"new {place}" for place, name in enumerate(new_ids(rebased.draft))}
    changes = [
        [change.kind, change.section, change.before, rename(change.after, masks, change.before)]
        for change in rebased.draft.changes
        if not change.only_reorders
    ]
    is_unproven = any(finding.code == Code.AMBIGUOUS_SESSION for finding in submission.facts.findings)
    return _Meaning(canonical(changes), bool(rebased.conflicts), is_unproven or bool(submission.facts.unseen))


def _misfits(reading: Reading) -> bool:
    return any(finding.code in _MISFITS for finding in reading.submission.facts.findings)


def _only_adds(reading: Reading) -> bool:
    return not any(map(alters_an_item, reading.submission.draft.changes))


def _appends(operation: Operation) -> bool:
    return operation.op == "add" and operation.path.endswith("/-") and not uses_an_index(operation)


def _is_by_name(operation: Operation) -> bool:
    """Appending, and naming an item by its ID, mean the same in any version."""
    has_an_id = any(map(ID.fullmatch, s.segments(operation.path)))
    return _appends(operation) or operation.op == "test" or (has_an_id and not uses_an_index(operation))


def _with_rivals(reading: Reading, sessions: list[SessionRecord]) -> Reading:
    own = reading.session.id if reading.session else None
    return reading._replace(rivals=[session for session in sessions if session.id != own])


def _candidates(
    sessions: list[SessionRecord], agent: str | None, texts: Collection[str] = ()
) -> list[SessionRecord]:
    """Those that a reply which names no session may answer. `texts` are the strings of its proposal."""
    own = [session for session in sessions if agent is None or session.agent in (None, agent)]
    return [session for session in own if session.may_be_answered_with(texts)]


def _distinct(sessions: list[SessionRecord]) -> list[SessionRecord]:
    """Of sessions that saw just the same, the first."""
    found: dict[str, SessionRecord] = {}
    for session in sessions:
        own_work = session.id if session.closes else None
        found.setdefault(repr([session.base, session.overlay, session.shown, own_work]), session)
    return list(found.values())


def _ambiguous(message: str, fix: str) -> Finding:
    return Finding(code=Code.AMBIGUOUS_SESSION, message=message, fix=fix)
