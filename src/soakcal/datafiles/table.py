"""The columns that the user asked for, wherever they came from."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from soakcal.core.arrays import Ints

Kind = Literal["number", "text", "either", "time"]
"""`either` is a column of numbers, unless it holds none at all."""


@dataclass(frozen=True)
class ReadOptions:
    """Answers to what a file leaves ambiguous."""

    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None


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

    def place(self, index: int) -> str:
        """Where a row is, for messages."""
        row = f"row {self.row[index]}"
        return f"{self.parts[self.part[index]]}, {row}" if len(self.parts) > 1 else row

    def complete(self) -> "Table":
        """Without the rows that miss a value."""
        keep = np.ones(len(self.row), bool)
        for column in self.columns.values():
            keep &= column != "" if column.dtype.kind == "U" else ~np.isnan(column)
        if keep.all():
            return self
        columns = {name: column[keep] for name, column in self.columns.items()}
        return replace(self, columns=columns, part=self.part[keep], row=self.row[keep])
