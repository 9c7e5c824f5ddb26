"""An entry of the journal. Reading one that was checked before needs no pydantic, which a start cannot afford."""

from __future__ import annotations

import json
from collections.abc import Mapping
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, cast

from scp.codes import Code
from scp.errors import DamagedError
from scp.limits import FORMAT
from scp.model.canonical import JsonObject, digest, loads
from scp.model.stored import MergedPart, Retired, StoredDraft, StoredEntry, StoredState, Usage
from scp.text.invisible import escape_invisible

if TYPE_CHECKING:
    from scp.model.change import Change
    from scp.model.confirmation import Confirmation
    from scp.model.decision import Record
    from scp.model.draft import Draft
    from scp.model.proposal import InvariantRequest
    from scp.model.proposed import Approval, EntryModel, Redaction, Refusal

UPGRADE = "upgrade"
"""The `via` of the proposal that moves a project to a newer format."""


class Entry:
    """One line of the journal, in the shape of `EntryModel`. It is shared: never change it in place."""

    def __init__(self, fields: JsonObject, line: str, model: EntryModel | None = None) -> None:
        self.line = line
        """The entry as it is stored, which is what its hash covers."""
        self.digest: str | None = None
        """For a line that a redaction has altered, the digest of its content. Its hash is the original's."""
        self.hash: str = fields["hash"]
        self.parents: list[str] = fields["parents"]
        self.version = int(fields["version"])
        self.state_hash: str = fields["state_hash"]
        self.project: str = fields["project"]
        self.format = int(fields["format"])
        self.id: str = fields["id"]
        self.time: str = fields["time"]
        self.author: str = fields["author"]
        self.via: str = fields["via"]
        self.agent: str | None = fields.get("agent")
        self.session: str | None = fields.get("session")
        self.fingerprint: str | None = fields.get("fingerprint")
        self.proposal: JsonObject | None = fields.get("proposal")
        self.notes: list[str] = fields.get("notes", [])
        self.usage: Usage | None = fields.get("usage")
        self.state: StoredState | None = fields.get("state")
        self.renamed: dict[str, str] = fields.get("renamed", {})
        self.merged: list[MergedPart] = fields.get("merged", [])
        self._fields = fields
        self._model = model
        self._is_a_copy = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entry) and self.line == other.line

    @property
    def _validated(self) -> EntryModel:
        if self._model is None:
            try:
                self._model = _validate(self._fields)
            except ValueError as error:
                message = f"The journal's entry for v{self.version} is damaged: {error}."
                raise DamagedError(message, fix="`scp check` reads the whole journal.") from None
        return self._model

    @cached_property
    def retired(self) -> Retired:
        ranges = self._fields.get("retired", {})
        return {letter: [(int(low), int(high)) for low, high in ranges[letter]] for letter in ranges}

    @cached_property
    def changes(self) -> list[Change]:
        return self._validated.changes

    @cached_property
    def records(self) -> list[Record]:
        return self._validated.records

    @cached_property
    def requests(self) -> list[InvariantRequest]:
        return self._validated.requests

    @cached_property
    def confirmations(self) -> list[Confirmation]:
        return self._validated.confirmations

    @cached_property
    def approval(self) -> Approval | None:
        return self._validated.approval

    @property
    def refusal(self) -> Refusal | None:
        return self._validated.refusal if "refusal" in self._fields else None

    @property
    def redaction(self) -> Redaction | None:
        return self._validated.redaction if "redaction" in self._fields else None

    @property
    def draft(self) -> Draft:
        from scp.model.draft import Draft

        return Draft(
            changes=self.changes,
            records=self.records,
            requests=self.requests,
            confirmations=self.confirmations,
            notes=self.notes,
        )

    @property
    def stored_draft(self) -> StoredDraft:
        """The draft as plain JSON."""
        return self.draft.stored() if self._is_a_copy else cast(StoredDraft, self._fields)

    def copy_with(self, **parts: object) -> Entry:
        """A copy with other parts, which its line and its hash do not fit. It is never stored."""
        other = copy(self)
        vars(other).update(parts, _is_a_copy=True)
        return other

    def fields(self) -> JsonObject:
        """What the line says, without its hash."""
        return _unwrap(loads(self.line))

    @property
    def date(self) -> str:
        return self.time[:10]

    @property
    def upgrade(self) -> int | None:
        """The format that it moves the project to, if it is an upgrade or merges one."""
        if self.refusal:
            return None
        if self.via == UPGRADE or any("format" in part for part in self.merged):
            return self.format
        return None

    @classmethod
    def seal(cls, fields: StoredEntry) -> Entry:
        """Hash the fields. The line starts with the hash and the parents, so a scan need not parse it."""
        ordered = {"hash": digest(fields), "parents": fields["parents"], **fields}
        line = json.dumps(ordered, ensure_ascii=False, separators=(",", ":"))
        model = _validate(ordered)
        return cls(ordered, line if model.format == 1 else escape_invisible(line), model)

    def altered_to(self, fields: JsonObject) -> Entry:
        """The entry with redacted fields, under its old hash.

        They are wrapped in format 2, so that an older release says it is too old, and not that this is damage.
        """
        own = {key: value for key, value in fields.items() if key != "parents"}
        wrapped = {"hash": self.hash, "parents": self.parents, "format": 2, "digest": _content_digest(fields)}
        line = json.dumps({**wrapped, "redacted": own}, ensure_ascii=False, separators=(",", ":"))
        return Entry.parse(escape_invisible(line))

    @classmethod
    def parse(cls, line: str, *, is_surveyed: bool = False) -> Entry:
        """Read a stored line, raising ValueError if it is malformed or not what its hash says.

        The shape of a line that `is_surveyed` has been validated before, so that waits until a model is needed.
        """
        fields = loads(line)
        if not isinstance(fields, dict):
            raise ValueError("it is not a JSON object")
        refuse_newer(fields, "The journal")
        content = _unwrap(fields)
        is_altered = "redacted" in fields
        if is_altered and fields.get("digest") != _content_digest(content):
            raise ValueError("its content does not match its digest")
        if not is_altered and fields.get("hash") != digest(content):
            raise ValueError("its content does not match its hash")
        content["hash"] = fields.get("hash")
        entry = cls(content, line, None if is_surveyed else _validate(content))
        if (entry.state is None) != bool(entry.parents):
            raise ValueError("the first entry, and no other, holds a whole state")
        if is_altered:
            entry.digest = fields["digest"]
        return entry


def _validate(fields: JsonObject) -> EntryModel:
    from scp.model.proposed import validate_entry

    return validate_entry(fields)


def _unwrap(line: JsonObject) -> JsonObject:
    if isinstance(line.get("redacted"), dict):
        return {**line["redacted"], "parents": line.get("parents")}
    return {key: value for key, value in line.items() if key != "hash"}


def _content_digest(fields: JsonObject) -> str:
    """It leaves out the state's hash, which a replay verifies, and which a redaction of another line can move."""
    return digest({key: value for key, value in fields.items() if key != "state_hash"})


def refuse_newer(stored: Mapping[str, object], name: str, newest: int = FORMAT) -> None:
    """`newest` is for a file whose format has a number of its own, and not the project's."""
    number = stored.get("format")
    if type(number) is int and number > newest:
        raise DamagedError(
            f"{name} is in format {number}, and this release reads up to format {newest}. It is untouched.",
            fix="Upgrade scp-continuity from the place that you installed it from.",
            code=Code.NEWER_FORMAT,
        )
