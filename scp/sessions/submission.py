"""What every route hands to the commit pipeline."""

from collections.abc import Callable
from dataclasses import dataclass, field

from scp.gate.review import Facts
from scp.model.canonical import Doc
from scp.model.draft import Draft
from scp.model.entry import Approval
from scp.model.finding import Finding
from scp.sessions.tickets import Ticket
from scp.sessions.workspace import new_id


@dataclass(frozen=True)
class Route:
    """How a proposal arrives."""

    via: str
    agent: str | None = None
    approval: Approval | None = None
    """Set when a person has already confirmed, so that nothing need wait."""
    usage: Doc | None = None
    dry_run: bool = False
    checks: Callable[[Ticket, Draft], list[Finding]] | None = None
    """Checks for a special kind of session. They run outside the lock and are weighed with the gate's."""


@dataclass(frozen=True)
class Submission:
    draft: Draft
    route: Route
    base: str | None = None
    """The hash of the entry whose state the draft fits. On any other, and with None, it is rebased."""
    base_version: int | None = None
    facts: Facts = field(default_factory=Facts)
    """The pipeline adds those that depend on the head."""
    proposal: Doc | None = None
    session: str | None = None
    fingerprint: str | None = None
    """The same for the same proposal, so that sending it again applies nothing twice."""
    id: str = field(default_factory=lambda: new_id("p"))
    author: str | None = None
    """Who proposed it, if that is not who is running this."""
    replaces_hand_edit: bool = False
