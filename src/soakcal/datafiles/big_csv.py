"""Read a big, clean text file through polars, in the way that its first rows were understood."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from soakcal.core.errors import InputError
from soakcal.core.files import decode
from soakcal.datafiles.columns import read_column, table_of_block
from soakcal.datafiles.grids import text_grid
from soakcal.datafiles.layout import find_blocks
from soakcal.datafiles.numbers import EMPTY, Marks, decimal_marks
from soakcal.datafiles.table import MAX_ROWS, CellError, Kind, ReadOptions, Table

SMALLEST_BYTES = 2**23
"""Below this, importing polars costs more than it saves."""
_HEAD_BYTES, _TAIL_BYTES = 2**14, 2**12


def read_big_csv(path: Path, wanted: Mapping[str, Kind], options: ReadOptions) -> Table | None:
    """None where anything is irregular: the general reader then copes, or says what is wrong."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).rpartition(b"\n")[0]
        file.seek(-_TAIL_BYTES, 2)
        ends = head + b"\n" + file.read().partition(b"\n")[2]
    if b"\0" in ends:
        return None
    try:
        grid = text_grid(path.name, decode(ends, path), list(wanted))
        (block,) = find_blocks(grid, wanted, options.first_row)
        sample = table_of_block(block, wanted, options)
    except (InputError, ValueError):
        return None
    numeric = [n for n in wanted if wanted[n] != "time" and sample.columns[n].dtype.kind == "f"]
    marks = decimal_marks(cell for name in numeric for cell in block.cells(name))
    first = block.numbers[0]
    if grid.separator == " " or len(marks) > 1 or max(block.skipped, default=0) > first:
        return None
    comma = marks == {","} or options.decimal == "comma"

    import polars as pl

    floats = {block.positions[name] for name in numeric}
    schema = {str(i): pl.Float64 if i in floats else pl.String for i in range(len(block.header))}
    read = partial(
        pl.read_csv,
        path,
        has_header=False,
        separator=grid.separator,
        skip_lines=first - 1,
        schema=schema,
        decimal_comma=comma,
        glob=False,
    )
    try:
        try:
            frame = read()
        except pl.exceptions.ComputeError:
            # Words for a missing value slow every cell, and would also blank a serial called NA.
            if len(numeric) < len(wanted):
                raise
            frame = read(null_values=list(EMPTY))
        if frame.height > MAX_ROWS:
            raise InputError(f"{path.name}: more than the limit of {MAX_ROWS:,} rows")
        blank = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
        frame = frame.filter(~blank) if blank.any() else frame
        # A rare gap in a column that was not asked for may be a row that was cut short.
        beyond = frame.columns[max(block.positions.values()) + 1 :]
        if any(0 < frame[name].null_count() <= frame.height // 100 for name in beyond):
            return None
        columns = {}
        for name, kind in wanted.items():
            series = frame[str(block.positions[name])]
            if name in numeric:
                columns[name] = series.to_numpy()
                continue
            rules = Marks("," if comma else ".", False, set)
            cells, unit = series.fill_null("").to_list(), block.unit(name)
            columns[name] = read_column(cells, kind, unit, rules, options)[0]
    except (pl.exceptions.PolarsError, CellError):
        return None
    rows = first + np.flatnonzero(~blank.to_numpy())
    return replace(sample, columns=columns, part=np.zeros(len(rows), np.int64), row=rows)
