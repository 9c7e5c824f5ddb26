"""Rebuilding what an author saw: a session's state with its own later work, a version, or a rendered page."""

import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scp.engine.branches.lineage import Step, find_merged_version, origins, steps_of
from scp.engine.sessions import SessionRecord
from scp.engine.view import View
from scp.engine.workspace import Workspace
from scp.gate.rebase import rebase
from scp.gate.unseen import Shown
from scp.model import sections as s
from scp.model.change import Change
from scp.model.draft import Draft
from scp.model.ids import retire
from scp.model.proposed import Origin
from scp.model.replay import apply
from scp.model.stored import Retired, StoredState
from scp.render.layout import INTERFACES_HEADING, heading_of
from scp.render.pack import candidates, page_selection
from scp.store import history
from scp.store.pages import pack_text
from scp.store.protocol import Head


class OwnWork(NamedTuple):
    """What a session's earlier closes have brought."""

    started_with: StoredState
    origins: Mapping[str, Origin]
    """Of its new items, by their IDs."""
    renamed: Mapping[str, str]
    """The IDs that they were given in place of those that it chose."""


class Base(NamedTuple):
    """The state that a proposal was written against, and how much of it was shown."""

    state: StoredState
    retired: Retired
    hash: str | None
    """Of the entry that records this very state, if one does."""
    label: str
    """What a message calls it."""
    shown: Shown | None = None
    """None for a script, which had no pack."""
    session: SessionRecord | None = None
    borrowed: Mapping[str, Origin] = {}
    own_work: OwnWork | None = None
    reached: int | None = None
    """The version that the session's last close made."""
    is_lost: bool = False
    """True if what the author saw cannot be found, so that `state` only stands in for it."""
    trusts_ids: bool = False
    """True for an agent that gave no session. None is lost then, and it knows the IDs from its tools."""
    is_assumed: bool = False
    """True if the session has ended and the reply does not name it. Its agent and purpose then do not count."""

    @property
    def version(self) -> int:
        return self.session.version if self.session else self.state["version"]


def current_base(view: View) -> Base:
    label = f"v{view.head.version}"
    return Base(view.state, view.head.entry.retired, view.base, label, borrowed=view.borrowed)


def with_default_pack(workspace: Workspace, view: View, base: Base) -> Base:
    """For an author who had some pack of the base, which is taken to be the default one."""
    from scp.engine.scopes import find_required
    from scp.render.budget import fit_pack, in_every_pack
    from scp.render.merit import Focus

    state = view.inherited.add_to(base.state)
    focus = Focus(required=find_required(workspace.root, state))
    shown = fit_pack(state, view.config.policy.budget, focus).shown
    if s.INVARIANTS in shown:
        # Which scoped ones it held depends on the files of that day.
        shown[s.INVARIANTS] = in_every_pack(base.state)[s.INVARIANTS]
    return base._replace(shown=shown)


def has_version(workspace: Workspace, view: View, version: int) -> bool:
    return version <= view.head.version and _head_at(workspace, view, version) is not None


def version_bases(workspace: Workspace, view: View, version: int, left_out: frozenset[int]) -> list[Base]:
    """A version that no session on record was shown. `left_out` is what the reply says of its pack's cuts."""
    head = _head_at(workspace, view, version)
    if head is None or _was_claimed_later(workspace, view, head):
        return [unknown_base(workspace, view, f"v{version}", version)]
    bases = [_recorded_base(view, head)]
    if version == view.head.version and view.overlay:
        # Deferred proposals and a hand edit raise no number, so the pack may be older than they are.
        label = f"v{version} without what is deferred or edited by hand"
        bases.append(Base(head.state, head.entry.retired, head.entry.hash, label))
    bases = [with_default_pack(workspace, view, base) for base in bases]
    return [base if has_these_cuts(base, left_out) else without_trust(base) for base in bases]


def without_trust(base: Base) -> Base:
    """For a base whose pack may have been another: an item that a closeout lacks may never have been in it."""
    from scp.render.budget import in_every_pack

    return base._replace(shown=in_every_pack(base.state))


def has_these_cuts(base: Base, left_out: frozenset[int]) -> bool:
    """Whether the base's pack can be the one whose lists said "N more left out" with these numbers."""
    counts = {
        section: len(candidates(base.state, section)) - len(keys)
        for section, keys in (base.shown or {}).items()
    }
    # The named lists that a pack hides whole share one note.
    hidden = [number for section, number in counts.items() if heading_of(section) == INTERFACES_HEADING]
    unexplained = left_out - set(counts.values())
    return not unexplained or (len(unexplained) == 1 and max(unexplained) <= sum(hidden))


def page_base(workspace: Workspace, view: View, versions: Sequence[int], checksum: int) -> Base | None:
    """The version whose rendered pack has this checksum."""
    for version in versions:
        head = _head_at(workspace, view, version)
        if head and zlib.crc32(pack_text(head.state, view.config.settings.paths).encode()) == checksum:
            shown = {
                section: list(map(s.key_of, items)) for section, items in page_selection(head.state).items()
            }
            return Base(head.state, head.entry.retired, head.entry.hash, f"v{version}", shown)
    return None


def unknown_base(workspace: Workspace, view: View, name: str, version: int | None) -> Base:
    """For a session or version of which nothing is on record. The version that it names is the best stand-in."""
    from scp.render.budget import in_every_pack

    head = None if version is None else _head_at(workspace, view, version)
    base = _recorded_base(view, head) if head else current_base(view)
    return base._replace(label=name, shown=in_every_pack(base.state), is_lost=True)


def session_base(workspace: Workspace, view: View, session: SessionRecord) -> Base:
    """The session's version, with what its own closes have changed since."""
    store = workspace.store
    label = f"{session.id} (v{session.version})"
    borrowed = session.borrowed
    own_work = []
    head = None
    if session.version <= view.head.version:
        head = history.head_at(store, view.head, session.base, not_before=session.version)
    if head:
        own_work = _own_work(workspace, view, session)
    else:
        merged = find_merged_version(store, view.head, session.base)
        if merged is None:
            return _lost_base(view, session, label)
        head, from_branch = merged
        borrowed = from_branch | borrowed

    state = apply(head.state, session.overlay)
    exact = None if session.overlay else session.base
    base = Base(state, head.entry.retired, exact, label, session.shown, session, borrowed)
    for version, step in own_work:
        base = _after_own_close(base, step, version)
    if not own_work:
        return base
    return base._replace(own_work=_sum_up(session, state, [step for _, step in own_work]))


def _sum_up(session: SessionRecord, started_with: StoredState, steps: list[Step]) -> OwnWork:
    made = origins(steps)
    chosen_ids = {given: chosen for step in steps for chosen, given in step.ids.items()}
    # A proposal that waited or was deferred is stored renumbered, so only the session knows what it chose.
    chosen_ids |= {given: chosen for chosen, given in session.new_ids.items()}
    renamed = {chosen: given for given, chosen in chosen_ids.items() if given != chosen and given in made}
    return OwnWork(started_with, made, renamed)


def _own_work(workspace: Workspace, view: View, session: SessionRecord) -> list[tuple[int | None, Step]]:
    """The session's accepted proposals, oldest first, each with its version. A deferred one has none."""
    entries = workspace.store.walk(view.head.entry.hash, mentioning=session.id, stop=session.base)
    found: list[tuple[int | None, Step]] = []
    for entry in reversed(list(entries)):
        found += [(entry.version, step) for step in steps_of(entry)]
    found += [(None, step) for step in view.deferred]
    return [(version, step) for version, step in found if step.about.get("session") == session.id]


def _after_own_close(base: Base, step: Step, version: int | None) -> Base:
    """The author knows what it changed, and not what others had changed in the same items."""
    # A reply that named no session may have been another chat's. This one then has the old words still.
    own = Draft(changes=[change for change in step.draft.changes if not _is_unseen_edit(base, change)])
    changes = rebase(own, base.state, {}, lambda _: None, keep="branch").draft.changes
    shown = {section: list(keys) for section, keys in (base.shown or {}).items()}
    for change in step.draft.changes:
        if change.after is None or not s.is_list(change.section):
            continue
        keys = shown.setdefault(
            change.section, [s.key_of(item) for item in s.items(base.state, change.section)]
        )
        # Nor do such a reply's new items count as shown.
        if base.session and base.session.saw(change.after):
            keys.append(s.key_of(change.after))
    removed = [change.key for change in changes if change.kind == "removed" and change.id]
    return base._replace(
        state=apply(base.state, changes),
        retired=retire(base.retired, removed),
        hash=None,
        shown=shown,
        borrowed={**base.borrowed, **origins([step])} if version is None else base.borrowed,
        reached=version,
    )


def _is_unseen_edit(base: Base, change: Change) -> bool:
    return change.kind == "edited" and base.session is not None and not base.session.saw(change.after)


def _lost_base(view: View, session: SessionRecord, label: str) -> Base:
    """The current state stands in. An item counts as shown if the session's pack held just this item."""
    shown = {
        section: [s.key_of(item) for item in s.items(view.state, section) if session.saw(item)]
        for section in s.list_sections(view.state)
    }
    return current_base(view)._replace(label=label, shown=shown, session=session, is_lost=True)


def _recorded_base(view: View, head: Head) -> Base:
    """The newest version is served with its overlay, so that is what its pack held."""
    if head.entry.hash == view.head.entry.hash:
        return current_base(view)
    return Base(head.state, head.entry.retired, head.entry.hash, f"v{head.version}")


def _head_at(workspace: Workspace, view: View, version: int) -> Head | None:
    if version > view.head.version:
        return None
    return history.head_at(workspace.store, view.head, version, not_before=version)


def _was_claimed_later(workspace: Workspace, view: View, head: Head) -> bool:
    """Whether a closeout called itself this version and landed as a later one. Its chat still uses that number."""
    entries = workspace.store.walk(view.head.entry.hash, mentioning='"pack_version"', stop=head.entry.hash)
    return any((entry.proposal or {}).get("pack_version") == head.version for entry in entries)
