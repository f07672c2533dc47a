"""Timestamps to seconds."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache

import numpy as np

from soakcal.core.arrays import Floats
from soakcal.datafiles.names import text_of
from soakcal.datafiles.numbers import is_empty
from soakcal.datafiles.table import Cell, CellError

_DAY_S = 86400
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NUMBERS = {name: number for number, name in enumerate(_MONTHS, start=1)}
_MONTH_NUMBERS |= {"mär": 3, "mrz": 3, "mai": 5, "okt": 10, "dez": 12}
_WORD = r"[^\W\d_]{3,9}"
_DATE = (
    rf"\d{{1,4}}[-/. ]+(?:\d{{1,2}}|{_WORD})[-/., ]+\d{{1,4}}(?![:\d])"
    rf"|{_WORD}[-/. ]+\d{{1,2}}(?:st|nd|rd|th)?[-/, ]+\d{{2,4}}"
)
_STAMP = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?(?P<date>{_DATE})?[\sT,_-]*(?:at\s)?"
    r"(?:(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d)(?:[.,:](?P<part>\d+))?)?"
    r"\s*(?P<half>[ap]\.?m\.?)?\s*(?:Z|UTC|GMT)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)


def is_time(cell: Cell) -> bool:
    return isinstance(cell, str) and _stamp(cell) is not None


def read_times(cells: Sequence[Cell], date_order: str | None) -> Floats:
    """Seconds from an arbitrary start, and NaN where empty."""
    stamps = {cell: _stamp(text_of(cell)) for cell in dict.fromkeys(cells) if not is_empty(cell)}
    dated = any(stamp and stamp["date"] for stamp in stamps.values())
    first_with: dict[str, Cell] = {}
    for cell, stamp in stamps.items():
        if stamp is None or bool(stamp["date"]) != dated:
            problem = "is not a time like the others. Write it as 2027-01-31 14:05:00, or empty it."
            raise CellError(cells.index(cell), f"{text_of(cell)[:60]!r} {problem}")
        if dated:
            first_with.setdefault(stamp["date"], cell)
    days = _days(first_with, cells, date_order)
    seconds = {
        cell: _DAY_S * days.get(stamp["date"], 0) + _time_of_day(stamp)
        for cell, stamp in stamps.items()
        if stamp
    }
    times = np.array([seconds.get(cell, np.nan) for cell in cells], float)
    known = np.flatnonzero(~np.isnan(times))
    if not dated and len(known) and times[known].max() < _DAY_S:
        past_midnight = np.diff(times[known], prepend=times[known[0]]) < -3600
        times[known] += _DAY_S * np.cumsum(past_midnight)
    return times


def _stamp(text: str) -> re.Match[str] | None:
    stamp = _STAMP.fullmatch(text.strip().replace("\u202f", " ").replace("\u00a0", " "))
    if not stamp or not (stamp["date"] or stamp["hour"]):
        return None
    return None if stamp["date"] and int(stamp["hour"] or 0) > 24 else stamp


def _time_of_day(stamp: re.Match[str]) -> float:
    hour = int(stamp["hour"] or 0)
    if stamp["half"]:
        hour = hour % 12 + 12 * (stamp["half"][0] in "pP")
    seconds = 3600 * hour + 60 * int(stamp["minute"] or 0)
    if zone := stamp["zone"]:
        minutes = 60 * int(zone[1:3]) + int(zone[3:].lstrip(":") or 0)
        seconds -= 60 * minutes * (-1 if zone[0] == "-" else 1)
    return seconds + float(f"{stamp['second'] or 0}.{stamp['part'] or 0}")


def _days(first_with: dict[str, Cell], cells: Sequence[Cell], order: str | None) -> dict[str, int]:
    """Each date's day number, in the one order of day and month that the column allows."""
    dotted = all("." in text for text in first_with)
    orders = [order] if order else ["dmy"] if dotted else ["dmy", "mdy"]
    readings = [{text: _day(text, each) for text in first_with} for each in orders]
    valid = [days for days in readings if all(days.values())]
    if not valid:
        best = max(readings, key=lambda days: sum(map(bool, days.values())))
        text = next(text for text, day in best.items() if not day)
        problem = f"'{text}' is not a date like the others. Correct it, or check --date-order."
        raise CellError(cells.index(first_with[text]), problem)
    # Only differences in time matter, so a log of a single day is never in doubt.
    if len({valid[0][text] - valid[-1][text] for text in first_with}) > 1:
        text = next(text for text in first_with if valid[0][text] != valid[-1][text])
        problem = (
            f"'{text}' could be day or month first. Give --date-order dmy or --date-order mdy."
        )
        raise CellError(cells.index(first_with[text]), problem)
    return valid[0]


@cache
def _day(text: str, order: str) -> int:
    """0 for no such date."""
    first, second, third = re.findall(rf"\d+|{_WORD}", text)[:3]
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif not first.isdigit() or (order == "mdy" and second.isdigit()):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    try:
        number = int(month) if month.isdigit() else _MONTH_NUMBERS[month[:3].casefold()]
        return date(int(year) + 2000 * (len(year) <= 2), number, int(day)).toordinal()
    except (KeyError, ValueError):
        return 0
