"""How the pages of each format show the project's text.

`scp check` compares pages byte for byte, and a team runs several releases. So once a format is released, its
pages never change. Prompts, receipts and everything else that git does not track use the newest style.
"""

from collections.abc import Callable
from typing import NamedTuple

from scp.render import layout
from scp.render.posing import list_label, quote_if_posing
from scp.text import excerpts, markdown
from scp.text.display import clip, one_line, stored_line


class Style(NamedTuple):
    line: Callable[[str], str]
    """Puts a text on one line."""
    label: Callable[[str, str], str]
    """Gives the label of a section."""
    is_guarded: bool
    """Whether text that poses is quoted, and a long text keeps its end and its changes."""

    def escape(self, text: str) -> str:
        """One line of Markdown."""
        return markdown.escape_line(self.line(text))

    def quote(self, line: str) -> str:
        return quote_if_posing(line) if self.is_guarded else line

    def shorten(self, text: str, limit: int = excerpts.SHORT) -> str:
        return excerpts.shorten(text, limit) if self.is_guarded else clip(text, limit)


def _plain_label(label: str, _: str) -> str:
    return clip(stored_line(label), layout.LONGEST_LABEL)


FORMAT_1 = Style(stored_line, _plain_label, is_guarded=False)
NEWEST = Style(one_line, list_label, is_guarded=True)


def style_of(format_number: int) -> Style:
    return FORMAT_1 if format_number == 1 else NEWEST
