"""A reply whose base cannot be found, as after `git reset`, or when the local folder is gone.

Its IDs may have named other items. Additions still apply. Anything that removes, edits, moves or cites an
existing item applies only if that item is provably the one that the author saw.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from scp.codes import Code
from scp.engine.branches.lineage import new_ids
from scp.engine.branches.origins import state_in_git
from scp.engine.seen import Base
from scp.engine.workspace import Workspace
from scp.gate.named import named_ids, names_extension, uses_an_index, writes_lists
from scp.gate.unseen import alters_an_item
from scp.model import sections as s
from scp.model.canonical import strings
from scp.model.change import Change
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.ids import ID, MENTION
from scp.model.proposal import Proposal
from scp.model.stored import Item, StoredState
from scp.reply.item_text import item_from_text
from scp.reply.parse import Reply
from scp.text.display import clip, one_line


def judge_lost_base(
    workspace: Workspace, base: Base, reply: Reply, proposal: Proposal, draft: Draft
) -> Finding:
    """An error that names what cannot be proved, or else a warning."""
    problem = f"What the author saw of {base.label} is not known here"
    if any(map(uses_an_index, proposal.pmp_updates)):
        unproven = ["an index"]
    else:
        unproven = list(dict.fromkeys(_Proof(workspace, base, reply, proposal).find_unproven(draft)))
    if unproven:
        return Finding(
            code=Code.AMBIGUOUS_SESSION,
            message=f"{problem}, and the reply relies on it for {', '.join(unproven[:8])}.",
            fix="Close it where it was started. Or start a new session, check that these are the items that "
            "you mean, and name them by ID there.",
        )
    message = f"{problem}. The reply does not rely on it."
    if reply.closeout is not None:
        message = f"{problem}, so an item that the closeout leaves out is kept unless it was surely shown."
    return Finding(code=Code.UNKNOWN_SESSION, severity="warning", message=message)


def free_chosen_ids(workspace: Workspace, base: Base, reply: Reply, proposal: Proposal) -> Base:
    """The stand-in without the items that have since taken an ID which the author gave to a new one.

    The rebase then renumbers the new item, as it does when the base is known.
    """
    proof = _Proof(workspace, base, reply, proposal)
    pointed_at = {part for operation in proposal.pmp_updates for part in s.segments(operation.path)}
    state = base.state
    for name in _chosen_ids(reply, proposal):
        found = s.find(state, name) if name and name not in pointed_at else None
        if found and not proof.is_the_same(found[1]):
            section, holder = found
            state = s.with_items(state, section, [item for item in s.items(state, section) if item != holder])
    return base if state is base.state else base._replace(state=state, hash=None)


def _chosen_ids(reply: Reply, proposal: Proposal) -> Iterator[str | None]:
    """The ID of each item that it brings as new. One that it adds under a status may be a move instead."""
    if reply.closeout is not None:
        from scp.reply.pack_text import read_pack

        yield from (record.get("id") for record in read_pack(reply.closeout).records)
    yield from (decision.id for decision in proposal.new_decisions)
    for request in proposal.invariant_change_request:
        if request.current_text is None:
            yield request.invariant_id
    for operation in proposal.pmp_updates:
        section = operation.path.rpartition("/")[0]
        if operation.op != "add" or section not in s.ID_PREFIX or section in (s.DONE, s.DOING, s.BLOCKED):
            continue
        item = operation.value
        if isinstance(item, str):
            item = item_from_text(section, item)
        if isinstance(item, dict) and ID.fullmatch(str(item.get("id"))) and item.get("text"):
            yield item["id"]


@dataclass
class _Proof:
    workspace: Workspace
    base: Base
    reply: Reply
    proposal: Proposal

    def find_unproven(self, draft: Draft) -> Iterator[str]:
        for change in filter(alters_an_item, draft.changes):
            if not self._is_meant(change):
                yield _name(change)
        for name in _cited(draft):
            found = s.find(self.base.state, name)
            if found and not self.is_the_same(found[1]):
                yield name

    def _is_meant(self, change: Change) -> bool:
        operations = self.proposal.pmp_updates
        if change.section == s.EXTENSIONS:
            return names_extension(operations, change.key)
        if self.base.session and self.base.session.saw(change.before):
            return True
        if change.section == s.OBJECTIVE:
            return False
        if self.reply.closeout is not None:
            # It restates every item, so a difference may be no edit at all, but how the item read to its author.
            return self._is_quoted(change.before)
        # Records and requests name what they change.
        # A list that is written out again restates its items, as a closeout does.
        pointed = [operation for operation in operations if not writes_lists(operation.path)]
        is_named = change.key in named_ids(pointed) or change.section in (s.INVARIANTS, s.DECISIONS)
        return is_named and self.is_the_same(change.before)

    def is_the_same(self, item: Item) -> bool:
        """Whether the item's key meant this very item to the author."""
        if self.base.trusts_ids:
            return True
        if self.base.session and self.base.session.saw(item):
            return True
        return self._is_quoted(item) or item in self._known_items

    def _is_quoted(self, item: Item) -> bool:
        text = s.text_of(item)
        line = one_line(f"{s.id_of(item)}: {text}" if s.id_of(item) else text)
        if self.reply.closeout is not None:
            return line in self.reply.closeout
        return any(said == text or said.startswith(line) for said in strings(self.reply.proposal))

    @cached_property
    def _known_items(self) -> list[Item]:
        states = self._known_states
        return [
            item for state in states for section in s.list_sections(state) for item in s.items(state, section)
        ]

    @cached_property
    def _known_states(self) -> list[StoredState]:
        """The session's own state, if git has it, and the first state, whose IDs mean the same on every branch."""
        store = self.workspace.store
        first = next(store.chain(store.load().entry.hash)).state
        own = state_in_git(store, self.base.session.base) if self.base.session else None
        return [state for state in (own, first) if state]


def _cited(draft: Draft) -> list[str]:
    """The IDs that the draft's new text and links bring up, other than its own."""
    earlier = MENTION.findall("\n".join(strings([change.before for change in draft.changes])))
    written = [[change.after for change in draft.changes], [record.stored() for record in draft.records]]
    cited = MENTION.findall("\n".join(strings(written)))
    return sorted(set(cited) - set(earlier) - set(new_ids(draft)))


def _name(change: Change) -> str:
    if change.id or not s.is_list(change.section):
        return change.id or change.path
    return f'"{clip(one_line(s.text_of(change.before)), 40)}"'
