"""The change: an item-level difference. Gating, rebasing, reverting and the changelog all work on these."""

from typing import Any, Self, cast

from pydantic import model_validator

from scp.model.base import Frozen
from scp.model.ids import ID
from scp.model.sections import (
    DECISIONS,
    EXTENSIONS,
    ID_PREFIX,
    ITEM_SHAPES,
    LESSONS,
    OBJECTIVE,
    PROTECTED,
    escape,
    is_correction,
    is_list,
    key_of,
    text_of,
)
from scp.model.shown import ShownChange
from scp.model.stored import ChangeKind, StoredChange
from scp.text.display import clip

_INVERSE: dict[ChangeKind, ChangeKind] = {
    "added": "removed",
    "removed": "added",
    "edited": "edited",
    "moved": "moved",
}


class Change(Frozen):
    """One item of one section, keyed by its ID or, where it has none, by its text.

    `at` and `was_at` are its places in the list afterwards and before. A negative place counts from the
    end, so an appended item is still appended when the change is replayed on a longer list. A moved item
    came from `origin`, which is its own section if it was only reordered.
    """

    kind: ChangeKind
    section: str
    key: str
    # What these hold depends on the section. Give them their type where you read their keys.
    before: Any = None
    after: Any = None
    origin: str | None = None
    at: int | None = None
    was_at: int | None = None

    @model_validator(mode="after")
    def _names_real_sections(self) -> Self:
        is_known = is_list(self.section) or self.section in (OBJECTIVE, EXTENSIONS)
        origin_is_known = self.origin is None or (self.kind == "moved" and is_list(self.origin))
        if not (is_known and origin_is_known):
            raise ValueError("it names no section of the state")
        return self

    @property
    def id(self) -> str | None:
        item = self.before if self.kind == "removed" else self.after
        has_id = self.section in ID_PREFIX and isinstance(item, dict) and "id" in item
        if has_id and ID.fullmatch(self.key):
            return self.key
        return None

    @property
    def path(self) -> str:
        if self.id or self.section == EXTENSIONS:
            return f"{self.section}/{escape(clip(self.key, 60))}"
        return self.section

    @property
    def only_reorders(self) -> bool:
        return self.kind == "moved" and self.origin == self.section and self.before == self.after

    @property
    def alters_a_correction(self) -> bool:
        return self.section == LESSONS and is_correction(self.before) and not self.only_reorders

    @property
    def claims_a_correction(self) -> bool:
        return self.section == LESSONS and is_correction(self.after) and not is_correction(self.before)

    @property
    def brings_a_quote(self) -> bool:
        """Whether the item's quote is new, or has to show for the first time that a person said it."""
        if self.section not in ITEM_SHAPES or "quoted" not in (self.after or {}):
            return False
        before = self.before or {}
        is_as_it_was = self.after["quoted"] == before.get("quoted") and text_of(self.after) == text_of(before)
        return self.claims_a_correction or not is_as_it_was

    @property
    def amends(self) -> bool:
        """Whether it gives a recorded decision a new mark of its wording."""
        if self.section != DECISIONS or not (isinstance(self.before, dict) and isinstance(self.after, dict)):
            return False
        return self.after.get("amended") not in (None, self.before.get("amended"))

    @property
    def is_protected(self) -> bool:
        """Whether it takes more than a patch: a decision, a request or a person."""
        return self.alters_a_correction or (self.section in PROTECTED and not self.only_reorders)

    def enters(self, section: str) -> bool:
        return self.section == section and self.kind in ("added", "moved") and self.origin != section

    def inverse(self) -> "Change":
        keyed_by_content = is_list(self.section) and self.kind in ("edited", "moved")
        return Change(
            kind=_INVERSE[self.kind],
            section=self.origin or self.section,
            key=key_of(self.after) if keyed_by_content else self.key,
            before=self.after,
            after=self.before,
            origin=self.section if self.origin else None,
            at=self.was_at,
            was_at=self.at,
        )

    def stored(self) -> StoredChange:
        return cast(StoredChange, {name: value for name, value in self if value is not None})

    def shown(self) -> ShownChange:
        return {**self.stored(), "path": self.path}
