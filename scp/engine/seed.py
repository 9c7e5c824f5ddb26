"""What a project starts from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from scp.codes import Code
from scp.errors import InputError
from scp.model.canonical import JsonObject
from scp.model.warnings import warning
from scp.store.state_file import parse_state
from scp.text.display import clip
from scp.text.encoding import decode

if TYPE_CHECKING:
    from scp.model.finding import Finding


class Seed(NamedTuple):
    """A first state and its decision records, as they were given. The gate has not seen them yet."""

    document: Any
    records: Sequence[JsonObject] = ()
    findings: list[Finding] = []


def read_seed(data: bytes, name: str) -> Seed:
    """A state, or a Project Memory Pack with any decision records."""
    from scp.reply.pack_items import state_from_pack
    from scp.reply.pack_text import read_pack

    text = decode(data, name)
    if text.lstrip()[:1] in ("{", "[") or name.lower().endswith(".json"):
        return Seed(parse_state(data, name, "Correct the file."))
    pack = read_pack(text)
    fix = "`scp template pack` prints a pack to fill in."
    if not pack.numbers:
        raise InputError(f"{name} is neither a state nor a memory pack.", fix=fix, file=name)
    if len(set(pack.numbers)) < len(pack.numbers):
        raise InputError(f"{name} gives a section of the pack twice.", fix=fix, file=name)
    warnings = []
    for line in pack.unplaced[:20]:
        message = f"This line is in no list of the pack, and was not recorded: {clip(line.text, 80)}"
        warnings.append(warning(Code.IGNORED_TEXT, message, file=name, line=line.number))
    return Seed(state_from_pack(pack), pack.records, warnings)
