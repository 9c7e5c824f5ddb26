"""What every write hands to the commit."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from scp.engine.route import Route
from scp.engine.workspace import new_id
from scp.gate.named import declared_ids
from scp.gate.review import Facts
from scp.gate.settle import Side
from scp.model.canonical import JsonObject
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.proposed import Approval, Origin, Pending
from scp.model.quotes import CheckedQuote
from scp.model.stored import Purpose, StoredState


class Claims(NamedTuple):
    """Marks a draft as new, so that its evidence and quotes are checked, and holds what its session's rules need."""

    purpose: Purpose = {}
    """The session's own, which decides its extra rules."""
    session: str = ""
    reply: str = ""
    """The whole text, in which a quick task states its intent."""
    state: StoredState | None = None
    """The state that the draft was made from."""
    by_a_model: bool = False
    """True if its corrections must quote a person."""
    quotes: Sequence[CheckedQuote] = ()
    """Those of its plain-text items, which the draft cannot hold."""


@dataclass(frozen=True)
class Submission:
    """A draft, with where it came from and what is known about it."""

    draft: Draft
    route: Route
    base: str | None = None
    """The hash of the entry whose state the draft fits. On any other, and with None, it is rebased."""
    base_version: int | None = None
    facts: Facts = field(default_factory=Facts)
    """The commit adds those that depend on the working tree and on the head."""
    claims: Claims | None = None
    """None for a draft that brings no new evidence, or whose evidence was checked when it was proposed."""
    proposal: JsonObject | None = None
    """As it was sent, for the journal."""
    session: str | None = None
    session_is_assumed: bool = False
    declared: Collection[str] | None = None
    """The IDs that the author chose, and so may have used in prose. None if all count."""
    fingerprint: str | None = None
    """The same for the same proposal, so that sending it again applies nothing twice."""
    id: str = field(default_factory=lambda: new_id("p"))
    author: str | None = None
    """Who proposed it, if that is not who is running this."""
    replaces_hand_edit: bool = False
    borrowed: Mapping[str, Origin] = field(default_factory=dict)
    """The IDs that the draft knows from a branch, which may be other IDs at the head."""
    written_on: str | None = None
    """The hash of the entry that a waiting proposal was written on, which may be another branch's."""
    reserved: Collection[str] = ()
    """IDs that a renumbered item must not take, since later proposals of its branch bring them."""
    keep: Side | None = None
    """The side that wins a conflict. Only a merge sets it."""
    has_arrived: bool = False
    """True when a merge applies a deferred proposal, which is then not deferred again."""
    upgrade: int | None = None
    """The format that it moves the project to."""

    @classmethod
    def of(cls, proposal: Pending, approval: Approval | None = None) -> "Submission":
        """A pending file can be edited, so its changes are always fitted to the head again."""
        return cls(
            proposal.draft,
            Route(proposal.via, proposal.agent, approval, proposal.usage, author=proposal.author),
            facts=Facts(imported=proposal.via == "import"),
            proposal=proposal.proposal,
            session=proposal.session,
            declared=declared_ids(proposal.proposal),
            fingerprint=proposal.fingerprint,
            id=proposal.id,
            author=proposal.author,
            borrowed=proposal.borrowed,
            written_on=None if proposal.deferred else proposal.base,
            upgrade=proposal.upgrade,
        )

    def with_findings(self, findings: Iterable[Finding]) -> "Submission":
        facts = self.facts._replace(findings=[*self.facts.findings, *findings])
        return replace(self, facts=facts)
