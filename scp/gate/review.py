"""What a rule may look at."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from scp.config.load import Config
from scp.model import sections as s
from scp.model.change import Change
from scp.model.decision import Record
from scp.model.draft import Draft
from scp.model.finding import Finding
from scp.model.quotes import CheckedQuote
from scp.model.stored import NumberedItem, Retired, StoredDecision, StoredState

if TYPE_CHECKING:
    from scp.gate.rules.plans import Plan
    from scp.gate.rules.quick_tasks import QuickTask


class Facts(NamedTuple):
    """What is known from outside the two states. It is gathered first, so that the rules stay pure."""

    retired: Retired = {}
    former: Callable[[str], NumberedItem | None] = lambda _: None
    """Gives the item that a retired ID last named."""
    unseen: Collection[tuple[str, str]] = ()
    """The section and key of each removed item that the session's prompt had left out."""
    agent: str | None = None
    also_stored: object = None
    """What the journal will hold besides the draft."""
    imported: bool = False
    """True for items that people wrote elsewhere, which may lack an acceptance criterion."""
    may_be_cut_off: bool = False
    """True for a Markdown closeout, which has no end marker."""
    given_up: Collection[str] = ()
    """The keys of the actions that such a closeout drops in so many words."""
    dropped: Collection[str] = ()
    """The proposal's keys that lost a malformed part."""
    findings: Collection[Finding] = ()
    """What reading the reply, resolving it and checking its evidence have found."""
    earlier_records: Mapping[str, Record] = {}
    """The present record of each imported or amended decision that the draft records again."""
    once_accepted: Collection[str] = ()
    """The imported decisions that are proposed now, and were in force at some earlier version."""
    new_to_author: Collection[str] | None = None
    """In a merge, the keys of the items that the other side has brought. The author could see the rest."""
    commands_skipped: bool = False
    """True for a reader, who runs no named command and so cannot know that one fails."""
    quotes: Collection[CheckedQuote] = ()
    """The draft's new quotes, each with what its source says."""
    extracted: str | None = None
    """The source of the session, if it is an extract."""
    quick_task: "QuickTask | None" = None
    plan: "Plan | None" = None


@dataclass(frozen=True)
class Review:
    before: StoredState
    after: StoredState
    draft: Draft
    config: Config
    facts: Facts

    def under(self, *sections: str) -> Iterator[Change]:
        """The changes to these sections. A mere reordering changes no item and is left out."""
        return (
            change for change in self.draft.changes if change.section in sections and not change.only_reorders
        )

    def is_only_proposed(self, decision: StoredDecision) -> bool:
        """Whether a decision is proposed, and never was in force. No other may be reworded."""
        return decision["status"] == "proposed" and decision["id"] not in self.facts.once_accepted

    @cached_property
    def records(self) -> dict[str, Record]:
        return {record.id: record for record in reversed(self.draft.records)}

    @cached_property
    def new_decisions(self) -> dict[str, Record]:
        """The decisions that can justify a protected change: new in this proposal, and accepted."""
        added = {change.id for change in self.under(s.DECISIONS) if change.kind == "added"}
        return {
            name: record
            for name, record in self.records.items()
            if name in added and record.status == "accepted"
        }

    @cached_property
    def decisions(self) -> dict[str, StoredDecision]:
        """The decisions afterwards, by ID."""
        return {decision["id"]: decision for decision in self.after["decisions"]}

    def by_id(self, letter: str) -> dict[str, NumberedItem]:
        """The items of one kind afterwards, by ID."""
        if letter not in self._by_id:
            self._by_id[letter] = {item["id"]: item for _, item in s.items_with_ids(self.after, letter)}
        return self._by_id[letter]

    @cached_property
    def _by_id(self) -> dict[str, dict[str, NumberedItem]]:
        return {}
