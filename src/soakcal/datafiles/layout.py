"""Tell the rows of data from the headers, units, metadata and totals around them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from soakcal.core.errors import InputError
from soakcal.datafiles import names
from soakcal.datafiles.grids import Grid
from soakcal.datafiles.names import text_of
from soakcal.datafiles.numbers import is_empty, is_number
from soakcal.datafiles.table import Cell, Kind
from soakcal.datafiles.times import is_time

Row = Sequence[Cell]
_LOOK_AHEAD = 300
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|mean|average|avg|mittelwert|median|min(imum)?|max(imum)?"
    r"|std\.? ?(dev)?|st\.?dev|standard deviation|count):?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Block:
    """One header, and the data below it. A file may have several."""

    grid: Grid
    header: list[str]
    positions: dict[str, int]
    above: Sequence[Row]
    """Between the header and the data."""
    rows: Sequence[Row]
    numbers: Sequence[int]
    skipped: list[int]
    """The numbers of rows that hold something, but no data."""

    def cells(self, name: str) -> list[Cell]:
        return column_of(self.rows, self.positions[name])

    def unit(self, name: str) -> str:
        position = self.positions[name]
        return names.unit_of(self.header[position], column_of(self.above[:3], position))


def find_blocks(grid: Grid, wanted: Mapping[str, Kind], first_row: int | None) -> Iterator[Block]:
    starts = _headers(grid, list(wanted))
    for start, end in zip(starts, [*starts[1:], len(grid.rows)], strict=True):
        number = grid.first_row + start
        header = [text_of(cell) for cell in grid.rows[start]]
        positions = names.positions(header, wanted, f"{grid.name}, row {number}")
        body = grid.rows[start + 1 : end]
        judge = _Judge(body, [positions[n] for n in wanted if wanted[n] not in ("text", "label")])
        told = first_row is not None and start == starts[0]
        first = max((first_row or 0) - number - 1, 0) if told else judge.first(body)
        last = judge.last(body, first, before_header=end < len(grid.rows))
        asides = judge.asides(body, first, last)
        kept = [index for index in range(first, last) if index not in asides]
        others = (*range(min(first, len(body))), *sorted(asides), *range(last, len(body)))
        block = Block(
            grid,
            header,
            positions,
            body[:first],
            [body[index] for index in kept],
            [number + 1 + index for index in kept],
            [number + 1 + index for index in others if _filled(body[index])],
        )
        if kept:
            _refuse_shifted_rows(block)
            yield block


class _Judge:
    def __init__(self, body: Sequence[Row], numeric: list[int]) -> None:
        sample = [row for row in body[:_LOOK_AHEAD] if _filled(row)]
        self._anchors = [i for i in numeric if any(map(_is_value, column_of(sample, i)))]
        leading = column_of([row for row in sample if self._has_values(row)], 0)
        self._leads_with_values = 2 * sum(map(_is_word, leading)) <= len(leading)

    def first(self, body: Sequence[Row]) -> int:
        top = body[:_LOOK_AHEAD]
        valued = [i for i, row in enumerate(top) if self._has_values(row) or self._all_empty(row)]
        worded = sorted({i for i, row in enumerate(top) if _filled(row)} - set(valued))
        start = 0
        # A long block of metadata may hold a few rows of bare numbers.
        for count, index in enumerate(worded, start=1):
            if count >= 4 * sum(each < index for each in valued) and index < max(valued, default=0):
                start = index + 1
        data = (i for i in valued if i >= start and self._has_values(top[i]))
        return next((i for i in data if not self._titled(top[i], surely=True)), len(body))

    def last(self, body: Sequence[Row], first: int, before_header: bool) -> int:
        """Where the data end."""
        end = len(body)
        while end > first:
            row = body[end - 1]
            filled = _filled(row)
            footer = not filled or _SUMMARY.fullmatch(filled[0]) or self._is_remark(row)
            footer = footer or self._titled(row, surely=not before_header)
            if not footer and (
                self._has_values(row) or not (before_header or self._all_empty(row))
            ):
                break
            if not footer and len(filled) > 1 and self._all_empty(row) and not before_header:
                break
            end -= 1
        return end

    def asides(self, body: Sequence[Row], first: int, last: int) -> set[int]:
        """Blank rows, remarks and subtotals among the data."""
        rows = body[first:last]
        suspects = {
            i
            for i, cell in enumerate(column_of(rows, self._anchors[-1] if self._anchors else 0))
            if cell == ""
        }
        leading = column_of(rows, 0)
        odd = {
            cell
            for cell in set(leading)
            if isinstance(cell, str) and not cell[:1].isdigit() and not cell.startswith(("-", "+"))
        }
        suspects.update(
            i for i, cell in enumerate(leading) if cell in odd and self._leads_with_values
        )
        return {
            first + i
            for i in suspects
            if not (filled := _filled(rows[i]))
            or self._is_remark(rows[i])
            or _SUMMARY.fullmatch(filled[0])
        }

    def _has_values(self, row: Row) -> bool:
        if not self._anchors:
            return bool(_filled(row))
        return any(_is_value(row[i]) for i in self._anchors if i < len(row))

    def _all_empty(self, row: Row) -> bool:
        empty = all(is_empty(row[i]) for i in self._anchors if i < len(row))
        return empty and any(map(_is_value, row))

    def _is_remark(self, row: Row) -> bool:
        filled = _filled(row)
        if len(filled) == 1 and len(self._anchors) != 1:
            return not is_number(filled[0]) and not is_time(filled[0])
        lone = len(filled) == 1 and _is_word(row[0]) and 0 not in self._anchors
        return lone or bool(
            filled and re.match(r"(#|//)(?![A-Z/0]+[!?]?$)", filled[0]) and self._leads_with_values
        )

    def _titled(self, row: Row, surely: bool) -> bool:
        """Whether a word leads the row. In a wanted column, that may be a corrupt cell instead."""
        if not row or not self._leads_with_values or (surely and 0 in self._anchors):
            return False
        return _is_word(row[0])


def _headers(grid: Grid, wanted: list[str]) -> list[int]:
    """The indices of the header and its repeats."""
    header = [text_of(cell) for cell in grid.rows[0]]
    column = column_of(grid.rows, names.matches(wanted[0], header)[0])
    titles = {names.fold(cell) for cell in header if cell}
    lettered = (c for c in set(column) if isinstance(c, str) and not c[-1:].isdigit())
    repeats = {column[0], *(cell for cell in lettered if names.fold(cell) in titles)}
    top = grid.rows[:_LOOK_AHEAD]
    near = takewhile(lambda i: sum(map(is_number, top[i])) < 2, range(len(top)))
    suspects = sorted({0, *near, *(i for i, cell in enumerate(column) if cell in repeats)})
    return [index for index in suspects if names.is_header(grid.rows[index], wanted)]


def _refuse_shifted_rows(block: Block) -> None:
    """A cell too many, or with spaces too few, would put values under the wrong name."""
    width, separator = len(block.header), block.grid.separator
    lengths = set(map(len, block.rows))
    if lengths == {width} or (max(lengths) <= width and separator != " "):
        return
    for number, row in zip(block.numbers, block.rows, strict=True):
        if len(row) < width and separator == " ":
            remedy = "Write NA for a missing value."
        elif _filled(row[width:]) and not _spills_text(row[width - 1 :], separator):
            remedy = (
                "Is a comma both separator and decimal mark?" if separator == "," else "Name each."
            )
        else:
            continue
        raise InputError(
            f"{block.grid.name}, row {number}: {len(row)} cells under {width} names. {remedy}"
        )


def _spills_text(tail: Row, separator: str) -> bool:
    """Whether the cells from the last column on are only a remark that runs over."""
    return not any(map(is_number, tail if separator in ", " else tail[1:]))


def column_of(rows: Sequence[Row], index: int) -> list[Cell]:
    return [row[index] if index < len(row) else "" for row in rows]


def _filled(row: Row) -> list[str]:
    return [text for cell in row if (text := text_of(cell))]


def _is_value(cell: Cell) -> bool:
    return is_number(cell) or is_time(cell)


def _is_word(cell: Cell) -> bool:
    return (
        isinstance(cell, str)
        and not is_empty(cell)
        and not _is_value(cell)
        and not cell.strip()[0].isdigit()
    )
