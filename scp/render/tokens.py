"""A token estimate that needs no tokenizer. It errs high, so a pack within budget is within it for a model."""

import re

_PIECE = re.compile(
    r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|[0-9]{1,3}| (?=[0-9])|[!-/:-@\[-`{-~]{1,2}|\n\s*|[^\x00-\x7f]"
)


def estimate_tokens(text: str) -> int:
    return len(_PIECE.findall(text))
