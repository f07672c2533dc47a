"""A workbook's sheets as grids."""

import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from datetime import date, time, timedelta
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from soakcal.core.errors import InputError, suggest
from soakcal.datafiles.grids import MAX_TITLE_ROWS, Grid
from soakcal.datafiles.names import is_header, no_header
from soakcal.datafiles.table import Cell

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 50_000_000


def sheet_grids(
    path: Path, data: bytes, names: Sequence[str], only: str | None
) -> tuple[list[Grid], list[str]]:
    """The sheets that have the named columns, and the titles of the other filled ones."""
    grids, others = [], {}
    for title, rows in _sheets(path, data, only).items():
        top = rows[:MAX_TITLE_ROWS]
        worded = (i for i, row in enumerate(top) if any(isinstance(c, str) and c for c in row))
        header = next((index for index in worded if is_header(top[index], names)), None)
        if header is not None:
            grids.append(Grid(f"{path.name}, sheet {title}", rows[header:], header + 1))
        elif rows:
            others[title] = top[:100]
    if not grids:
        tops = list(others.values())[:10]
        raise no_header(path.name, (row for top in tops for row in top), names)
    return grids, list(others)


def _sheets(path: Path, data: bytes, only: str | None) -> dict[str, list[list[Cell]]]:
    try:
        _refuse_oversize(path, data)
        with warnings.catch_warnings():
            # About the default of an argument that older versions do not take.
            warnings.simplefilter("ignore", DeprecationWarning)
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            titles = book.sheet_names
            if only is not None and only not in titles:
                raise InputError(
                    f"{path.name}: there is no sheet '{only}'. {suggest(only, titles)}"
                )
            sheets = {
                title: book.get_sheet_by_name(title) for title in ([only] if only else titles)
            }
        return {
            title: [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
            for title, sheet in sheets.items()
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name}: cannot be read as a workbook: {error}") from None


def _refuse_oversize(path: Path, data: bytes) -> None:
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path.name}: unpacks to more than the limit of 1 GiB")
        for member in archive.infolist():
            if not member.filename.startswith("xl/worksheets/"):
                continue
            with archive.open(member) as sheet:
                corner = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(4096))
            width = sum((c - 64) * 26**i for i, c in enumerate(corner[1][::-1])) if corner else 0
            if corner and width * int(corner[2]) > MAX_CELLS:
                raise InputError(
                    f"{path.name}: a sheet reaches to cell {(corner[1] + corner[2]).decode()}, "
                    f"past the limit of {MAX_CELLS:,} cells. Delete its stray rows and columns."
                )


def _cell(value: object) -> Cell:
    if isinstance(value, str | float):
        return value
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, date | time):
        return value.isoformat()
    return float(value) if type(value) is int else str(value)
