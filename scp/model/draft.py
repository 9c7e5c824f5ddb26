"""A draft: a proposal resolved into changes, which is all that the gate and the journal need."""

from scp.model.base import Frozen
from scp.model.canonical import Doc
from scp.model.change import Change
from scp.model.decision import Record
from scp.model.proposal import InvariantRequest


class Draft(Frozen):
    """The changes, the decisions and requests that justify them, and the author's own notes."""

    changes: list[Change] = []
    records: list[Record] = []
    requests: list[InvariantRequest] = []
    notes: list[str] = []

    def stored(self) -> Doc:
        parts = {
            "changes": [change.stored() for change in self.changes],
            "records": [record.stored() for record in self.records],
            "requests": [request.stored() for request in self.requests],
            "notes": self.notes,
        }
        return {name: part for name, part in parts.items() if part}
