"""How a proposal arrives."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from scp.model.stored import Usage

if TYPE_CHECKING:
    from scp.model.proposed import Approval

ADD = "add"
"""The `via` of `scp add`, whose words are a person's own."""


class Route(NamedTuple):
    """All that a surface says about a write. It holds nothing that could change a rule."""

    via: str
    """The name that the journal records, such as "close" or "mcp"."""
    agent: str | None = None
    approval: Approval | None = None
    """Set when a person has already confirmed, so that nothing need wait."""
    usage: Usage | None = None
    dry_run: bool = False
    author: str | None = None
    """Who proposed it, if that is not the workspace's own user."""
