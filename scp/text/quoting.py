"""Whether a text holds some words, layout aside.

Layout is white space, Markdown's marks and the shape of quotation marks. Letters, case, digits and other
punctuation must be the same, and a quote starts and ends between words.
"""

import re
import unicodedata
from functools import cached_property

_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_LINE_START = re.compile(r"^[ \t>]*+(?:(?:[-*+]|#{1,6}|\d{1,3}[.)])[ \t]++(?:\[[ xX]\] )?)?", re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]{1,200}+)\]\([^()\s]{1,500}+\)")
# The stars of a glob and the underscores of a name are not emphasis.
_EMPHASIS = re.compile(r"(?<![\w*/`])(\*{1,3}+|_(?!_))(?=[\w`\"'(])(.{1,500}?)(?<![\s/*])\1(?![\w*/`]|\.\w)")
# Scripts from Thai on, such as Chinese, may not part their words.
_WORD_CHARACTER = r"[^\W\u0e00-\U0010ffff]"
_INSIDE_A_WORD = (
    rf"(?<={_WORD_CHARACTER})['.-]?{_WORD_CHARACTER}|(?<={_WORD_CHARACTER}['.-]){_WORD_CHARACTER}"
)


class Wording:
    """A text, ready to be compared with others."""

    def __init__(self, text: str) -> None:
        self._text = unicodedata.normalize("NFC", text)
        if not text.isascii():
            self._text = self._text.translate(_STRAIGHT)

    def holds(self, quote: "Wording") -> bool:
        if not all(word in self._text for word in quote._words):
            return False
        return _has_words(self._flowing, quote._flowing) or _has_words(self._unmarked, quote._unmarked)

    @cached_property
    def _flowing(self) -> str:
        return " ".join(self._text.split())

    @cached_property
    def _unmarked(self) -> str:
        text = " ".join(_LINE_START.sub("", self._text).split())
        text = _LINK.sub(r"\1", text)
        return _EMPHASIS.sub(r"\2", text).replace("`", "")

    @cached_property
    def _words(self) -> list[str]:
        """The longest first. A text that lacks one need not be looked at closely."""
        return sorted(set(re.findall(r"[^\W_]+", self._unmarked)), key=len, reverse=True)


def long_words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def echoes(passage: str, text: str) -> bool:
    """Whether a passage has the text, or most of its long words close together, as its source would."""
    passage = passage.lower()
    if text.lower() in passage:
        return True
    words = long_words(text)
    enough = max(2, len(words) // 2 + 1)
    present = [word for word in words if word in passage]
    if len(present) < enough:
        return False
    last_seen: dict[str, int] = {}
    for match in re.finditer(rf"\b(?:{'|'.join(present)})\b", passage):
        last_seen[match[0]] = match.start()
        if sum(match.start() - place <= 2 * len(text) for place in last_seen.values()) >= enough:
            return True
    return False


def _has_words(text: str, words: str) -> bool:
    if not any(character.isalnum() for character in words):
        return False
    # Compiling it is slow, and most closes have no quote.
    inside_a_word = re.compile(_INSIDE_A_WORD)
    start = text.find(words)
    while start >= 0:
        if not (inside_a_word.match(text, start) or inside_a_word.match(text, start + len(words))):
            return True
        start = text.find(words, start + 1)
    return False
