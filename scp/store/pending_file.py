"""The stored form of a proposal that waits."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from scp.codes import Code
from scp.errors import DamagedError
from scp.file_names import PENDING_FOLDER
from scp.model.canonical import digest
from scp.store.journal import CONFLICT_MARK
from scp.store.state_file import parse_state
from scp.text.display import visible_json

if TYPE_CHECKING:
    from scp.model.proposed import Pending

_NAME = re.compile(rf"{re.escape(PENDING_FOLDER)}/(p-[0-9a-f]{{12}})(?:\.[0-9a-f]{{8}})?\.json")
_MOST_FILLER = 16_000
_FIX = "Restore it from git, or delete it and propose the change again."


def pending_name(proposal_id: str) -> str:
    return f"{PENDING_FOLDER}/{proposal_id}.json"


def name_beside(proposal: Pending) -> str:
    """A file of its own for one branch's approval or refusal, so that no two branches write to one file."""
    return f"{PENDING_FOLDER}/{proposal.id}.{proposal.digest[:8]}.json"


def id_in_name(name: str) -> str | None:
    """The ID of the proposal whose file this is, if it is one."""
    match = _NAME.fullmatch(name)
    return match[1] if match else None


def standing(files: Mapping[str, Pending]) -> dict[str, Pending]:
    """The one file that counts for each proposal: a refusal, else an approval, else the proposal as it waits."""

    def weight(name: str) -> tuple[bool, bool, bool, str]:
        proposal = files[name]
        return proposal.refusal is not None, proposal.deferred, proposal.approval is not None, name

    winners = {files[name].id: name for name in sorted(files, key=weight)}
    return {name: files[name] for name in winners.values()}


def oldest_first(proposals: list[Pending]) -> list[Pending]:
    return sorted(proposals, key=lambda proposal: (proposal.time, proposal.id))


def in_order(proposals: list[Pending]) -> list[Pending]:
    """Oldest first, but never before a proposal that it follows: clocks differ, and seconds tie."""
    return after_those_followed(oldest_first(proposals))


def after_those_followed(proposals: list[Pending]) -> list[Pending]:
    """In the order given, as far as what each one follows allows."""
    left = {proposal.id: proposal for proposal in proposals}
    ordered = []
    while left:
        ordered.append(left.pop(_next_ready(left)))
    return ordered


def _next_ready(left: dict[str, Pending]) -> str:
    for name, proposal in left.items():
        if left.keys().isdisjoint(proposal.follows):
            return name
    # They follow each other in a ring, so the oldest goes first.
    return next(iter(left))


def pending_bytes(proposal: Pending, *, with_filler: bool = False) -> bytes:
    stored = proposal.stored()
    if proposal.format == 1:
        return _as_json(stored)
    if with_filler:
        stored = {**stored, "filler": _filler(stored)}
    return visible_json(_as_json(stored))


def _filler(stored: Mapping[str, object]) -> str:
    """Half of the file, which no other file shares.

    Two proposals are mostly the same keys, and git takes a deleted file and a new one that are half alike for a
    rename. Reverting a pull request would then conflict with the next one's file. Git compares 64 bytes at a time.
    """
    piece = digest(stored)[:8].ljust(56, ".")
    return piece * (min(len(_as_json(stored)), _MOST_FILLER) // len(piece) + 1)


def _as_json(stored: Mapping[str, object]) -> bytes:
    return json.dumps(stored, indent=2, ensure_ascii=False).encode() + b"\n"


def parse_pending(data: bytes, name: str) -> Pending:
    from pydantic import ValidationError

    from scp.model.finding import problems
    from scp.model.proposed import Pending
    from scp.model.shape import is_well_formed

    if CONFLICT_MARK.search(data):
        fix = f"Keep one side (git checkout --ours {name}, or --theirs), then run `scp merge`."
        raise DamagedError(f"{name} has a git conflict.", fix=fix, code=Code.NEEDS_MERGE, file=name)
    try:
        proposal = Pending.model_validate(parse_state(data, name, _FIX))
    except ValidationError as error:
        place, problem = problems(error)[0]
        if place == ["time"]:
            problem = "must be in UTC, written as 2026-01-31T09:30:00Z"
        raise DamagedError(f"{name}: {'/'.join(place)} {problem}.", fix=_FIX, file=name) from None
    is_its_own = name.endswith(f"{proposal.id}.json") or id_in_name(name) == proposal.id
    if not is_its_own or not all(map(is_well_formed, proposal.changes)):
        raise DamagedError(f"{name} holds a malformed change, or another proposal's ID.", fix=_FIX, file=name)
    return proposal
