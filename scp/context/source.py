"""What the index is made from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

from scp.config.basics import Basics
from scp.context.marks import file_mark
from scp.model.canonical import digest
from scp.model.stored import StoredState
from scp.repo.handoff_files import APPROVED, list_handoffs
from scp.repo.ignored import find_servable
from scp.repo.stale_items import Since
from scp.store.protocol import Head, Store

if TYPE_CHECKING:
    from scp.model.decision import Record


class Source(NamedTuple):
    """The project as a reader was served it."""

    store: Store
    head: Head
    state: StoredState
    basics: Basics
    records: Mapping[str, Record]
    """Those that the journal does not have yet."""
    find_references: Callable[[Collection[str]], Mapping[str, str]]
    """Gives the permanent references of decisions, by their IDs."""
    watch: Mapping[str, object] | None
    """What lets a hook tell later that nothing has changed. Its marks were taken before the project was read."""
    deferred: Mapping[str, Since]
    """The items that deferred proposals record or confirm."""


class FileMarks(NamedTuple):
    """Each changes when what the index holds of the user's files may."""

    artifacts: dict[str, str]
    handoffs: dict[str, str]
    """Of the absorbed ones."""
    secrets: str
    """Of what the policy has masked in their text."""


def mark_files(source: Source) -> FileMarks:
    root, basics = source.store.root, source.basics
    secrets = digest([basics.secret_patterns, basics.allowed_secrets])
    if root is None:
        return FileMarks({}, {}, secrets)
    artifacts = find_servable(root, [item["path"] for item in source.state["artifacts"]])
    handoffs = list_handoffs(root, basics.handoffs_root, APPROVED)
    return FileMarks(
        {name: file_mark(root / name) for name in artifacts},
        {name: file_mark(root / name) for name in handoffs},
        secrets,
    )
