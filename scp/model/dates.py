"""Dates in the spellings that have one meaning."""

import re
from datetime import date

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_YEAR_FIRST = re.compile(r"(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)(?:[T ]\d.*)?", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", re.ASCII)
_NAMED = re.compile(
    r"(?:(\d\d?)(?:st|nd|rd|th)?\.?[ -])?([a-z]{3,9})\.?,?[ -](?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{4})",
    re.ASCII,
)


def iso_date(text: str) -> str:
    """Return YYYY-MM-DD, or raise ValueError saying why the date has no single reading."""
    text = " ".join(text.split())
    if len(text) >= 8 and (match := _YEAR_FIRST.fullmatch(text)):
        year, month, day = map(int, match.groups())
    elif match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError("day and month could be either way round; write the date as YYYY-MM-DD")
        month, day = sorted((first, second))
    elif (match := _NAMED.fullmatch(text.lower())) and bool(match[1]) != bool(match[3]):
        month = next((n for n, name in enumerate(_MONTHS, 1) if name.startswith(match[2])), 0)
        year, day = int(match[4]), int(match[1] or match[3])
    else:
        raise ValueError("write the date as YYYY-MM-DD")
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        raise ValueError("there is no such day; write the date as YYYY-MM-DD") from None
