"""Characters that render as nothing, and the places where honest text needs one.

A reviewer does not see them and a model does, so they are shown as escapes. The ranges are written out, and not
asked of `unicodedata`, since a page must come out the same under every version of Python.
"""

import re
from functools import cache, lru_cache

# Unicode's Default_Ignorable_Code_Point, then line separators, annotation marks and other blanks.
_RUN = (
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
    "\u2028\u2029\ufff9-\ufffc\u2800\U00013430-\U0001343f\U00016fe4\U0001d159]+"
)

_EMOJI = (
    "\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u27ff\u2900-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
)
_RIGHT_TO_LEFT = (
    "\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001eeff"
)
_UNSPACED = "\u0e00-\u109f\u1780-\u17b3\u17b6-\u17ff\u1950-\u1aaf\u1b00-\u1b7f\ua980-\uaadf"
"""Thai, Lao, Tibetan, Myanmar, Khmer and their like, which mark the end of a word with a zero-width space."""
_MONGOLIAN = "\u1810-\u18af"
_INDIC = "\u0900-\u0dff\u1900-\u1cff\ua800-\uabff\U00011000-\U00011fff"
_TIFINAGH = "\u2d30-\u2d7f"
_JOINING = _RIGHT_TO_LEFT + _UNSPACED + _MONGOLIAN + _INDIC + _TIFINAGH
_IDEOGRAPHS = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HIEROGLYPHS = "\U00013000-\U0001342f"
_FLAGS = "|".join("".join(chr(0xE0000 + ord(c)) for c in name) for name in ("gbeng", "gbsct", "gbwls"))

_NEEDED = (
    # What stands before the run, the whole run, and what stands after it.
    (_EMOJI, "[\ufe0e\ufe0f]", None),
    (_EMOJI, "\ufe0f?\u200d", _EMOJI),
    ("0-9#*", "\ufe0f", "\u20e3"),
    ("\U0001f3f4", f"(?:{_FLAGS})\U000e007f", None),
    (_JOINING, "[\u200c\u200d\u034f]", None),
    (None, "[\u200c\u200d]", _JOINING),
    (_UNSPACED, "[\u200b\u2060]", _UNSPACED),
    (_MONGOLIAN, "[\u180b-\u180d\u180f]?[\u180e\u200c\u200d]?", None),
    (f"{_IDEOGRAPHS}{_UNSPACED}\u2200-\u22ff\u2a00-\u2aff", "[\ufe00-\ufe02]", None),
    (_IDEOGRAPHS, "[\U000e0100-\U000e011f]", None),
    ("\u2801-\u28ff", "\u2800", None),
    (_HIEROGLYPHS, "[\U00013430-\U0001343f]{1,3}", None),
)
_DIRECTION_MARKS = ("\u200e", "\u200f", "\u061c")
_NEAR = 200
_ASCII = bytes(range(128))


def has_invisible(text: str) -> bool:
    if text.isascii():
        return False
    # A text can be megabytes, and setting its ASCII aside is many times faster than searching it.
    rest = text.encode(errors="ignore").translate(None, _ASCII).decode()
    return _compile(_RUN).search(rest) is not None


def escape_invisible(text: str) -> str:
    """Spell out each run of such characters, unless the text around it needs just that run."""
    if not has_invisible(text):
        return text
    return _compile(_RUN).sub(lambda run: run[0] if _is_needed(run) else spell(run[0]), text)


def spell(characters: str) -> str:
    """As JSON does, so that a model that copies an escape into a proposal gets the character back."""
    units = characters.encode("utf-16-be", "surrogatepass").hex(" ", 2)
    return "\\u" + units.replace(" ", "\\u")


def _is_needed(run: re.Match[str]) -> bool:
    text, start, end = run.string, run.start(), run.end()
    before = text[start - 1 : start]
    after = text[end : end + 1]
    if run[0] in _DIRECTION_MARKS:
        # It places punctuation or a Latin word among right-to-left text. Inside a Latin word it does nothing.
        neighbours = before + after
        if neighbours.isascii() and neighbours.isalnum() and before and after:
            return False
        return _compile(f"[{_RIGHT_TO_LEFT}]").search(text, max(start - _NEAR, 0), end + _NEAR) is not None
    return _is_needed_between(before, run[0], after)


@lru_cache(maxsize=1024)
def _is_needed_between(before: str, run: str, after: str) -> bool:
    for needs_before, pattern, needs_after in _NEEDED:
        if _compile(pattern).fullmatch(run) and _is_in(before, needs_before) and _is_in(after, needs_after):
            return True
    return False


def _is_in(character: str, ranges: str | None) -> bool:
    return ranges is None or _compile(f"[{ranges}]").match(character) is not None


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    """Most text needs none of these patterns, so each is compiled when it is first used."""
    return re.compile(pattern)
