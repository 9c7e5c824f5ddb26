"""A change in one plain sentence, for the changelog, receipts and diffs."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from scp.model import sections as s
from scp.model.canonical import canonical
from scp.render import layout
from scp.render.lines import paths_detail, quote_detail, quote_text
from scp.render.posing import is_posing_label
from scp.render.style import NEWEST, Style
from scp.text.excerpts import SHORT, contrast

if TYPE_CHECKING:
    from scp.model.change import Change
    from scp.model.result import Result

_NOUNS = {
    s.OBJECTIVE: "the objective",
    s.EXTENSIONS: "extension",
    **{section.path: section.noun for section in s.SECTIONS if section.noun},
}
_PLACES = {
    section.path: section.label or layout.short_title(section.heading)
    for section in s.SECTIONS
    if not section.noun
}
_LONGEST_EDIT = 900
_MOST_REFERENCES = 10


def place_name(section: str, style: Style = NEWEST) -> str:
    """What a sentence calls a section: "In progress", "open questions"."""
    if section in _PLACES:
        return _PLACES[section]
    words = _as_words(s.segments(section)[-1], style)
    if style.is_guarded and section.startswith(f"{s.INTERFACES}/") and is_posing_label(words):
        return f'the interface list "{words}"'
    return words


def describe(change: Change, style: Style = NEWEST) -> str:
    """The change as a sentence: "Added risk R2: Shelves may sag"."""
    return _Sentence(change, style).write()


def renames_text(result: Result) -> str:
    return "\n".join(
        f"  {old} was taken meanwhile, so it is now {new}." for old, new in result.renamed.items()
    )


def references_text(result: Result) -> str:
    """How to cite the new decisions. An import's many are left to `scp show`."""
    if not 0 < len(result.references) <= _MOST_REFERENCES:
        return ""
    listed = ", ".join(result.references.values())
    return f"  In code and commit messages, write {listed}: a merge may change the bare number."


class _Sentence(NamedTuple):
    change: Change
    style: Style

    def write(self) -> str:
        change = self.change
        if change.kind == "edited":
            return self._describe_edit()
        if change.kind == "moved":
            return self._describe_move()
        is_added = change.kind == "added"
        words = ["Added" if is_added else "Removed", *self._name_item()]
        if change.section not in _NOUNS:
            words += ["to" if is_added else "from", place_name(change.section, self.style)]
        return f"{' '.join(filter(None, words))}: {self._quote_item()}{self._describe_reach()}"

    def _describe_reach(self) -> str:
        """What makes a new item count for more, or in fewer places, than its text says, and its quote."""
        item = self.change.after
        if self.change.section not in s.ITEM_SHAPES or item is None:
            return ""
        kind = " (Kind: correction)" if s.is_correction(item) else ""
        return kind + paths_detail(item) + quote_detail(item)

    def _describe_edit(self) -> str:
        change = self.change
        subject = " ".join(self._name_item()) or "an item"
        if change.section not in _NOUNS:
            subject += f" in {place_name(change.section, self.style)}"
        if change.amends:
            # The mark means nothing to a reader, and what changed may be only in the record.
            before = {**change.before, "amended": change.after["amended"]}
            edits = "; ".join(self._describe_fields(before, change.after))
            return f"Amended {subject}: {edits or self._quote_item()}"
        if _has_fields(change):
            edits = "; ".join(self._describe_fields(change.before, change.after))
        else:
            edits = self._show_rewording(change.before, change.after)
        return f"Changed {subject}: {edits}"

    def _describe_move(self) -> str:
        change = self.change
        subject = " ".join(self._name_item()) or "an item"
        details = [self._quote_item()]
        if _has_fields(change):
            details += self._describe_fields(change.before, change.after)
        place = place_name(change.section, self.style)
        if change.origin == change.section:
            return f"Reordered {subject} in {place}: {'; '.join(details)}"
        return f"Moved {subject} to {place}: {'; '.join(details)}"

    def _name_item(self) -> list[str]:
        """Its noun and its ID or key, as far as it has them."""
        change = self.change
        name = self._show(change.key) if change.section == s.EXTENSIONS else change.id
        return [word for word in (_NOUNS.get(change.section), name) if word]

    def _quote_item(self) -> str:
        change = self.change
        item = change.before if change.kind == "removed" else change.after
        if change.section == s.EXTENSIONS:
            return self._show(item)
        return self._show(s.text_of(item))

    def _describe_fields(self, before: s.Fields, after: s.Fields) -> list[str]:
        """A phrase for each field that differs, with the text first."""
        phrases = []
        for field in sorted({*before, *after}, key=lambda name: (name != "text", name)):
            old = before.get(field)
            new = after.get(field)
            if canonical(old) == canonical(new):
                continue
            if field == "evidence" and new == after.get("verified"):
                continue  # The phrase for `verified` lists the same pieces.
            name = _as_words(field, self.style)
            if new is None:
                phrases.append(f"{name} removed")
            elif field == "quoted" and self.change.section in s.ITEM_SHAPES:
                phrases.append(f'"{self._show(s.text_of(after))}" is quoted {quote_text(new)}')
            elif old is None:
                phrases.append(f"{name}: {self._show(new)}")
            elif field == "text":
                phrases.append(self._show_rewording(old, new))
            else:
                phrases.append(f"{name} {self._show_rewording(old, new)}")
        return phrases

    def _show_rewording(self, old: object, new: object) -> str:
        if not self.style.is_guarded:
            return f'"{self._show(old)}" → "{self._show(new)}"'
        before, after = contrast(self._as_line(old), self._as_line(new))
        return f'"{self._cut(before, _LONGEST_EDIT)}" → "{self._cut(after, _LONGEST_EDIT)}"'

    def _show(self, value: object) -> str:
        return self._cut(self._as_line(value), SHORT)

    def _cut(self, line: str, limit: int) -> str:
        """Every session is given the whole of what binds it, so a reviewer is too."""
        if self.style.is_guarded and self.change.section in s.BINDING:
            return line
        return self.style.shorten(line, limit)

    def _as_line(self, value: object) -> str:
        if isinstance(value, str):
            text = value
        elif isinstance(value, list) and all(isinstance(part, str) for part in value):
            text = ", ".join(value)
        else:
            text = canonical(value)
        return self.style.line(text)


def _has_fields(change: Change) -> bool:
    return isinstance(change.before, dict) and isinstance(change.after, dict)


def _as_words(key: str, style: Style) -> str:
    return style.line(key).replace("_", " ")
