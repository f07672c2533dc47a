"""Judge which of the rows below a header are data."""

import re
from collections import Counter
from collections.abc import Sequence

from soakcal.datafiles.names import text_of
from soakcal.datafiles.numbers import is_empty, is_number
from soakcal.datafiles.table import Cell
from soakcal.datafiles.times import is_time

Row = Sequence[Cell]
LOOK_AHEAD = 300
_TOTAL = r"(grand |sub)?totals?|sum|summe|mean|average|avg|mittelwert|std\.? ?(dev)?|st\.?dev"
_SUMMARY = rf"{_TOTAL}|median|min(imum)?|max(imum)?|standard deviation|count"
_COMMENT = re.compile(r"(#|//)(?![A-Z/0]+[!?]?$)")
"""But not a spreadsheet's error, such as #DIV/0!."""


class Body:
    """Whatever is not plainly something else counts as data, so that a bad cell is reported."""

    def __init__(self, rows: Sequence[Row], numeric: list[int], textual: list[int]) -> None:
        """`numeric` and `textual` are the positions of the columns that were asked for."""
        self._rows = rows
        top = rows[:LOOK_AHEAD]
        self._anchors = [i for i in numeric if any(map(_is_value, column_of(top, i)))]
        self._leading = column_of(rows, 0)
        self._times_leading = Counter(self._leading)
        sample = column_of([row for row in top if self._has_values(row)], 0)
        self._leads_with_names = 0 in textual or 2 * sum(map(_is_word, sample)) > len(sample)

    def start(self) -> int:
        top = self._rows[:LOOK_AHEAD]
        valued = [i for i, row in enumerate(top) if self._has_values(row) or self._is_gap(row)]
        worded = sorted({i for i, row in enumerate(top) if filled(row)} - set(valued))
        start = 0
        # A long block of metadata may hold a few rows of bare numbers.
        for count, index in enumerate(worded, start=1):
            if count >= 4 * sum(each < index for each in valued) and index < max(valued, default=0):
                start = index + 1
        # In a column that was asked for, a leading word may as well be a corrupt number.
        data = (i for i in valued if i >= start and (0 in self._anchors or not self._is_titled(i)))
        return next(data, len(top))

    def end(self, start: int, before_header: bool) -> int:
        """Where a footer begins, or the metadata of the next header."""
        end = len(self._rows)
        while end > start:
            row = self._rows[end - 1]
            titled = before_header and self._is_titled(end - 1)
            total = _says(_TOTAL, row) and self._times_leading[row[0]] == 1
            if any(map(_is_value, row)) and not (titled or total):
                break
            if not self._anchors and filled(row):
                break
            end -= 1
        return end

    def asides(self, start: int, end: int) -> set[int]:
        """Blank rows, remarks and subtotals among the data."""
        last = column_of(self._rows, self._anchors[-1] if self._anchors else 0)
        suspects = {i for i, cell in enumerate(last) if cell == "" or cell == " "}
        if not self._leads_with_names:
            odd = {c for c in self._times_leading if isinstance(c, str) and not c[-1:].isdigit()}
            odd.update(c for c in self._times_leading if isinstance(c, str) and c[:1] in "#/")
            suspects.update(i for i, cell in enumerate(self._leading) if cell in odd)
        return {i for i in suspects if start <= i < end and self._is_aside(self._rows[i])}

    def _is_aside(self, row: Row) -> bool:
        cells = filled(row)
        if not cells:
            return True
        if not self._leads_with_names and (_says(_SUMMARY, row) or _COMMENT.match(cells[0])):
            return True
        lone_word = len(cells) == 1 and _is_word(cells[0]) and bool(self._anchors)
        return lone_word and (len(self._anchors) > 1 or self._is_gap_at_anchors(row))

    def _has_values(self, row: Row) -> bool:
        if not self._anchors:
            return bool(filled(row))
        return any(_is_value(row[i]) for i in self._anchors if i < len(row))

    def _is_gap_at_anchors(self, row: Row) -> bool:
        return all(is_empty(row[i]) for i in self._anchors if i < len(row))

    def _is_gap(self, row: Row) -> bool:
        """A row of data that has no value in any column asked for."""
        return self._is_gap_at_anchors(row) and any(map(_is_value, row))

    def _is_titled(self, index: int) -> bool:
        """Whether a word such as "Range" leads the row, where the data have a value."""
        cell = self._leading[index]
        return not self._leads_with_names and _is_word(cell) and self._times_leading[cell] == 1


def column_of(rows: Sequence[Row], index: int) -> list[Cell]:
    return [row[index] if index < len(row) else "" for row in rows]


def filled(row: Row) -> list[str]:
    return [text for cell in row if (text := text_of(cell))]


def _says(words: str, row: Row) -> bool:
    return bool(re.fullmatch(rf"({words}):?", next(iter(filled(row)), ""), re.IGNORECASE))


def _is_value(cell: Cell) -> bool:
    return is_number(cell) or is_time(cell)


def _is_word(cell: Cell) -> bool:
    if not isinstance(cell, str) or is_empty(cell) or _is_value(cell):
        return False
    return not cell.strip()[0].isdigit()
