"""Checking a proposal's size and shape before anything is done with it.

- A proposal that cannot be stored within the limits is dropped whole.
- A malformed part is reported and left out. The rest is still gated, so that all findings come together.
"""

from typing import NamedTuple

from pydantic import ValidationError

from scp.codes import Code
from scp.limits import MB, NESTING, PROPOSAL_BYTES
from scp.model.canonical import JsonObject, canonical, nested_deeper
from scp.model.finding import Finding, schema_findings
from scp.model.proposal import Proposal

_Fault = tuple[int | str, ...]
"""Where a proposal is malformed: a key and, if it holds a list, a place in that."""


class Intake(NamedTuple):
    proposal: Proposal
    """Its well-formed parts."""
    findings: list[Finding]
    dropped: frozenset[str] = frozenset()
    """The keys that lost a part."""


def take_in(raw: object) -> Intake:
    """Validate a proposal as it was sent."""
    unstorable = check_storable(raw, "The proposal", PROPOSAL_BYTES)
    if unstorable:
        return Intake(Proposal(), unstorable)
    try:
        return Intake(Proposal.model_validate(raw), [])
    except ValidationError as error:
        faults = {detail["loc"][:2] for detail in error.errors(include_input=False)}
        well_formed = _drop_faults(raw, faults) if isinstance(raw, dict) else {}
        dropped = frozenset(str(fault[0]) for fault in faults if fault)
        return Intake(Proposal.model_validate(well_formed), schema_findings(error, Proposal), dropped)


def check_storable(value: object, what: str, limit: int) -> list[Finding]:
    """What keeps a value from being stored as JSON within the limits."""
    fix = "Send less at a time."
    if nested_deeper(value, NESTING):
        return [Finding(code=Code.TOO_LARGE, message=f"{what} is nested more than {NESTING} deep.", fix=fix)]
    try:
        size = len(canonical(value).encode())
    except (TypeError, ValueError):
        message = f"{what} holds a value that JSON cannot store, such as NaN or half of a Unicode character."
        return [Finding(code=Code.SCHEMA, message=message, fix="Use only text, numbers, lists and objects.")]
    if size > limit:
        return [Finding(code=Code.TOO_LARGE, message=f"{what} is larger than {limit // MB} MB.", fix=fix)]
    return []


def _drop_faults(raw: JsonObject, faults: set[_Fault]) -> JsonObject:
    well_formed: JsonObject = {}
    for key, value in raw.items():
        if (key,) in faults:
            continue
        if isinstance(value, list):
            well_formed[key] = [part for place, part in enumerate(value) if (key, place) not in faults]
        elif (key, 0) not in faults:
            # A list may be written as its one item, whose place is then 0.
            well_formed[key] = value
    return well_formed
