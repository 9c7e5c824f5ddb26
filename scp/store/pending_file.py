"""The stored form of a proposal that waits."""

import json

from pydantic import ValidationError

from scp.errors import DamagedError
from scp.model.entry import Pending
from scp.model.finding import problems
from scp.model.shape import is_well_formed
from scp.store.state_file import parse_state

PENDING_FOLDER = ".scp/pending"
_FIX = "Restore it from git, or delete it and propose the change again."


def pending_bytes(proposal: Pending) -> bytes:
    return json.dumps(proposal.stored(), indent=2, ensure_ascii=False).encode() + b"\n"


def parse_pending(data: bytes, name: str) -> Pending:
    try:
        proposal = Pending.model_validate(parse_state(data, name, _FIX))
    except ValidationError as error:
        place, problem = problems(error)[0]
        raise DamagedError(f"{name}: {'/'.join(place)} {problem}.", fix=_FIX, file=name) from None
    if not name.endswith(f"{proposal.id}.json") or not all(map(is_well_formed, proposal.changes)):
        raise DamagedError(f"{name} holds a malformed change, or another proposal's ID.", fix=_FIX, file=name)
    return proposal
