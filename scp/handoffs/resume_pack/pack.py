"""Anyone's Resume Pack as a title and sections of entries, with line numbers."""

import re
from dataclasses import dataclass, field

from scp.handoffs.resume_pack import layout
from scp.handoffs.resume_pack.inline import Inline, backticks_around, read_inline
from scp.text.commonmark import Group, LinkTargets, parse

_LABEL = re.compile(r"(\*\*|__)([^*_\n]{1,40}?)(?::\1|\1:)\s*")


@dataclass
class Entry:
    """A paragraph, a heading, or an item of a list with all that is nested in it."""

    kind: str
    """The kind of its group or of its single block. A heading is "h1" to "h6"."""
    line: int
    label: str = ""
    """The bold label that it starts with, if any."""
    text: str = ""
    """What follows the label, on one line."""
    below: list[str] = field(default_factory=list)
    """Its first attachment, and all that follows that."""
    inlines: list[Inline] = field(default_factory=list)
    prose_lines: list[int] = field(default_factory=list)
    """The lines that it spans, without those of code."""
    under: "Entry | None" = None
    """The subheading above it in its section, or the line that leads into its list."""

    @property
    def is_item(self) -> bool:
        return self.kind in ("bullet", "numbered")

    @property
    def is_heading(self) -> bool:
        return self.kind in ("h1", "h2", "h3", "h4", "h5", "h6")

    @property
    def whole(self) -> str:
        return f"{self.label}: {self.text}".strip() if self.label else self.text


@dataclass
class Section:
    name: str
    """The format's own spelling, if the heading is one of its sections."""
    line: int
    entries: list[Entry] = field(default_factory=list)

    @property
    def items(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_item]

    def find_label(self, label: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.label.casefold() == label.casefold()), None)


@dataclass
class Pack:
    lines: list[str]
    entries: list[Entry]
    title: Entry | None
    sections: list[Section]

    @property
    def name(self) -> str:
        return self.title.text[len(layout.TITLE) :].strip() if self.title else ""

    def section(self, name: str) -> Section | None:
        return next((section for section in self.sections if section.name == name), None)

    def items(self, name: str) -> list[Entry]:
        section = self.section(name)
        return section.items if section else []


def parse_pack(text: str) -> Pack:
    """Split a text into a pack's sections, however far it strays from the format."""
    document = parse(text)
    lines = text.split("\n")
    entries = [_read_entry(group, lines, document.link_targets) for group in document.groups]
    titles = (entry for entry in entries if entry.kind == "h1")
    title = next(
        (entry for entry in titles if entry.text.casefold().startswith(layout.TITLE.casefold())), None
    )
    known = {_key(name): name for name in layout.SECTIONS} | {"project": layout.OVERVIEW}
    sections: list[Section] = []
    above = None
    for entry in entries:
        if entry.kind == "h2" and (title is None or entry.line > title.line):
            sections.append(Section(known.get(_key(entry.whole), entry.whole), entry.line))
            above = None
        elif sections and entry.kind != "rule":
            sections[-1].entries.append(entry)
            if entry.is_heading or _leads_into_a_list(entry, lines):
                above = entry
            else:
                entry.under = above
    return Pack(lines, entries, title, sections)


def _leads_into_a_list(entry: Entry, lines: list[str]) -> bool:
    is_one_line = entry.kind == "paragraph" and len(entry.prose_lines) == 1
    return is_one_line and lines[entry.line - 1].rstrip().endswith((":", "**", "__"))


def find_fence(pack: Pack) -> Entry | None:
    """The code block that holds the pack, as a chat window often gives it. A document's example is none."""
    if any(entry.kind in ("h1", "h2") for entry in pack.entries):
        return None
    opening = re.compile(rf"\n# {layout.TITLE}", re.IGNORECASE)
    fences = [entry for entry in pack.entries if entry.kind == "code" and opening.search(entry.below[0])]
    return fences[0] if len(fences) == 1 else None


def _key(heading: str) -> str:
    return re.sub(r"\band\b|\(optional\)|[\W_]", "", heading.casefold())


def _read_entry(group: Group, lines: list[str], link_targets: LinkTargets) -> Entry:
    entry = Entry(_kind_of(group), group.start + 1)
    for block in group.blocks:
        if block.kind in ("heading", "paragraph", "row"):
            entry.prose_lines += range(block.start + 1, block.end + 1)
            for source in block.cells or [block.text]:
                _add_inline(entry, re.sub(r"\n[ \t]+", "\n", source), link_targets)
        elif block.kind == "code":
            language = re.search(r"(?:```|~~~) *([^`~]*)$", lines[block.start])
            fence = backticks_around(block.text, 3)
            entry.below.append(f"{fence}{language[1] if language else ''}\n{block.text}{fence}")
        else:
            _add_prose(entry, " ".join(block.text.split()))
    return entry


def _kind_of(group: Group) -> str:
    if group.kind != "single":
        return group.kind
    block = group.blocks[0]
    return f"h{block.level}" if block.kind == "heading" else block.kind


def _add_inline(entry: Entry, source: str, link_targets: LinkTargets) -> None:
    label = None if entry.inlines else _LABEL.match(source)
    if label:
        entry.label = label[2].strip()
        source = source[label.end() :]
    inline = read_inline(source, link_targets)
    entry.inlines.append(inline)
    _add_prose(entry, inline.parts[0])
    entry.below += filter(None, inline.parts[1:])


def _add_prose(entry: Entry, prose: str) -> None:
    # Joined to a line that ends in fields, it would make them a part of the text.
    has_fields = re.search(r"\([A-Z][a-z ]+: .*\)$|\((?:in progress|done)\)$", entry.text)
    if prose and (entry.below or has_fields or (entry.text and prose.startswith(layout.NOTES))):
        entry.below.append(prose)
    elif prose:
        gap = " " if entry.text.endswith((":", ".")) else "; "
        entry.text = f"{entry.text}{gap}{prose}" if entry.text else prose
