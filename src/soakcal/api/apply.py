"""Compensate a log with a calibration."""

import csv
import io
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from soakcal.api import PathName
from soakcal.api.data import Data, paths_of, table_of
from soakcal.api.stored import load_calibration
from soakcal.calibration.results import Calibration
from soakcal.core.arrays import Floats, Ints, Texts
from soakcal.core.errors import InputError
from soakcal.core.files import spreadsheet_text, write_whole
from soakcal.core.overview import Overview
from soakcal.core.units import UNITS, convert
from soakcal.datafiles.lot import group_rows
from soakcal.datafiles.names import text_of
from soakcal.datafiles.table import Cell, Kind, ReadOptions, Table

_MAY_RUN = re.compile(r"\s*(?![-+][\d.,]*([eE][-+]?\d+)?\s*$)[-+=@]")
"""What a spreadsheet could take for a formula: a signed number is not one."""
_FLAGS = ("ok", "outside calibrated range", "no reading")


@dataclass(frozen=True)
class Compensated:
    """A value per row of the log."""

    stimulus: Floats
    se: Floats
    flag: Texts
    """`ok`, `outside calibrated range` or `no reading`."""
    stimulus_unit: str
    simulated: bool
    notes: tuple[str, ...]

    @property
    def counts(self) -> dict[str, int]:
        return {flag: int(np.count_nonzero(self.flag == flag)) for flag in _FLAGS}

    def __repr__(self) -> str:
        title = f"{len(self.flag):,} rows" + ", by a SIMULATED calibration" * self.simulated
        rows = [[flag, f"{count:,}"] for flag, count in self.counts.items()]
        return str(Overview(title, ["Flag", "Rows"], rows, [f"Note: {n}" for n in self.notes]))


def apply(
    calibration: Calibration | PathName,
    data: Data,
    out: PathName | None = None,
    *,
    output: str | None = None,
    temperature: str | None = None,
    unit: str | None = None,
    serial: str | None = None,
    reading: ReadOptions | None = None,
) -> Compensated:
    """Find the stimulus behind each row. Columns default to the names that the fit was given.

    With `out`, the log is written to that CSV file with the results in new columns.
    """
    if not isinstance(calibration, Calibration):
        calibration = load_calibration(calibration)
    if not calibration.units:
        raise InputError("the calibration has no fitted unit")
    if out is not None and Path(out).resolve() in [path.resolve() for path in paths_of(data)]:
        raise InputError(f"{out} is the log itself. Choose another file for the result.")
    names = calibration.columns or {role: role for role in ("output", "temperature", "unit")}
    assumed = {
        "--output": output,
        "--temperature": temperature,
        "--unit or --serial": unit or serial,
    }
    only = calibration.units[0] if serial is None else calibration.unit(serial)
    if serial is None and (unit or len(calibration.units) > 1):
        unit = unit or names.get("unit")
        if unit is None:
            raise InputError("say which unit with --serial, or name its column with --unit")
    column_per_unit = unit is None and names["output"] in _serials(calibration)
    output = output or (only.serial if column_per_unit else names["output"])
    temperature = (temperature or names.get("temperature")) if only.has_temperature else None
    kinds: list[tuple[str | None, Kind]] = [
        (unit, "label"),
        (output, "number"),
        (temperature, "number"),
    ]
    wanted = {name: kind for name, kind in kinds if name}
    try:
        table = table_of(
            data, wanted, replace(reading or ReadOptions(), keep_cells=out is not None)
        )
    except InputError as error:
        if "there is no column" not in str(error) or all(assumed.values()):
            raise
        options = ", ".join(option for option, given in assumed.items() if not given)
        raise InputError(f"{error}\nName the log's columns with {options}.") from None

    count = len(table.row)
    stimulus, se, flag = np.full(count, np.nan), np.full(count, np.nan), np.full(count, 2)
    groups = group_rows(table.columns[unit]) if unit else {only.serial: np.arange(count)}
    usable = np.all([table.present(name) for name in wanted], axis=0)
    for name, rows in groups.items():
        if name and serial in (None, name):
            each, rows = calibration.unit(name), rows[usable[rows]]
            found = each.apply(
                _in_unit(table, output, each.spec.output_unit, rows),
                _in_unit(table, temperature, each.spec.temperature_unit, rows)
                if temperature
                else None,
            )
            stimulus[rows], se[rows], flag[rows] = found.stimulus, found.se, ~found.inside
    result = Compensated(
        stimulus,
        se,
        np.array(_FLAGS)[flag],
        only.spec.stimulus_unit,
        calibration.simulated,
        table.notes,
    )
    if out is not None:
        write_whole(Path(out), _as_csv(table, result))
    return result


def _serials(calibration: Calibration) -> list[str]:
    fitted = [each.serial for each in calibration.units]
    return fitted + [each.points.unit.serial for each in calibration.unfitted]


def _in_unit(table: Table, name: str, unit: str, rows: Ints) -> Floats:
    """The log may be in other units than the calibration, such as A for mA."""
    values, logged = table.columns[name][rows], table.units[name]
    if logged not in UNITS or unit not in UNITS:
        return values
    try:
        offset = convert(0, logged, unit)
    except ValueError:
        raise InputError(
            f"column '{name}' is in {logged}, but the calibration takes {unit}"
        ) from None
    return np.asarray(offset + values * (convert(1, logged, unit) - offset))


def _as_csv(table: Table, result: Compensated) -> bytes:
    unit = f" ({result.stimulus_unit})" if result.stimulus_unit else ""
    header = [*table.cells, f"compensated{unit}", f"standard error{unit}", "flag"]
    header[-1] += " (SIMULATED calibration)" * result.simulated
    columns = [
        *map(_safe, table.cells.values()),
        [f"{value:.9g}" if value == value else "" for value in result.stimulus.tolist()],
        [f"{value:.2g}" if value == value else "" for value in result.se.tolist()],
        result.flag.tolist(),
    ]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(spreadsheet_text, header))
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue().encode("utf-8-sig")


def _safe(cells: list[Cell]) -> list[str]:
    texts = (cell if isinstance(cell, str) else text_of(cell) for cell in cells)
    return [spreadsheet_text(text) if _MAY_RUN.match(text) else text for text in texts]
