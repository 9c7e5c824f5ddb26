"""A session as it is stored. `SessionRecord` in `engine/sessions.py` says what each part means."""

from scp.model.base import AnyObject, Frozen
from scp.model.change import Change
from scp.model.proposed import Origin
from scp.model.stored import Purpose


class SessionFile(Frozen):
    id: str
    base: str
    version: int
    started_ns: int
    agent: str | None = None
    task: str | None = None
    shown: dict[str, list[str]] = {}
    overlay: list[Change] = []
    borrowed: dict[str, Origin] = {}
    purpose: AnyObject[Purpose] = {}
