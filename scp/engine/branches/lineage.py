"""Following proposals and their items from one branch to another, where IDs may differ.

A merge entry lists its proposals in `merged`. Each has its `ids` (what its new items are called on this side)
and, where that is not the whole entry, its `landed` draft, so that a later merge can take it on alone.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from scp.errors import DamagedError
from scp.gate.named import declared_ids
from scp.model import sections as s
from scp.model.base import Format
from scp.model.canonical import strings
from scp.model.draft import Draft
from scp.model.entry import Entry
from scp.model.ids import MENTION, retire
from scp.model.proposed import Approval, Origin, Pending
from scp.model.replay import apply
from scp.model.stored import MergedPart
from scp.store.history import RESTORE, Past, WholePast, head_at, replay
from scp.store.protocol import Head

_LOOK_BACK = 200


class Step(NamedTuple):
    """One original proposal, as some branch holds it."""

    about: MergedPart
    draft: Draft
    ids: dict[str, str]
    """Each new item's ID in the proposal, and on this branch."""

    @property
    def id(self) -> str:
        return self.about["id"]

    @property
    def upgrade(self) -> int | None:
        """The format that it moves the project to, if it is an upgrade."""
        return self.about.get("format")

    def origins(self) -> dict[str, Origin]:
        """Where each of its new items comes from, by its ID on this branch."""
        texts = {
            change.id: s.text_of(change.after) for change in self.draft.changes if change.id and change.after
        }
        found = {}
        for own, here in self.ids.items():
            if here in texts:
                found[here] = Origin(proposal=self.id, id=own, text=texts[here])
        return found


def new_ids(draft: Draft) -> list[str]:
    return [change.key for change in draft.changes if change.kind == "added" and change.id]


def describe_proposal(proposal: Entry | Pending) -> MergedPart:
    """What a merge entry says of a proposal."""
    about: MergedPart = {
        "id": proposal.id,
        "time": proposal.time,
        "author": proposal.author,
        "via": proposal.via,
        "agent": proposal.agent,
        "session": proposal.session,
        "fingerprint": proposal.fingerprint,
        "usage": proposal.usage,
        "approval": None,
    }
    if proposal.upgrade:
        about["format"] = proposal.upgrade
    declared = declared_ids(proposal.proposal)
    if declared is not None:
        about["declared"] = sorted(declared.intersection(new_ids(proposal.draft)))
    if proposal.refusal:
        about["refusal"] = proposal.refusal.stored()
    elif proposal.approval:
        about = with_approval(about, proposal.approval, proposal.draft)
    return about


def with_approval(about: MergedPart, approval: Approval, draft: Draft) -> MergedPart:
    """An approved proposal keeps its own changes, which a signature covers."""
    stored = draft.stored()
    return {
        **about,
        "approval": approval.stored(),
        "changes": stored.get("changes", []),
        "records": stored.get("records", []),
        "requests": stored.get("requests", []),
    }


def steps_of(entry: Entry) -> list[Step]:
    """The proposals that an entry holds: its own or, for a merge, those that it brought in."""
    if not entry.merged and len(entry.parents) < 2:
        asked = {new: old for old, new in entry.renamed.items()}
        ids = {asked.get(name, name): name for name in new_ids(entry.draft)}
        return [Step(describe_proposal(entry), entry.draft, ids)]
    try:
        return [_merged_step(entry, part) for part in entry.merged]
    except (KeyError, ValidationError):
        raise DamagedError(
            f"The merge at v{entry.version} does not say what it holds.", fix=RESTORE
        ) from None


def as_proposed(entry: Entry) -> list[Entry]:
    """The entry or, for a merge, a copy for each of its proposals, with that one's author and changes.

    The copies are for showing, and their hashes do not fit them.
    """
    if not entry.merged:
        return [entry]
    copies = []
    for step in steps_of(entry):
        about = step.about
        own: dict[str, object] = {
            "id": step.id,
            "author": str(about.get("author")),
            "agent": about.get("agent"),
            "via": str(about.get("via")),
            "approval": None,
            "merged": [],
        }
        with suppress(ValidationError):
            own["approval"] = Approval.model_validate(about.get("approval"))
        copies.append(entry.copy_with(**own, **dict(step.draft)))
    return copies


def _merged_step(entry: Entry, part: MergedPart) -> Step:
    about: MergedPart = {**part, "id": str(part["id"])}
    ids = TypeAdapter(dict[str, str]).validate_python(about.pop("ids"))
    about.pop("landed", None)
    if "format" in about:
        TypeAdapter(Format).validate_python(about["format"])
    draft = Draft.model_validate(part["landed"]) if len(entry.merged) > 1 else entry.draft
    return Step(about, draft, ids)


def origins(steps: Iterable[Step]) -> dict[str, Origin]:
    """An item that was removed and put back keeps its first origin."""
    found: dict[str, Origin] = {}
    for step in steps:
        found = step.origins() | found
    return found


def used_by(draft: Draft, borrowed: Mapping[str, Origin]) -> dict[str, Origin]:
    """The borrowed IDs that a draft mentions anywhere."""
    if not borrowed:
        return {}
    mentioned = set(MENTION.findall("\n".join(strings(draft.stored()))))
    mentioned.update(change.key for change in draft.changes if change.id)
    mentioned.update(confirmation.id for confirmation in draft.confirmations)
    return {name: origin for name, origin in borrowed.items() if name in mentioned}


def id_at(past: Past, head: Head, origin: Origin) -> str | None:
    """What an item is called at this head. None if its proposal has not landed here."""
    for entry in recent(past, head, origin.proposal):
        if entry.id == origin.proposal and not entry.refusal:
            return entry.renamed.get(origin.id, origin.id)
        for part in entry.merged:
            if part.get("id") == origin.proposal and origin.id in part.get("ids", {}):
                return str(part["ids"][origin.id])
    # Its proposal may have found nothing to do, because the very same item was here already.
    for _, item in s.items_with_ids(head.state, origin.id[:1]):
        if s.text_of(item) == origin.text:
            return item["id"]
    return None


def recent(past: Past, head: Head, mentioning: str) -> Iterator[Entry]:
    """The head may not be in the journal yet, so its own entry is read first, and then the journal."""
    yield head.entry
    if head.entry.parents:
        yield from past.walk(head.entry.parents[0], mentioning=mentioning)


def find_merged_version(store: WholePast, head: Head, name: str) -> tuple[Head, dict[str, Origin]] | None:
    """A version of a branch that was merged lately, and the origins of the IDs that the branch had given out."""
    starts = [head.entry.hash]
    seen: set[str] = set()
    while starts and name not in seen:
        for entry in store.walk(starts.pop(), mentioning='"via":"merge"', limit=_LOOK_BACK):
            for side in set(entry.parents[1:]) - seen:
                seen |= {earlier.hash for earlier in store.walk(side, limit=_LOOK_BACK)}
                starts.append(side)
    if name not in seen:
        return None
    own: list[Entry] = []
    fork = None
    for entry in store.walk(name):
        fork = head_at(store, head, entry.hash, not_before=entry.version)
        if fork:
            break
        own.insert(0, entry)
    state = replay(own, fork.state if fork else None)
    steps = [step for entry in own for step in steps_of(entry)]
    return Head(next(store.walk(name)), state), origins(steps)


def provisional_head(head: Head, step: Step) -> Head:
    """The head as the gate would see it after a step that is not in the journal. Rebase on it; never store it."""
    removed = [change for change in step.draft.changes if change.kind == "removed" and change.id]
    seen = {
        "retired": retire(head.entry.retired, [change.key for change in removed]),
        "changes": [*removed, *head.entry.changes],
        "records": [*step.draft.records, *head.entry.records],
        "merged": [*head.entry.merged, {**step.about, "ids": step.ids}],
    }
    state = apply(head.state, step.draft.changes)
    if step.upgrade:
        state = {**state, "format": max(state["format"], step.upgrade)}
    return Head(head.entry.copy_with(**seen), state)
