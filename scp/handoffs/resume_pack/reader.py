"""Anyone's Resume Pack as a first state, in the loose form that `init` and `import` take."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from scp.codes import Code
from scp.engine.seed import Seed
from scp.errors import InputError
from scp.handoffs.resume_pack import layout
from scp.handoffs.resume_pack.subheadings import list_for
from scp.model import sections as s
from scp.model.finding import Finding
from scp.model.warnings import warning
from scp.reply.fillers import says_nothing
from scp.reply.item_text import item_from_text
from scp.text.display import as_typed, clip
from scp.text.encoding import clean_newlines

if TYPE_CHECKING:
    from scp.handoffs.resume_pack.pack import Entry, Pack, Section

_TITLE = re.compile(rf"^ {{0,3}}#?[ \t]*{layout.TITLE}", re.IGNORECASE | re.MULTILINE)
_LABELLED = {label.casefold(): section for section, label in layout.LABELS.items()} | {
    "constraint": s.HARD,
    "blocker": s.BLOCKED,
    "open question": s.QUESTIONS,
}
_NEW_WORDS = 3
_OWN_WORDING = (
    f"{layout.OPENING} {layout.STANDING} {layout.DERIVED_ACTION} {layout.NO_GOAL} {' '.join(layout.DIRECTIVES)} "
    "project done progress blocked decided lessons more invariants which must change hard constraints"
)
_CALLED_OFF = re.compile(
    r"~~.*~~.*\b(?:cancel|dropp|skipp|obsolete|won.t|no longer|not needed)", re.IGNORECASE
)
_EMPTY_STATE = re.compile(
    r"(?:none|nothing|no (?:open |known )?(?:questions|blockers)(?: or (?:questions|blockers))?|no work)"
    r"(?: (?:is|are|was|were|has|been|recorded|captured|noted|identified|completed|done|as|yet|so far|open"
    r"|at this time|in this session|this session))*",
    re.IGNORECASE,
)


class Listed(NamedTuple):
    """An item of a pack, not validated yet, with the list of the state that it is for."""

    section: str
    item: Any
    line: int


def seed_from_resume_pack(text: str, name: str) -> Seed | None:
    """Read a pack as a first state, or give None if it is no pack."""
    pack, warnings = open_pack(text, name)
    if pack is None:
        return None
    return Seed(_read_state(pack), findings=[*warnings, *report_unread(pack, name)])


def open_pack(text: str, name: str) -> tuple["Pack | None", list[Finding]]:
    """The pack, if the text is one, and its lesser faults. One that is cut off is refused."""
    text = as_typed(clean_newlines(text))
    if not _TITLE.search(text, 0, 4096):
        return None, []
    if len(text) > layout.MOST_BYTES:
        raise InputError(
            f"{name} is larger than 8 MB.", fix="Give a smaller pack.", code=Code.TOO_LARGE, file=name
        )
    from scp.handoffs.resume_pack.structure import check_pack, sections_are_the_formats_own

    pack, outside = _take_out_of_fence(text, name)
    if pack.title is None:
        return None, []
    findings = check_pack(pack, name)
    for finding in (*sections_are_the_formats_own(pack), *findings):
        if finding.code == Code.PACK_INCOMPLETE:
            message = f"{name} is not one whole Resume Pack: {finding.message}"
            raise InputError(message, fix=finding.fix, code=finding.code, file=name, line=finding.line)
    return pack, [*(finding.as_warning() for finding in findings), *outside]


def _take_out_of_fence(text: str, name: str) -> tuple["Pack", list[Finding]]:
    """The pack, and a warning for each text that stands around its code block."""
    from scp.handoffs.resume_pack.pack import find_fence, parse_pack

    whole = parse_pack(text)
    fence = find_fence(whole)
    if fence is None:
        return whole, []
    outside = [entry for entry in whole.entries if entry is not fence]
    warnings = [_warn_ignored("This text is outside the pack", name, entry.line) for entry in outside]
    return parse_pack("\n" * fence.line + "\n".join(fence.below[0].split("\n")[1:-1])), warnings


def _read_state(pack: "Pack") -> Mapping[str, object]:
    """A state that is not checked yet: its items lack whatever the pack does not say."""
    listed = list(read_items(pack))
    ids = {s.id_of(item) for _, item, _ in listed}
    taken = set()
    lists: dict[str, list[Any]] = {}
    for section, item, _ in listed:
        name = s.id_of(item)
        if name and name in taken:
            del item["id"]
        taken.add(name)
        if section in s.ACTIONS:
            # A compact pack leaves out earlier work, which is done and so holds nothing up.
            item["depends_on"] = [other for other in item.get("depends_on", ()) if other in ids]
        lists.setdefault(section, []).append(item)
    state = s.empty_state()
    state["objective"] = "".join(lists.pop(s.OBJECTIVE, []))
    for section, items in lists.items():
        state = s.with_items(state, section, items)
    return {"name": pack.name, **state} if pack.name else state


def read_items(pack: "Pack") -> Iterator[Listed]:
    """The objective and every item, in the pack's order."""
    for part in pack.sections:
        goal = part.find_label("Project Goal") if part.name == layout.OVERVIEW else None
        if goal and goal.text not in ("", layout.NO_GOAL):
            yield Listed(s.OBJECTIVE, "\n".join([goal.text, *goal.below]), goal.line)
        for entry in part.entries if part.name in layout.UNLABELLED else ():
            section, text = _place(part.name, entry)
            is_filler = says_nothing(text) or _EMPTY_STATE.fullmatch(text.strip("*_(). "))
            is_empty = not entry.below and (not text or (is_filler and text == entry.whole))
            is_ours = entry.label == layout.LEFT_OUT or text.startswith(layout.DERIVED_ACTION)
            if section and not (is_empty or is_ours or _is_aside(part, entry) or entry.is_heading):
                yield Listed(section, _read_item(section, text, entry.below), entry.line)


def _is_aside(part: "Section", entry: "Entry") -> bool:
    """Under a heading of work, a table, a remark beside the list and work that is called off are no actions."""
    has_content = entry.below or (entry.label and entry.text)
    is_remark = entry.kind in ("paragraph", "html") and part.items and not has_content
    is_called_off = any(one.has_strikethrough and _CALLED_OFF.search(one.source) for one in entry.inlines[:1])
    return part.name in (layout.DONE, layout.NEXT) and bool(
        entry.kind == "table" or is_remark or is_called_off
    )


def _place(heading: str, entry: "Entry") -> tuple[str | None, str]:
    """The entry's list and text. A label picks among its own section's lists, so nothing becomes an action."""
    section = _LABELLED.get(entry.label.casefold())
    own_heading = layout.OPEN if section in layout.OPEN_LISTS else layout.PINNED
    if section == s.INTERFACES and heading == own_heading:
        group, text = entry.text.split(": ", 1) if ": " in entry.text else ("other", entry.text)
        return s.interface(group), text
    if section and heading == own_heading:
        return section, entry.text
    if heading not in (layout.DONE, layout.NEXT):
        return layout.UNLABELLED[heading], entry.whole
    text = entry.whole.removeprefix("[ ] ")
    if entry.label.casefold() == "done" or (
        entry.inlines and layout.FINISHED.search(entry.inlines[0].source)
    ):
        return s.DONE, layout.FINISHED.sub(r"\1\2", text).removesuffix(layout.IN_PROGRESS)
    if text.endswith(layout.IN_PROGRESS):
        return s.DOING, text.removesuffix(layout.IN_PROGRESS)
    if heading == layout.NEXT or entry.whole.startswith("[ ] "):
        return s.NEXT, text
    return list_for(entry), text


def _read_item(section: str, line: str, below: list[str]) -> Any:
    """What stands under the line belongs to the item's text or, from "Notes:" on, to an action's notes.

    A list that is nested in an action is its notes too.
    """
    item = item_from_text(section, line)
    own = [part for part in below if not (part.startswith(f"![{layout.EVIDENCE}") and "file:" in line)]
    starts = (
        place
        for place, part in enumerate(own)
        if part.startswith(layout.NOTES) or not (place or part.startswith(("```", "![", layout.TRANSCRIPT)))
    )
    cut = next(starts, len(own)) if section in s.ACTIONS else len(own)
    text = "\n".join([s.text_of(item) or line, *own[:cut]]).removeprefix(f"{layout.SEE_BELOW}\n").strip()
    if isinstance(item, str):
        return text
    notes = "\n".join(
        [item.get("notes", ""), "\n".join(own[cut:]).removeprefix(layout.NOTES).strip()]
    ).strip()
    return {**item, s.text_key_in(section): text, **({"notes": notes} if notes else {})}


def report_unread(pack: "Pack", name: str, original: "Pack | None" = None) -> Iterator[Finding]:
    """Warn of text that is no item: all that differs from the `original` or, lacking that, what seems new."""
    listing = [entry for part in pack.sections if part.name in layout.UNLABELLED for entry in part.entries]
    objective = [s.text_of(item) for section, item, _ in read_items(pack) if section == s.OBJECTIVE]
    listed = [text for entry in listing for text in (entry.whole, *entry.below)]
    said = stems(" ".join([pack.name, *objective, *listed, _OWN_WORDING]))
    known = {entry.text for entry in (*listing, *(original.entries if original else ()))}
    source = "\n".join(pack.lines)
    is_sealed = original and f", session {layout.seal_of(source)})" in source
    for part in pack.sections:
        if part.name not in layout.SECTIONS:
            yield _warn_ignored("This section is not one of the format's", name, part.line)
        yield from (
            _warn_ignored(f'"{clip(entry.whole, 200)}" is no action', name, entry.line)
            for entry in part.entries
            if _is_aside(part, entry)
        )
        for entry in part.entries if part.name == layout.DONE else ():
            if _place(part.name, entry)[0] is None and not _is_aside(part, entry):
                unclear = f'The subheading above "{clip(entry.whole, 200)}" does not say that it is done'
                yield _warn_ignored(unclear, name, entry.line)
        for entry in part.entries if part.name in (layout.OVERVIEW, layout.PROMPT) else ():
            text = " ".join([entry.text, *entry.below]).strip()
            is_new = text not in known if original else len(stems(text) - said) >= _NEW_WORDS
            if is_new and not is_sealed and entry is not part.find_label("Project Goal"):
                yield _warn_ignored(f'Only the {part.name} says "{clip(text, 200)}"', name, entry.line)


def stems(text: str) -> set[str]:
    """The longer words, cut short so that another ending makes no new word."""
    return {word[:5] for word in re.findall(r"\w{4,}", text.casefold())}


def _warn_ignored(what: str, name: str, line: int) -> Finding:
    return warning(Code.IGNORED_TEXT, f"{what}, and it was not recorded.", file=name, line=line)
