"""Convert a block's cells, each column by its kind."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from soakcal.core.errors import InputError
from soakcal.core.units import UNITS, convert
from soakcal.datafiles.layout import Block
from soakcal.datafiles.names import headings, text_of
from soakcal.datafiles.numbers import Marks, decimal_marks, is_empty, is_number, read_numbers
from soakcal.datafiles.rows import column_of
from soakcal.datafiles.table import Cell, CellError, Kind, ReadOptions, Table
from soakcal.datafiles.times import is_time, read_times

DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}


def table_of_block(block: Block, wanted: Mapping[str, Kind], options: ReadOptions) -> Table:
    marks = Marks(
        DECIMAL_MARKS[options.decimal],
        block.grid.separator == ";",
        cache(lambda: decimal_marks(cell for row in block.rows[:1000] for cell in row)),
    )
    columns, units = {}, {}
    for name, kind in wanted.items():
        heading, unit = block.header[block.positions[name]], block.unit(name)
        try:
            columns[name], units[name] = read_column(block.cells(name), kind, unit, marks, options)
        except CellError as error:
            place = f"{block.grid.name}, row {block.numbers[error.index]}, column '{heading}'"
            early = error.index < 10 and " is not " in error.problem
            hint = " If the data begin below it, give --first-row." if early else ""
            raise InputError(f"{place}: {error.problem}{hint}") from None
    rows = np.array(block.numbers)
    notes = (f"{block.grid.name}: no data in {_listed(block.skipped)}.",) if block.skipped else ()
    part = np.zeros(len(rows), np.int64)
    titled = headings(block.header)
    cells = {name: column_of(block.rows, i) for name, i in titled.items() if options.keep_cells}
    return Table(columns, (block.grid.name,), part, rows, units, notes, tuple(titled), cells)


def read_column(
    cells: Sequence[Cell], kind: Kind, unit: str, marks: Marks, options: ReadOptions
) -> tuple[np.ndarray, str]:
    """The values, and their unit. Overloads are still in them."""
    if kind == "either" and cells and not is_number(cells[0]):
        distinct = set(cells)
        if not any(map(is_number, distinct)):
            empty = set(filter(is_empty, distinct))
            return _texts(["" if cell in empty else cell for cell in cells]), ""
    if kind in ("text", "label"):
        return _filled_down(_texts(cells)) if kind == "label" else _texts(cells), ""
    if kind == "time" and any(is_time(text_of(cell)) for cell in cells[:20]):
        return read_times(cells, options.date_order), "s"
    values, carried = read_numbers(cells, marks)
    unit = carried or unit
    if kind == "time":
        counted_in = unit if unit in UNITS and UNITS[unit].kind == "duration" else "s"
        return values * convert(1, counted_in, "s"), "s"
    return values, unit


def _texts(cells: Sequence[Cell]) -> np.ndarray:
    positions = {cell: index for index, cell in enumerate(dict.fromkeys(cells))}
    texts = [text_of(cell) for cell in positions]
    if too_long := next((cell for cell in positions if len(text_of(cell)) > 500), None):
        raise CellError(cells.index(too_long), "longer than the limit of 500 characters")
    return np.array(texts, str)[list(map(positions.__getitem__, cells))]


def _filled_down(labels: np.ndarray) -> np.ndarray:
    """Labels that each stand only at the top of their rows apply to all of those rows."""
    written = np.flatnonzero(labels != "")
    if (
        not 0 < 2 * len(written) <= len(labels)
        or (labels[written[1:]] == labels[written[:-1]]).any()
    ):
        return labels
    latest = np.maximum.accumulate(np.where(labels != "", np.arange(len(labels)), 0))
    return np.asarray(labels[latest])


def _listed(numbers: list[int]) -> str:
    starts = [n for i, n in enumerate(numbers) if i == 0 or numbers[i - 1] != n - 1]
    ends = [n for i, n in enumerate(numbers, 1) if i == len(numbers) or numbers[i] != n + 1]
    runs = [str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True)]
    more = f" and {len(runs) - 8} more places" if len(runs) > 8 else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(runs[:8])}{more}"
