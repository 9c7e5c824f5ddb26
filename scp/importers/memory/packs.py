"""Taking a Resume Pack into a project that exists.

1. A pack that comes back is compared with the one that its version gave. A line that was not edited says nothing.
2. An item that the project has follows its line, in what has not changed here since. Finished work stays so.
3. Any other item is new.
4. Nothing is removed, and nothing protected is edited. Whatever is not followed is listed.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from scp.engine.view import View
from scp.handoffs.resume_pack import layout
from scp.handoffs.resume_pack.reader import open_pack, read_items, report_unread, stems
from scp.handoffs.resume_pack.subheadings import list_for
from scp.handoffs.resume_pack.writer import resume_pack
from scp.importers.adr.record import Adr, Parts
from scp.importers.memory.additions import scoped_key, text_key
from scp.importers.memory.items import MemoryItem, Reading, Skipped
from scp.model import sections as s
from scp.model.finding import problems
from scp.model.state import ITEM_MODELS
from scp.model.stored import Item, StoredState
from scp.reply.item_text import notes_as_text
from scp.store import history
from scp.text.display import clip

if TYPE_CHECKING:
    from scp.handoffs.resume_pack.pack import Pack

_STANDING = re.compile(rf"{layout.STANDING} (\d{{1,9}})(?: \((?P<hash>[0-9a-f]{{8}})[,)])?")
_SESSION = re.compile(r"Version (\d{1,9}) of \d{4}-\d\d-\d\d")


def read_resume_pack(text: str, source: str) -> Reading | None:
    """Read a pack's items, or give None if the text is no pack."""
    pack, warnings = open_pack(text, source)
    if pack is None:
        return None
    items = [MemoryItem(section, item, source, line) for section, item, line in read_items(pack)]
    return Reading(items=items, findings=warnings, packs={source: pack})


def follow_packs(reading: Reading, view: View, past: history.Past, seen: Collection[str]) -> StoredState:
    """The state with the packs' edits of its items. `reading` keeps only what is new, and lists what is left.

    `seen` has the keys of what earlier imports brought.
    """
    state = view.state
    for source, pack in reading.packs.items():
        listed = [item for item in reading.items if item.source == source]
        reading.items = [item for item in reading.items if item.source != source]
        merge = _Merge(state, _find_base(pack, view, past), source, reading, seen)
        merge.take(pack, listed)
        state = merge.state
    return state


def _find_base(pack: "Pack", view: View, past: history.Past) -> StoredState | None:
    """The version of this project that the pack was written from. Without a hash, the project's name must agree."""
    prompt, overview = (
        " ".join(entry.text for entry in pack.items(name)) for name in (layout.PROMPT, layout.OVERVIEW)
    )
    said = _STANDING.search(prompt) or _SESSION.search(overview)
    head = history.head_at(past, view.head, int(said[1])) if said else None
    if not (said and head):
        return None
    # A refusal gives a version a second entry.
    hashes = (entry.hash for entry in past.walk(head.entry.hash) if entry.version == head.version)
    start = said.groupdict().get("hash")
    is_ours = any(one.startswith(start) for one in hashes) if start else pack.name == head.state["name"]
    return head.state if is_ours else None


class _Merge:
    """One pack's way into the state. Without a `base`, no value that the state has is overwritten."""

    def __init__(
        self,
        state: StoredState,
        base: StoredState | None,
        source: str,
        reading: Reading,
        seen: Collection[str],
    ) -> None:
        self.state = state
        self._base = base
        self._source = source
        self._reading = reading
        self._here = _index(state)
        self._then = _index(base) if base else {}
        self._known = {*seen, *(scoped_key(item) for _, item in self._here.values())}

    def take(self, pack: "Pack", listed: list[MemoryItem]) -> None:
        original, exported = _export_like(self._base or self.state, listed)
        is_ours = self._base is not None or pack.name == self.state["name"]
        unedited = set(map(_fingerprint, exported)) if is_ours else set()
        shown = {_name(line.section, line.value): line for line in exported} if is_ours else {}
        wordings = {_wording(line.section, line.value) for line in listed}
        names = []
        listed = [_finish_if_moved(line, pack, listed, shown) for line in listed]
        for line in listed:
            name = _name(line.section, line.value)
            if _fingerprint(line) not in unedited:
                name = self._recognise(line, shown.get(name), wordings)
                if name:
                    self._follow(line, name, shown.get(name))
                else:
                    self._add(line, listed)
            names.append(name)
            if line.section in s.ACTIONS and name in self._here and s.id_of(line.value):
                # A new action may wait for this one, under the ID that the pack gives it.
                anchor: Any = {"id": s.id_of(line.value), "text": s.text_of(self._here[name][1])}
                self._reading.items.append(replace(line, section=s.NEXT, value=anchor))
        if is_ours:
            self._list_gaps(exported, listed, names)
        self._reading.findings += report_unread(pack, self._source, original if is_ours else None)

    def _recognise(self, line: MemoryItem, shown: MemoryItem | None, wordings: Collection[str]) -> str:
        """The name of the item that a line stands for, if it is no new one. Other tools reuse and shift IDs."""
        wording = _wording(line.section, line.value)
        if shown:
            earlier = _wording(shown.section, shown.value)
            is_reworded = earlier not in wordings and stems(s.text_of(shown.value)) & stems(
                s.text_of(line.value)
            )
            if earlier == wording or is_reworded:
                return _name(shown.section, shown.value)
        found = self._here.get(wording) or self._then.get(wording)
        return _name(*found) if found else ""

    def _follow(self, line: MemoryItem, name: str, shown: MemoryItem | None) -> None:
        """Move and edit an item as its line does."""
        if name not in self._here:
            self._leave(line, "it has been removed here since")
            return
        section, item = self._here[name]
        old_section, old = self._then.get(name, (s.NEXT, {}))
        ours, theirs = _fields(item), self._read_fields(line)
        as_shown = self._read_fields(shown) if shown else {}
        is_protected = section in s.PROTECTED or isinstance(item, str) or s.is_correction(item)
        edits = {}
        for key, value in theirs.items():
            if key == "id" or value in (as_shown.get(key), ours.get(key)):
                continue
            if is_protected or key in ("check", "depends_on") or value == "correction":
                self._leave(line, f"a pack cannot change its {key}")
            elif ours.get(key) != _fields(old).get(key):
                self._leave(line, f"the project has another value for its {key}")
            else:
                edits[key] = value
        if shown and shown.section == line.section:
            for key in as_shown.keys() - {"id", *theirs}:
                self._leave(line, f"it keeps its {key}, which the pack no longer gives")
        target = line.section
        if target == section or (shown and target == shown.section):
            target = section
        elif target == s.DONE and "check" in ours:
            self._leave(line, f"it must pass its check, so run `scp done {name}`")
            target = section
        elif section == s.DONE or (target != s.DONE and section != old_section):
            self._leave(line, f"the project has it in {section}")
            target = section
        if edits or target != section:
            self._replace(line, name, target, edits)

    def _replace(self, line: MemoryItem, name: str, target: str, edits: s.Fields) -> None:
        section, item = self._here[name]
        fields = {**_fields(item), **edits}
        if "text" in edits:
            fields.pop("quoted", None)
        if "evidence" in edits:
            fields["verified"] = [piece for piece in fields.get("verified", ()) if piece in edits["evidence"]]
        if section == s.BLOCKED and target != section:
            fields.pop("reason", None)
        stored = self._validate(line, fields)
        if stored is None:
            return
        items = list(s.items(self.state, section))
        place = items.index(item)
        items[place : place + 1] = [stored] if target == section else []
        self.state = s.with_items(self.state, section, items)
        if target != section:
            self.state = s.with_items(self.state, target, [*s.items(self.state, target), stored])
        self._here[name] = self._here[_wording(section, item)] = (target, stored)

    def _add(self, line: MemoryItem, listed: list[MemoryItem]) -> None:
        fields = self._read_fields(line)
        if fields.pop("check", None):
            self._leave(line, "it is added without its check, since a pack cannot name a command")
        if self._base and s.is_correction(fields):
            self._leave(line, "it is added as a gotcha, since nothing shows that a person said it")
            del fields["kind"]
        for other in fields.get("depends_on", ()):
            if not any(s.id_of(one.value) == other for one in listed):
                self._leave(line, f"it is added without waiting for {other}, which is not in the pack")
        value = line.value if isinstance(line.value, str) else self._validate(line, fields)
        if value is None:
            return
        if line.section == s.DECISIONS:
            self._reading.records.append(_as_record(line, fields))
        elif line.section == s.LESSONS and self.state["format"] == 1:
            self._leave(line, "lessons need `scp upgrade`")
        elif scoped_key(value) in self._known or text_key(value) in self._known:
            self._leave(line, "the project has or had an item with these words")
        else:
            self._known.add(scoped_key(value))
            self._reading.items.append(replace(line, value=value))

    def _list_gaps(self, exported: list[MemoryItem], listed: list[MemoryItem], names: list[str]) -> None:
        """List the items that the pack has dropped, and a new order of work."""
        kept = set(names)
        for line in exported:
            name = _name(line.section, line.value)
            if name in self._here and name not in kept:
                self._leave(replace(line, line=0), "it is no longer in the pack, and stays in the project")
        places = {_name(line.section, line.value): place for place, line in enumerate(exported)}
        work = [(line, name) for line, name in zip(listed, names, strict=True) if line.section == s.NEXT]
        in_order = sorted(work, key=lambda pair: places.get(pair[1], len(exported)))
        if work != in_order:
            moved = next(one for one, other in zip(work, in_order, strict=True) if one != other)
            self._leave(moved[0], "the recorded order of work stays, with new work last")

    def _read_fields(self, line: MemoryItem) -> dict[str, Any]:
        """What the line gives, as far as the project's format can hold it."""
        fields = _fields(line.value)
        if self.state["format"] > 1:
            return fields
        if fields.pop("paths", None) and line.section != s.LESSONS:
            self._leave(line, "its paths need `scp upgrade`")
        return notes_as_text(fields)

    def _validate(self, line: MemoryItem, fields: s.Fields) -> Any:
        """The stored form, or None. An item that must have an ID gets its own when it is added."""
        letter = s.ID_PREFIX.get(line.section)
        stand_in = {"id": f"{letter}0"} if letter and line.section not in s.ACTIONS else {}
        try:
            return ITEM_MODELS[line.section].model_validate({**stand_in, **fields}).stored()
        except ValidationError as error:
            place, problem = problems(error)[0]
            self._leave(line, f"its {'/'.join(place)} {problem}".rstrip("."))
            return None

    def _leave(self, line: MemoryItem, why: str) -> None:
        what = ": ".join(filter(None, [s.id_of(line.value), clip(s.text_of(line.value), 70)]))
        self._reading.skipped.append(Skipped(self._source, f'{why}: "{what}"', line.line or None))


def _finish_if_moved(
    line: MemoryItem, pack: "Pack", listed: list[MemoryItem], shown: dict[str, MemoryItem]
) -> MemoryItem:
    """A line that was moved whole to What Was Done still has the "(in progress)" that we gave it."""
    name = _name(line.section, line.value)
    if line.section != s.DOING or name not in shown or shown[name].section != s.DOING:
        return line
    places = {other.line for other in listed if _name(other.section, other.value) == name}
    is_moved = places <= {entry.line for entry in pack.items(layout.DONE) if list_for(entry) == s.DONE}
    return replace(line, section=s.DONE) if is_moved else line


def _export_like(state: StoredState, listed: list[MemoryItem]) -> tuple["Pack", list[MemoryItem]]:
    """The state's own pack and its items, in the variant that shares more lines with `listed`."""
    from scp.handoffs.resume_pack.pack import parse_pack

    given = set(map(_fingerprint, listed))
    variants = []
    for compact in (True, False):
        pack = parse_pack(resume_pack(state, compact=compact))
        variants.append(
            (pack, [MemoryItem(section, item, "", line) for section, item, line in read_items(pack)])
        )
    return max(variants, key=lambda variant: len(given.intersection(map(_fingerprint, variant[1]))))


def _index(state: StoredState) -> dict[str, tuple[str, Item]]:
    """Each item with its section, under its name and under its wording."""
    return {key(*found): found for found in _all_items(state) for key in (_wording, _name)}


def _all_items(state: StoredState) -> Iterator[tuple[str, Item]]:
    yield s.OBJECTIVE, state["objective"]
    for section in s.list_sections(state):
        yield from ((section, item) for item in s.items(state, section))


def _name(section: str, item: Item) -> str:
    return s.id_of(item) or _wording(section, item)


def _wording(section: str, item: Item) -> str:
    """The same for an item of the same kind that says the same. An action keeps it from list to list."""
    return f"{s.ID_PREFIX.get(section, section)} {text_key(item)}"


def _fingerprint(line: MemoryItem) -> str:
    return repr((line.section, line.value))


def _fields(item: str | s.Fields) -> dict[str, Any]:
    return {"text": item} if isinstance(item, str) else dict(item)


def _as_record(line: MemoryItem, decision: s.Fields) -> Adr:
    parts: Parts = {"reasoning": decision["rationale"]} if decision.get("rationale") else {}
    return Adr(
        line.source,
        decision["summary"],
        f"{decision['summary']} {decision.get('rationale', '')}".strip(),
        line=line.line,
        number=int(decision["id"][1:]) if "id" in decision else None,
        status=decision.get("status", "accepted"),
        parts=parts,
        shares_file=True,
    )
