"""A token estimate that needs no tokenizer. It errs high, so that a pack within budget is so for a model."""

import math
import re

_PIECE = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|[0-9]{1,3}| (?=[0-9])|[!-/:-@\[-`{-~]{1,2}|\n\s*")
# Letters that English does not put together cost one more.
_RARE = re.compile(r"[bcdfghjklmnpqrstvwxz]{4}|[jqxz][b-df-hj-nq-sv-xz]")
# A tokenizer has no long pieces for hashes, keys and encoded data.
_CODE = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])(?=[0-9]*+[A-Za-z])[A-Za-z0-9]{12,}")
_HEX = re.compile(r"[0-9a-f]+")
# Tokens for a character below each code point: Latin and Greek, Cyrillic, Arabic and Hebrew, the Indic
# scripts, punctuation, symbols, the East Asian scripts, and emoji.
_BY_SCRIPT = (
    (0x400, 1),
    (0x500, 0.6),
    (0x900, 1),
    (0x2000, 2),
    (0x2190, 1),
    (0x3000, 2),
    (0x10000, 1.25),
    (0x110000, 3),
)


def estimate_tokens(text: str) -> int:
    coded = sum(math.ceil(len(run) * (0.62 if _HEX.fullmatch(run) else 0.75)) for run in _CODE.findall(text))
    rest = _CODE.sub("", text) if coded else text
    others = () if rest.isascii() else (point for point in map(ord, rest) if point > 0x7F)
    scripts = sum(next(cost for end, cost in _BY_SCRIPT if point < end) for point in others)
    return coded + math.ceil(scripts) + len(_PIECE.findall(rest)) + len(_RARE.findall(rest))
