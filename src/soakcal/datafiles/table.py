"""The columns that the user asked for, wherever they came from."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from soakcal.core.arrays import Bools, Ints

MAX_ROWS = 5_000_000

Cell = str | float
Kind = Literal["number", "text", "either", "time", "label"]
"""`either` is a column of numbers, unless it holds none at all. A `label` is text that may be
written once for a block of rows, as in merged cells."""


@dataclass(frozen=True)
class ReadOptions:
    """Answers to what a file leaves ambiguous."""

    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    sheet: str | None = None
    first_row: int | None = None
    """The row on which the data begin."""
    keep_cells: bool = False
    """Keep every column as it was written, for a caller that writes the table out again."""


@dataclass(frozen=True)
class Table:
    columns: dict[str, np.ndarray]
    """By the name asked for. Numbers and times (in seconds) are floats, and NaN where missing.

    Text is an array of str, and empty where missing.
    """
    parts: tuple[str, ...]
    """The files or sheets that were read."""
    part: Ints
    row: Ints
    """For each row, its part and its row number there."""
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What was left out or assumed, in plain words."""
    headings: tuple[str, ...] = ()
    """A name for every column of the first part, asked for or not."""
    cells: dict[str, list[Cell]] = field(default_factory=dict)
    """By heading, where the options keep them."""

    def place(self, index: int) -> str:
        """Where a row is, for messages."""
        row = f"row {self.row[index]}"
        return f"{self.parts[self.part[index]]}, {row}" if len(self.parts) > 1 else row

    def present(self, name: str) -> Bools:
        column = self.columns[name]
        return np.asarray(column != "" if column.dtype.kind == "U" else ~np.isnan(column))

    def complete(self) -> "Table":
        """Without the rows that miss a value."""
        return self.select(np.all([self.present(name) for name in self.columns], axis=0))

    def select(self, keep: Bools) -> "Table":
        if keep.all():
            return self
        columns = {name: column[keep] for name, column in self.columns.items()}
        return replace(self, columns=columns, part=self.part[keep], row=self.row[keep])


class CellError(Exception):
    """A cell that cannot be read. The caller adds its file, row and column."""

    def __init__(self, index: int, problem: str) -> None:
        self.index, self.problem = index, problem
