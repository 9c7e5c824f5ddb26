"""Settling a record's date by its folder, and saying what could not be read for certain."""

import datetime
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from scp.codes import Code
from scp.importers.adr.dates import Order, Written, usual_order
from scp.importers.adr.record import Adr
from scp.model.finding import Finding
from scp.model.warnings import warning
from scp.text.display import clip

_ORDERS: tuple[Order, ...] = ("day_first", "month_first")
_NEAR_DAYS, _FAR_DAYS = 31, 90


def folder_orders(read: Sequence[Adr]) -> dict[str, Order | None]:
    """For each file, whether its folder writes the day or the month first."""
    by_folder: dict[str, list[Written]] = defaultdict(list)
    for adr in read:
        by_folder[posixpath.dirname(adr.source)] += adr.all_dates
    orders = {folder: usual_order(dates) for folder, dates in by_folder.items()}
    overall = usual_order(day for dates in by_folder.values() for day in dates)
    nearby = dict(_orders_by_neighbours(read))
    return {
        adr.source: orders[posixpath.dirname(adr.source)] or overall or nearby.get(adr.source) for adr in read
    }


def _orders_by_neighbours(read: Sequence[Adr]) -> Iterator[tuple[str, Order]]:
    """Records are numbered as they are written, so the dated ones on either side may rule a reading out."""
    runs: dict[str, list[Adr]] = defaultdict(list)
    for adr in sorted(read, key=lambda adr: adr.number or 0):
        if adr.number is not None and adr.dates and not adr.shares_file:
            runs[posixpath.dirname(adr.source)].append(adr)
    for run in runs.values():
        earlier: str | None = None
        between: list[Adr] = []
        for adr in run:
            day = date_of(adr, None)
            if day is None:
                between.append(adr)
                continue
            for unsure in between:
                order = _order_that_fits(unsure, *sorted((earlier, day))) if earlier else None
                if order:
                    yield unsure.source, order
            earlier = day
            between = []


def _order_that_fits(adr: Adr, first: str, last: str) -> Order | None:
    def days_off(order: Order) -> int:
        day, start, end = map(datetime.date.fromisoformat, (date_of(adr, order) or first, first, last))
        return max((start - day).days, (day - end).days, 0)

    near, far = sorted(_ORDERS, key=days_off)
    return near if days_off(near) <= _NEAR_DAYS and days_off(far) >= _FAR_DAYS else None


def date_of(adr: Adr, folder_order: Order | None) -> str | None:
    """The record's date. None if it has none, or one that could still be read two ways."""
    order = usual_order(adr.all_dates) or folder_order
    days = [written.read(order) for written in adr.dates]
    return None if None in days else min(filter(None, days), default=None)


def report_doubts(adr: Adr, date: str | None, status: str) -> Iterator[Finding]:
    """Warn of each date or status that was recorded otherwise than its author may have meant."""
    date_fix = "Write it as YYYY-MM-DD and import again."
    if adr.dates and date is None:
        day = next(day for day in adr.dates if day.read(None) is None)
        message = f"{day.text} could be {day.day_first} or {day.month_first}, so no date is recorded."
        yield warning(Code.AMBIGUOUS_DATE, message, date_fix, file=adr.source, line=_line_of(day.text, adr))
    elif adr.unread_date:
        message = f'"{clip(adr.unread_date, 40)}" is not a day that can be read, so it is not recorded.'
        line = _line_of(adr.unread_date, adr)
        yield warning(Code.UNREADABLE_DATE, message, date_fix, file=adr.source, line=line)
    if adr.unclear_status:
        message = f'The status is given as "{adr.unclear_status}", and is taken as {status}.'
        fix = "Write one of accepted, proposed, rejected, deprecated and superseded, and import again."
        line = _line_of(adr.unclear_status, adr)
        yield warning(Code.UNCLEAR_STATUS, message, fix, file=adr.source, line=line)
    if adr.links.in_part and status == "accepted":
        message = "It is superseded only in part, so it stays in force."
        fix = 'If none of it holds, write "Superseded by" and its successor.'
        yield warning(Code.PARTLY_SUPERSEDED, message, fix, file=adr.source, line=adr.line)


def _line_of(quote: str, adr: Adr) -> int:
    """The line that holds these words, or else the record's first."""
    start = max(adr.body.find(quote), 0)
    return adr.line + adr.body.count("\n", 0, start)
