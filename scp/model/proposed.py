"""The models of a proposal as it is stored: while it waits, and in the journal."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, cast

from pydantic import ConfigDict, Field, StringConstraints, ValidationError

from scp.model.base import AnyObject, Format, Frozen, Hash
from scp.model.canonical import digest
from scp.model.change import Change
from scp.model.confirmation import Confirmation
from scp.model.decision import Record
from scp.model.draft import Draft
from scp.model.entry import UPGRADE
from scp.model.finding import problems
from scp.model.proposal import InvariantRequest
from scp.model.redactor import Redactor
from scp.model.stored import (
    MergedPart,
    Retired,
    StoredApproval,
    StoredDraft,
    StoredRedaction,
    StoredRefusal,
    StoredState,
    Usage,
)

ProposalId = Annotated[str, StringConstraints(pattern=r"^p-[0-9a-f]{12}$")]
Time = Annotated[str, StringConstraints(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")]


class Approval(Frozen):
    """Who approved, and `how`: confirmed at a terminal, by the --yes flag, by a library call, or in a review."""

    by: str
    how: Literal["terminal", "flag", "library", "review"]
    signature: str | None = None
    review: str | None = None
    """The review's address. Only format 2 has approvals by review."""

    def stored(self) -> StoredApproval:
        return cast(StoredApproval, super().stored())


class Refusal(Frozen):
    by: str
    reason: str | None = None
    refused: AnyObject[StoredDraft] = {}

    def stored(self) -> StoredRefusal:
        return cast(StoredRefusal, super().stored())


class Redaction(Frozen):
    """What a redaction altered. It never holds the text."""

    reason: str
    lines: dict[Hash, Hash] = {}
    """The digest of each altered line's new content, by the line's original hash."""
    states: dict[Hash, Hash] = {}
    """The new hash of each of those lines' states, by the old one."""
    proposals: dict[Hash, Hash] = {}
    """The new digest of each altered proposal that waits, by the old one."""
    voids: list[ProposalId] = []
    """The proposals whose signatures no longer fit their words."""

    def stored(self) -> StoredRedaction:
        return cast(StoredRedaction, super().stored())


class Origin(Frozen):
    """Names an item on every branch, whatever ID it has there: the proposal that brought it, and its ID in that."""

    proposal: str
    id: str
    text: str


class Proposed(Frozen):
    """A resolved proposal and where it came from."""

    format: Format
    id: ProposalId
    time: Time
    author: str
    via: str
    agent: str | None = None
    session: str | None = None
    fingerprint: str | None = None
    proposal: dict[str, Any] | None = None
    changes: list[Change] = []
    records: list[Record] = []
    requests: list[InvariantRequest] = []
    confirmations: list[Confirmation] = []
    notes: list[str] = []
    usage: AnyObject[Usage] | None = None
    approval: Approval | None = None

    @property
    def draft(self) -> Draft:
        return Draft(
            changes=self.changes,
            records=self.records,
            requests=self.requests,
            confirmations=self.confirmations,
            notes=self.notes,
        )


class Pending(Proposed):
    """A proposal that waits: for a person's approval or, if `deferred`, to arrive on the trunk.

    It was written on top of the deferred proposals that it `follows`, and has `borrowed` IDs from them.
    """

    base: Hash
    base_version: int
    deferred: bool = False
    follows: list[ProposalId] = []
    borrowed: dict[str, Origin] = {}
    refusal: Refusal | None = None
    filler: str | None = Field(
        None,
        pattern=r"^[0-9a-f.]*$",
        exclude=True,
        description="It only keeps git from seeing a rename. Format 2.",
    )

    @property
    def upgrade(self) -> int | None:
        """The format that it moves the project to, if it is an upgrade."""
        return self.format if self.via == UPGRADE and not self.refusal else None

    def stored(self) -> Mapping[str, object]:
        return {**super().stored(), **self.draft.stored()}

    @property
    def digest(self) -> str:
        return digest(self.stored())

    def redacted(self, redactor: Redactor) -> "Pending":
        """The same object if it holds none of the texts."""
        stored = self.stored()
        redacted = redactor.in_prose(stored)
        return self if redacted == stored else Pending.model_validate(redacted)


class EntryModel(Proposed):
    """One line of the journal. The first holds the whole `state`; a refusal keeps the version."""

    model_config = ConfigDict(title="Entry")

    hash: Hash
    parents: list[Hash] = Field(max_length=2)
    version: int
    state_hash: Hash
    project: str
    state: AnyObject[StoredState] | None = None
    retired: Retired = {}
    renamed: dict[str, str] = {}
    refusal: Refusal | None = None
    merged: list[AnyObject[MergedPart]] = []
    redaction: Redaction | None = None


def validate_entry(fields: Mapping[str, object]) -> EntryModel:
    """Raises ValueError, in plain words, if the fields are no entry."""
    try:
        return EntryModel.model_validate(fields)
    except ValidationError as error:
        place, problem = problems(error)[0]
        raise ValueError(f"{'/'.join(place)} {problem}") from None
