"""What a savepoint holds: its machine-readable block."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from scp.codes import Code
from scp.errors import UsageError
from scp.model.base import AnyObject, Format, Frozen, Hash, Text
from scp.model.decision import Record
from scp.model.proposed import Time
from scp.model.stored import StoredState
from scp.text.display import clip, one_line

LINEAGE = 500
"""How many versions back a savepoint can be matched with a journal."""
SHORT_HASH = 12
_NAME = re.compile(r"[^\W_](?:[\w .-]{0,46}\w)?")
_NAME_RULE = "Use up to 48 letters, digits, spaces, dots, dashes and underscores."


def agent_name(name: str | None) -> str:
    """The name as folders spell it. It becomes a path, so it can never be one."""
    name = (name or "").strip()
    if not name:
        raise UsageError("Savepoints belong to an agent.", fix="Give --agent NAME, or set SCP_AGENT.")
    if not is_agent_name(name.lower()):
        message = f'"{clip(one_line(name), 60)}" cannot be an agent\'s name.'
        raise UsageError(message, fix=_NAME_RULE, code=Code.BAD_AGENT_NAME)
    return name.lower()


def is_agent_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name == name.lower()


def _check_name(name: str) -> str:
    if not is_agent_name(name):
        raise ValueError("it cannot be an agent's name")
    return name


AgentName = Annotated[str, AfterValidator(_check_name)]


class Savepoint(Frozen):
    """`identity` is the agent's registry entry when it saved. It is compared, and never imported."""

    format: Format
    id: Annotated[str, StringConstraints(pattern=r"^sp-[0-9a-f]{8}$")]
    project: Text
    agent: AgentName
    handoff_to: AgentName | None = None
    created: Time
    version: int
    lineage: str
    """The start of each journal hash that led to it, newest first."""
    identity: dict[str, object] = {}
    notes: list[Text] = []
    privacy_restricted: bool = False
    restricted: list[Text] = []
    state: AnyObject[StoredState]
    records: list[Record] = []
    prose: Hash
    """The hash of the readable part, without its white space."""

    @property
    def file_name(self) -> str:
        return f"v{self.version}-{self.id}.md"

    def summary(self) -> Mapping[str, object]:
        """What `--json` says of it."""
        own = {"id", "agent", "handoff_to", "created", "version", "privacy_restricted"}
        return {**self.model_dump(include=own), "identity_bearing": bool(self.identity)}
