"""Write `points.csv`: a row per unit and point."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from soakcal.api.lots import points_in
from soakcal.calibration.results import Calibration
from soakcal.core.files import spreadsheet_text, write_whole
from soakcal.core.points import Points

FILE_NAME = "points.csv"
_MEASURED = ("soak", "step", "stimulus", "temperature", "output", "status")
_DETAILS = ("time_s", "direction", "cycle", "scatter", "count")
_UNITS = ("stimulus_unit", "temperature_unit", "output_unit")


def write_points(calibration: Calibration, folder: Path) -> None:
    """`status` is `ok` on exactly the rows that the fit used."""
    unfitted = {each.points.unit.serial for each in calibration.unfitted}
    units = (
        points.marked(np.full(len(points), points.unit.serial in unfitted), "not fitted")
        for points in points_in(calibration)
    )
    write_rows(folder, units, calibration.simulated)


def write_rows(
    folder: Path,
    units: Iterable[Points],
    simulated: bool,
    extra: Mapping[str, Mapping[str, np.ndarray]] | None = None,
) -> None:
    """`extra` gives further columns by name, and within each by serial number."""
    more = extra or {}
    text = io.StringIO()
    writer = csv.writer(text)
    # Excel needs the byte order mark, which some other readers take into the first heading.
    writer.writerow(
        ["\ufeffpoint", "unit", *_MEASURED, *more, *_DETAILS, *_UNITS, "label", "simulated"]
    )
    for points in units:
        spec, own = points.unit, points.columns()
        columns = [
            *(own.get(name) for name in _MEASURED),
            *(column.get(spec.serial) for column in more.values()),
            *(own.get(name) for name in _DETAILS),
        ]
        # Excel turns 0089 into 89 and 12E3 into 12000, but leaves the label as it is.
        same = [*(spreadsheet_text(getattr(spec, name)) for name in _UNITS), f"S/N {spec.serial}"]
        rows = zip(*(_cells(column, len(points)) for column in columns), strict=True)
        writer.writerows(
            [position, spreadsheet_text(spec.serial), *row, *same, "yes" if simulated else "no"]
            for position, row in enumerate(rows)
        )
    write_whole(folder / FILE_NAME, text.getvalue())


def _cells(column: np.ndarray | None, length: int) -> list[object]:
    if column is None:
        return [""] * length
    cells = column.astype(object)
    if column.dtype.kind == "f":
        cells[~np.isfinite(column)] = ""
    return list(cells)
