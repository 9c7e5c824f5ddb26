"""A token estimate that needs no tokenizer. It errs high, so that a pack within budget is so for a model."""

import math
import re

_PIECE = re.compile(
    r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|[0-9]{1,3}| (?=[0-9])|[!-/:-@\[-`{-~]{1,2}|\n\s*|[\u0400-\u04ff]{1,2}|[^\x00-\x7f]"
)
# A tokenizer has no long pieces for hashes, keys and encoded data.
_CODE = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])(?=[0-9]*+[A-Za-z])[A-Za-z0-9]{12,}")
_HEX = re.compile(r"[0-9a-f]+")
# Each of these costs about one token more than its piece: letters that English does not put together, and
# the further bytes of a rare character.
_RARE = re.compile(
    r"[bcdfghjklmnpqrstvwxz]{4}|[jqxz][b-df-hj-nq-sv-xz]|[\u0900-\u0fff\u2190-\u2bff\U00010000-\U0010ffff]"
)
_ASTRAL = re.compile(r"[\U00010000-\U0010ffff]")
_IDEOGRAPH = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")


def estimate_tokens(text: str) -> int:
    coded = sum(math.ceil(len(run) * (0.62 if _HEX.fullmatch(run) else 0.75)) for run in _CODE.findall(text))
    rest = _CODE.sub("", text) if coded else text
    # Older tokenizers take five tokens for four ideographs.
    return (
        coded
        + len(_IDEOGRAPH.findall(rest)) // 4
        + sum(len(pattern.findall(rest)) for pattern in (_PIECE, _RARE, _ASTRAL))
    )
