"""reStructuredText and AsciiDoc, turned line for line into as much Markdown as a record's fields need."""

import re
from collections.abc import Iterator

from scp.text.outline import tidy

_ADORNMENT = re.compile(r"([=\-~^\"'`#*+_.])\1{2,}\s*")
# With the mark itself first, the search can skip from one to the next.
_CRAMPED_HEADING = re.compile(r"(#(?:(?<=\A#)|(?<=^#)#{1,5}))(?=[^\s#])", re.MULTILINE)
_FIELD = re.compile(r"^:([\w -]{1,40}):(?=\s|$)")


def as_markdown(text: str, name: str) -> str:
    """Convert a file by the suffix of its name. Each line keeps its number."""
    text = tidy(text)
    suffix = name.lower().rpartition(".")[2]
    if suffix == "rst":
        return "\n".join(_from_rst(text.split("\n")))
    if suffix in ("adoc", "asciidoc"):
        return "\n".join(_from_asciidoc(text.split("\n")))
    return _CRAMPED_HEADING.sub(r"\1 ", text)


def _from_rst(lines: list[str]) -> Iterator[str]:
    styles: list[tuple[str, bool]] = []
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if _ADORNMENT.fullmatch(line) or re.match(r"\.\. (?!\w+::)", line):
            yield ""
        elif line.strip() and _ADORNMENT.fullmatch(below):
            style = (below[0], above.strip() == below.strip())
            if style not in styles:
                styles.append(style)
            yield f"{'#' * min(styles.index(style) + 1, 6)} {line.strip().replace('``', '`')}"
        else:
            line = re.sub(r"(?::\w+:)?`([^`<]{1,200}) <([^`>]{1,500})>`_{0,2}", r"[\1](\2)", line)
            line = re.sub(r":(?:doc|ref):`([^`\s]{1,200})`", r"[\1](\1)", line)
            yield _FIELD.sub(r"\1:", re.sub(r"^\.\. (?:note|warning|attention)::|^#\.(?= )", "-", line))


def _from_asciidoc(lines: list[str]) -> Iterator[str]:
    for line in lines:
        if re.fullmatch(r"-{4,}|\.{4,}|/{4,}", line.rstrip()):
            yield "```"
        elif re.match(r"//|\[.*\]\s*$|\|===", line):
            yield ""
        else:
            line = re.sub(r"^={1,6}(?= )", lambda marks: "#" * len(marks[0]), line)
            line = re.sub(r"(?:link|xref):([^\s\[]{1,500})\[([^\]]{0,200})\]", r"[\2](\1)", line)
            line = re.sub(r"^\|\s*([^|]{1,40})\|", r"\1: ", line)
            yield _FIELD.sub(r"\1:", line.replace(":revdate:", ":date:"))
