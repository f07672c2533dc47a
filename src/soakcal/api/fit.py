"""Calibrate from runs or from users' own data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from soakcal.api import PathName
from soakcal.api.stored import save_calibration
from soakcal.calibration.fit import calibrate
from soakcal.calibration.results import Calibration
from soakcal.core.errors import InputError
from soakcal.core.points import Lot
from soakcal.datafiles.lot import Roles, units_of
from soakcal.datafiles.read import read_table
from soakcal.datafiles.table import ReadOptions


def fit(
    data: Sequence[PathName],
    out: PathName | None = None,
    *,
    stimulus: str | None = None,
    output: Sequence[str] = (),
    temperature: str | None = None,
    unit: str | None = None,
    soak: str | None = None,
    time: str | None = None,
    reference_temperature: float | None = None,
    model: str | None = None,
) -> Calibration:
    paths = [Path(each) for each in data]
    if paths[0].is_dir():
        from soakcal.api.lots import lot_of_run

        lot = lot_of_run(paths[0])
    elif stimulus and output:
        roles = Roles(stimulus, tuple(output), temperature, unit, soak, time)
        table = read_table(paths, roles.wanted(), ReadOptions())
        lot = Lot(paths[0].stem, units_of(table, roles), tuple(path.name for path in paths))
    else:
        raise InputError("name the columns with --stimulus and --output")
    if reference_temperature is not None:
        lot = replace(lot, reference_temperature=reference_temperature)
    calibration = calibrate(lot, model)
    if out is not None:
        save_calibration(calibration, Path(out))
    return calibration
