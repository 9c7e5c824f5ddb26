"""A whole journal, read once into memory from a file's bytes or from a store."""

from scp.codes import Code
from scp.file_names import JOURNAL_FILE
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.store.entries import Entries
from scp.store.history import RESTORE
from scp.store.journal import (
    CONFLICT_MARK,
    FORKED,
    ORPHAN_FIX,
    UNNAMED,
    UNREDACTED,
    describe_damage,
    numbered_lines,
)
from scp.store.protocol import Store

_MOST_DAMAGE = 20
_MERGE = "Run `scp merge`, and commit the result."


class Ledger(Entries):
    def __init__(self) -> None:
        super().__init__()
        self.damage: list[Finding] = []
        """The lines that cannot be read."""

    @classmethod
    def of_file(cls, data: bytes, checked: Entries | None = None) -> "Ledger":
        """Every line but the `checked` ones is checked."""
        ledger = cls()
        for number, line in numbered_lines(data):
            try:
                ledger.add_line(line, number, checked)
            except ValueError as error:
                if len(ledger.damage) < _MOST_DAMAGE:
                    ledger.damage.append(_unreadable_line(line, number, error))
        return ledger

    @classmethod
    def of_store(cls, store: Store, end: str) -> "Ledger":
        ledger = cls()
        for entry in store.chain(end):
            ledger.add(entry)
        return ledger

    def place(self, entry: Entry) -> dict[str, str | int]:
        """The `file` and `line` of a finding about this entry."""
        line = self.survey.line_numbers.get(entry.hash)
        return {"file": JOURNAL_FILE, "line": line} if line else {}

    def problems(self) -> list[Finding]:
        """Why the entries are not one history, if they are not."""
        if self.damage:
            return self.damage
        orphans = self.survey.orphans
        if orphans:
            message = "This entry follows one that the journal lacks."
            return [self._at(orphans[0], Code.DAMAGED, message, ORPHAN_FIX)]
        tips = self.survey.tips
        if len(tips) > 1:
            return [self._at(tips[-1], Code.NEEDS_MERGE, FORKED, _MERGE)]
        for name in self.survey.unredacted:
            return [self._at(name, Code.NEEDS_MERGE, UNREDACTED, _MERGE)]
        for name in self.survey.unnamed:
            return [self._at(name, Code.DAMAGED, f"This line of the journal is damaged: {UNNAMED}.", RESTORE)]
        if not tips:
            message = f"{JOURNAL_FILE} holds no entry."
            return [Finding(code=Code.DAMAGED, message=message, fix=RESTORE, file=JOURNAL_FILE)]
        return []

    def _at(self, name: str, code: Code, message: str, fix: str) -> Finding:
        return Finding(code=code, message=message, fix=fix).model_copy(update=self.place(self[name]))


def _unreadable_line(line: bytes, number: int, error: ValueError) -> Finding:
    if CONFLICT_MARK.match(line):
        message = "The journal has a git conflict."
        return Finding(code=Code.NEEDS_MERGE, message=message, fix=_MERGE, file=JOURNAL_FILE, line=number)
    message = f"This line of the journal is damaged: {describe_damage(error)}."
    return Finding(code=Code.DAMAGED, message=message, fix=RESTORE, file=JOURNAL_FILE, line=number)
