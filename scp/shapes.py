"""The types of the dicts that the library returns, and of a rule. They are for annotations."""

from typing import TypedDict

from scp.model.review import Rule
from scp.model.shown import ShownChange as Change
from scp.model.shown import ShownContext as Context
from scp.model.shown import ShownEntry as Entry
from scp.model.shown import ShownFound as Item
from scp.model.shown import ShownHit as Hit
from scp.model.shown import ShownPending as Pending
from scp.model.shown import ShownStory as ItemHistory
from scp.model.stored import StoredState

__all__ = [
    "Change",
    "Context",
    "Entry",
    "Hit",
    "Item",
    "ItemHistory",
    "Pending",
    "ProjectPending",
    "Rule",
    "Snapshot",
]


class Snapshot(TypedDict):
    version: int
    state: StoredState


class ProjectPending(Pending):
    project: str
