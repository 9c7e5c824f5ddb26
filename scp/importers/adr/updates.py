"""Fitting the records that were read to the decisions that the project has."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from scp.codes import Code
from scp.gate.resolve import as_superseded
from scp.importers.adr.directory import Directory
from scp.importers.adr.doubts import date_of, folder_orders, report_doubts
from scp.importers.adr.earlier_imports import earlier_imports
from scp.importers.adr.record import Adr, Parts
from scp.importers.adr.rewording import says_the_same
from scp.importers.adr.titles import file_name_says
from scp.model.amendment import amend, wording_of
from scp.model.decision import Record
from scp.model.finding import Finding
from scp.model.ids import IdPool, is_retired
from scp.model.stored import Retired, StoredDecision, StoredState
from scp.model.warnings import warning
from scp.text.display import count

_IN_PLAY = ("accepted", "proposed")
_NOT_IN_THE_FILE = {"supersedes", "paths", "amended", "amended_because"}


@dataclass(frozen=True)
class Merged:
    decisions: list[StoredDecision]
    """The state's whole list afterwards."""
    changed: list[Record]
    read: list[Record]
    """One for each record that was read, changed or not."""
    findings: list[Finding]


def merge(
    read: Sequence[Adr],
    state: StoredState,
    retired: Retired,
    recorded: Mapping[str, Record],
    has_left: Callable[[Record], bool],
    once_accepted: Collection[str],
    amend_because: str | None = None,
) -> Merged:
    """Give each record an ID, and work out which decisions are new, changed or superseded.

    `recorded` has the imported decisions in the state's order, each with the status that it has now.
    `once_accepted` are those among them that are proposed now, and were in force before.
    With `amend_because`, an edited record amends its decision. Without, it supersedes it.
    """
    earlier = earlier_imports(read, recorded, has_left, by_number=amend_because is not None)
    return _Merge(read, state, recorded, earlier, once_accepted, amend_because).run(retired)


class _Merge:
    def __init__(
        self,
        read: Sequence[Adr],
        state: StoredState,
        recorded: Mapping[str, Record],
        earlier: dict[int, Record],
        once_accepted: Collection[str],
        amend_because: str | None,
    ) -> None:
        self.read = read
        self.state = state
        self.recorded = recorded
        self.earlier = earlier
        self.once_accepted = once_accepted
        self.amend_because = amend_because
        self.items = {item["id"]: item for item in state["decisions"]}
        self.records = dict(recorded)
        self.findings: list[Finding] = []

    def run(self, retired: Retired) -> Merged:
        names = self._names(retired)
        orders = folder_orders(self.read)
        for place, (adr, name) in enumerate(zip(self.read, names, strict=True)):
            self._take(adr, name, date_of(adr, orders[adr.source]), self.earlier.get(place))
        self._link(names)
        changed = [record for name, record in self.records.items() if self._has_changed(name, record)]
        for adr, name in zip(self.read, names, strict=True):
            record = self.records[name]
            if self._has_changed(name, record):
                self.findings += report_doubts(adr, date_of(adr, orders[adr.source]), record.status)
        decisions = {**self.items, **{record.id: record.brief() for record in changed}}
        return Merged(
            list(decisions.values()), changed, [self.records[name] for name in names], self.findings
        )

    def _has_changed(self, name: str, record: Record) -> bool:
        return record != self.recorded.get(name)

    def _names(self, retired: Retired) -> list[str]:
        """A record keeps the ID that it has. A new one takes its own number where that is free."""
        names = {
            place: old.id
            for place, old in self.earlier.items()
            if self.amend_because or not self._is_rewritten(self.read[place], old)
        }
        ids = IdPool(self.state, retired)
        taken = set(self.items)
        for place, adr in enumerate(self.read):
            wanted = f"D{adr.number}"
            if (
                place not in names
                and adr.number is not None
                and wanted not in taken
                and not is_retired(retired, wanted)
            ):
                names[place] = wanted
                taken.add(wanted)
                ids.reserve(wanted)
        moved = []
        for place, adr in enumerate(self.read):
            if place not in names:
                names[place] = ids.take("D")
                if adr.number is not None and place not in self.earlier:
                    moved.append(f"{adr.number} is {names[place]}")
        if moved:
            listed = ", ".join(moved[:8]) + (", …" if moved[8:] else "")
            message = f"{count(len(moved), 'record')} had a number that was taken: {listed}."
            self.findings.append(Finding(code=Code.NUMBER_TAKEN, severity="info", message=message))
        return [names[place] for place in range(len(self.read))]

    def _is_rewritten(self, adr: Adr, old: Record) -> bool:
        """A record that is retired in the same edit only takes its new status, whatever note came with that."""
        is_open_to_change = self._is_only_proposed(old) or old.superseded_by is not None
        return (
            not is_open_to_change and (adr.status or "accepted") in _IN_PLAY and not says_the_same(adr, old)
        )

    def _is_only_proposed(self, record: Record) -> bool:
        return record.status == "proposed" and record.id not in self.once_accepted

    def _take(self, adr: Adr, name: str, date: str | None, old: Record | None) -> None:
        status = adr.status or "accepted"
        parts: Parts = {"decision": adr.title, **adr.parts}
        record = Record(
            id=name,
            date=date,
            title=adr.title,
            status=status,
            source=adr.source,
            source_hash=adr.text_hash,
            body=adr.body,
            **parts,
        )
        if old is None:
            self.records[name] = record
        elif old.id != name:
            self.records[name] = record
            self._supersede(old.id, name)
        elif self._is_only_proposed(old) and adr.text_hash != old.source_hash:
            self.records[name] = record.model_copy(update=old.model_dump(include=_NOT_IN_THE_FILE))
        else:
            # What has a successor stays retired, though its file may never hear of it.
            facts = {
                "source": adr.source,
                "date": old.date or date,
                "status": old.status if old.superseded_by else status,
            }
            self.records[name] = old.model_copy(update=facts)
            if self.amend_because and self._is_rewritten(adr, old):
                wording = {**wording_of(record), "paths": old.paths, "topics": record.topics or old.topics}
                self.records[name] = amend(self.records[name], wording, self.amend_because)
            elif old.superseded_by and status in _IN_PLAY and not says_the_same(adr, old):
                message = f"Its text changed, but {name} is superseded by {old.superseded_by}, so the change is left."
                fix = "Write a new record."
                self.findings.append(
                    warning(Code.SOURCE_CHANGED, message, fix, file=adr.source, line=adr.line)
                )

    def _directory(self, names: list[str]) -> Directory:
        """All that a record may refer to: the others that were read, and earlier imports from other files."""
        directory = Directory(name for name in self.items if name not in self.recorded)
        sources = {adr.source for adr in self.read}
        for adr, name in zip(self.read, names, strict=True):
            directory.add(name, adr.source, adr.number, adr.title)
        newest = {old.source: old for old in self.recorded.values() if old.source not in sources}
        for source, old in newest.items():
            if old.id not in names:
                directory.add(old.id, source or "", file_name_says(source or "").number, old.title or "")
        return directory

    def _link(self, names: list[str]) -> None:
        directory = self._directory(names)
        named = list(zip(self.read, names, strict=True))
        for adr, name in named:
            if adr.status not in ("superseded", "deprecated"):
                continue
            for reference in adr.links.successors:
                successor = directory.find(reference, name)
                if successor:
                    self._supersede(name, successor, adr.status)
                    break
        for adr, name in named:
            if adr.status == "rejected":
                continue
            for reference in adr.links.predecessors:
                other = directory.find(reference, name)
                if other and (adr.status != "proposed" or self._item(other)["status"] == "superseded"):
                    self._supersede(other, name)
        for adr, name in named:
            record = self.records[name]
            if record.status == "superseded" and not record.superseded_by and self._has_changed(name, record):
                message = "It is superseded, and its successor is not among the records."
                fix = "Link to the successor's file, and import both."
                self.findings.append(
                    warning(Code.UNKNOWN_SUCCESSOR, message, fix, file=adr.source, line=adr.line)
                )

    def _item(self, name: str) -> StoredDecision:
        return self.records[name].brief() if name in self.records else self.items[name]

    def _supersede(self, name: str, successor: str, status: str = "superseded") -> None:
        """The first successor stands, and a link that would close a loop is dropped."""
        later: str | None = successor
        seen = set()
        while later and later not in seen:
            seen.add(later)
            later = self._item(later).get("superseded_by")
        if name in seen or "superseded_by" in self._item(name):
            return
        if name in self.records:
            self.records[name] = self.records[name].model_copy(
                update={"status": status, "superseded_by": successor}
            )
        elif successor not in self.items and self.records[successor].status == "accepted":
            self.items[name] = as_superseded(self.items[name], successor)
        else:
            return
        record = self.records.get(successor)
        if status == "superseded" and record and name not in record.supersedes:
            self.records[successor] = record.model_copy(update={"supersedes": [*record.supersedes, name]})
