"""Cut a grid into blocks: a header, and the rows of data below it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from soakcal.core.errors import InputError
from soakcal.datafiles import names
from soakcal.datafiles.grids import Grid
from soakcal.datafiles.names import text_of
from soakcal.datafiles.numbers import is_number
from soakcal.datafiles.rows import LOOK_AHEAD, Body, Row, column_of, filled
from soakcal.datafiles.table import Cell, Kind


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
        textual = [positions[name] for name in wanted if wanted[name] in ("text", "label")]
        timed = [positions[name] for name in wanted if wanted[name] == "time"]
        numeric = [i for i in positions.values() if i not in textual + timed]
        judged = Body(body, numeric or timed, textual)
        told = first_row is not None and start == starts[0]
        first = max((first_row or 0) - number - 1, 0) if told else judged.start(header[0])
        last = judged.end(first, before_header=end < len(grid.rows))
        asides = judged.asides(first, last)
        kept = [index for index in range(first, last) if index not in asides]
        if cut := _short_rows(body, kept, max(positions.values())):
            if cut != kept[-1:]:
                raise InputError(
                    f"{grid.name}, row {number + 1 + cut[0]}: fewer cells than the other rows, "
                    "so its values may stand under the wrong names. Write NA for a missing value."
                )
            last = kept.pop()
        others = (*range(min(first, len(body))), *asides, *range(last, len(body)))
        block = Block(
            grid,
            header,
            positions,
            body[:first],
            [body[index] for index in kept],
            [number + 1 + index for index in kept],
            [number + 1 + index for index in sorted(set(others)) if filled(body[index])],
        )
        if kept:
            _refuse_shifted_rows(block)
            yield block


def _headers(grid: Grid, wanted: list[str]) -> list[int]:
    """The indices of the header and its repeats."""
    header = [text_of(cell) for cell in grid.rows[0]]
    column = column_of(grid.rows, names.matches(wanted[0], header)[0])
    titles = {names.fold(cell) for cell in header if cell}
    lettered = (c for c in set(column) if isinstance(c, str) and not c[-1:].isdigit())
    repeats = {column[0], *(cell for cell in lettered if names.fold(cell) in titles)}
    top = grid.rows[:LOOK_AHEAD]
    near = takewhile(lambda i: sum(map(is_number, top[i])) < 2, range(len(top)))
    suspects = sorted({0, *near, *(i for i, cell in enumerate(column) if cell in repeats)})
    return [index for index in suspects if names.is_header(grid.rows[index], wanted)]


def _short_rows(body: Sequence[Row], kept: list[int], last_wanted: int) -> list[int]:
    """The few rows that lack a number which all others have. A last one was cut off mid-line."""
    lengths = [len(body[index]) for index in kept]
    if len(set(lengths)) < 2:
        return []
    usual = Counter(lengths).most_common(1)[0][0]
    short = [i for i, length in zip(kept, lengths, strict=True) if last_wanted < length < usual]
    if not short or len(short) > max(1, len(kept) // 100):
        return []
    lacking = max(len(body[index]) for index in short)
    full = (body[index] for index in kept[:LOOK_AHEAD] if len(body[index]) >= usual)
    return short if all(is_number(row[lacking]) for row in full) else []


def _refuse_shifted_rows(block: Block) -> None:
    """A cell too many, or with spaces too few, would put values under the wrong name."""
    width, separator = len(block.header), block.grid.separator
    lengths = set(map(len, block.rows))
    # Tabs that only line the names up leave values under no name, and names over no value.
    unnamed = [i for i in range(1, max(block.positions.values())) if not block.header[i]]
    if filled(block.header[max(lengths) :]) and any(
        filled(block.rows[0][i : i + 1]) for i in unnamed
    ):
        raise InputError(
            f"{block.grid.name}, row {block.numbers[0]}: the values do not stand under their "
            "names. Put one separator between names."
        )
    if lengths == {width} or (max(lengths) <= width and separator != " "):
        return
    for number, row in zip(block.numbers, block.rows, strict=True):
        if len(row) < width and separator == " ":
            remedy = "Write NA for a missing value."
        elif filled(row[width:]) and not _spills_text(row[width - 1 :], separator):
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
