"""Calibration certificates of the bench's references."""

import re
from bisect import bisect
from collections.abc import Callable
from datetime import date
from typing import Annotated

from pydantic import BeforeValidator

from soakcal.config.fields import Amount, Section


def _year_first(text: object) -> date:
    # With the year last, the day and the month could be either way round.
    if not (parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", str(text))):
        raise ValueError(f"write the year, month and day, as in 2031-04-30, not '{text}'")
    return date(*map(int, parts.groups()))


class CertifiedPoint(Section):
    reads: Amount
    actual: Amount


class Certificate(Section):
    number: str = ""
    due: Annotated[date, BeforeValidator(_year_first)] | None = None
    points: tuple[CertifiedPoint, ...] = ()

    def overdue(self, on: date) -> bool:
        return self.due is not None and on > self.due

    def corrector(self, unit: str) -> Callable[[float], float]:
        """Corrections are joined by straight lines, and held beyond the first and last point."""
        pairs = sorted((each.reads.to(unit), each.actual.to(unit)) for each in self.points)
        readings = [reads for reads, _ in pairs]
        corrections = [actual - reads for reads, actual in pairs] or [0.0]

        def correct(reading: float) -> float:
            above = bisect(readings, reading)
            if above in (0, len(readings)):
                return reading + corrections[-1 if above else 0]
            low, high = readings[above - 1 : above + 1]
            first, second = corrections[above - 1 : above + 1]
            return reading + first + (second - first) * (reading - low) / (high - low)

        return correct
