"""Read named columns from files."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from soakcal.core.errors import InputError, suggest
from soakcal.core.files import decode, read_bytes
from soakcal.datafiles.table import Kind, ReadOptions, Table


def read_table(paths: Sequence[Path], wanted: Mapping[str, Kind], options: ReadOptions) -> Table:
    sheets = {name: rows for path in paths for name, rows in _sheets(path).items()}
    cells: dict[str, list[Any]] = {name: [] for name in wanted}
    part: list[int] = []
    row: list[int] = []
    for index, (sheet, (header, *rows)) in enumerate(sheets.items()):
        for name in wanted:
            if name not in header:
                raise InputError(f"{sheet}: no column '{name}'. {suggest(name, header)}")
            cells[name] += [values[header.index(name)] for values in rows]
        part += [index] * len(rows)
        row += range(2, len(rows) + 2)
    columns = {name: _column(name, cells[name], kind) for name, kind in wanted.items()}
    return Table(columns, tuple(sheets), np.array(part), np.array(row))


def _sheets(path: Path) -> dict[str, list[list[Any]]]:
    if path.suffix == ".xlsx":
        from python_calamine import CalamineWorkbook

        book = CalamineWorkbook.from_path(path)
        return {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    lines = [line for line in decode(read_bytes(path, 2**30), path).splitlines() if line.strip()]
    if "," not in lines[0] and ";" not in lines[0]:
        return {path.name: [line.split() for line in lines]}
    return {path.name: list(csv.reader(lines, delimiter=";" if ";" in lines[0] else ","))}


def _column(name: str, cells: list[Any], kind: Kind) -> np.ndarray:
    if kind != "text":
        try:
            return np.array(cells, float)
        except ValueError as error:
            if kind != "either":
                raise InputError(f"column '{name}': {error}") from None
    return np.array([f"{cell:.15g}" if isinstance(cell, float) else cell for cell in cells], str)
