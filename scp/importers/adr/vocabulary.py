"""The labels, statuses and month names in vocabulary.toml."""

import re
import tomllib
from functools import lru_cache

from scp.text.outline import words
from scp.text.templates import read_template

_WORDS = tomllib.loads(read_template("importers/adr/vocabulary.toml"))
_LABELS: dict[str, str] = {label: name for name, labels in _WORDS["labels"].items() for label in labels}

STATUS_WORD = re.compile(
    "|".join(
        rf"(?P<{status}>(?<![^\W_])(?:{'|'.join(spellings)})(?![^\W_])"
        rf"|(?:{'|'.join(_WORDS['unspaced_statuses'][status])})(?!待ち))"
        for status, spellings in _WORDS["statuses"].items()
    ),
    re.IGNORECASE,
)
"""A match's `lastgroup` is the status."""


@lru_cache(maxsize=4096)
def label_name(label: str) -> str | None:
    """What a heading or label stands for. "Status (状态)" and "Kontext / Context" give it twice."""
    known = _LABELS.get(words(label))
    halves = [_LABELS.get(words(half)) for half in re.split(r"[(（/]", label, maxsplit=1)]
    return known or halves[0] or (halves[-1] if not label.isascii() else None)


def month_number(name: str) -> int | None:
    found = [
        number
        for number, names in enumerate(_WORDS["months"]["names"], 1)
        if any(full.startswith(name.casefold()) for full in names.split())
    ]
    return found[0] if len(found) == 1 else None
