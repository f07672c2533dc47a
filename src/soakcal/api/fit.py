"""Calibrate from runs or from users' own data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from soakcal.api import PathName
from soakcal.api.data import Data, paths_of, table_of_points
from soakcal.api.exclusions import without_excluded
from soakcal.api.stored import save_calibration
from soakcal.calibration.fit import calibrate
from soakcal.calibration.plateaus import average_logs
from soakcal.calibration.results import Calibration
from soakcal.core.errors import InputError
from soakcal.core.points import Lot
from soakcal.datafiles.lot import Roles, units_of
from soakcal.datafiles.names import unit_named
from soakcal.datafiles.table import ReadOptions
from soakcal.journal import FILE_NAME as JOURNAL_NAME


def fit(
    data: Data,
    out: PathName | None = None,
    *,
    stimulus: str | None = None,
    output: str | Sequence[str] = (),
    temperature: str | None = None,
    unit: str | None = None,
    soak: str | None = None,
    time: str | None = None,
    stimulus_unit: str | None = None,
    output_unit: str | None = None,
    temperature_unit: str | None = None,
    reference_temperature: float | None = None,
    model: str | None = None,
    log: bool | None = None,
    reading: ReadOptions | None = None,
) -> Calibration:
    """Calibrate run folders, or files, a dict of arrays or a data frame with the columns named.

    With `out`, `calibration.json` is written there.
    """
    paths = paths_of(data)
    folder = None if out is None else Path(out)
    is_run = folder is not None and (folder / JOURNAL_NAME).exists()
    if folder and is_run and [path.resolve() for path in paths] != [folder.resolve()]:
        raise InputError(f"{folder} holds a run of its own. Choose another folder for --out.")
    outputs = (output,) if isinstance(output, str) else tuple(output)
    if any(path.is_dir() for path in paths):
        if stimulus or outputs or temperature or unit or soak or time:
            raise InputError("a run folder needs no column names. Fit runs and files apart.")
        from soakcal.api.runs_together import lot_of_runs

        lot = lot_of_runs(paths)
    elif stimulus and outputs:
        roles = Roles(stimulus, outputs, temperature, unit, soak, time)
        units = {"stimulus": stimulus_unit, "output": output_unit, "temperature": temperature_unit}
        lot = average_logs(_lot_of(data, roles, units, reading), log)
    else:
        missing = next((path for path in paths if not path.exists()), None)
        raise InputError(
            f"{missing}: there is no such file or folder"
            if missing
            else "name the columns with --stimulus and --output"
        )
    if reference_temperature is not None:
        lot = replace(lot, reference_temperature=reference_temperature)
    calibration = calibrate(without_excluded(lot, folder), model)
    if not calibration.units:
        reasons = [f"unit {u.points.unit.serial}: {u.reason}." for u in calibration.unfitted[:5]]
        raise InputError("\n".join(["nothing could be fitted.", *reasons, *lot.notes]))
    if folder:
        save_calibration(calibration, folder)
    if is_run and folder:
        from soakcal.api.points_csv import write_points

        write_points(calibration, folder)
    return calibration


def _lot_of(
    data: Data, roles: Roles, units: dict[str, str | None], reading: ReadOptions | None
) -> Lot:
    table, simulated = table_of_points(data, roles.wanted(), reading)
    sources = tuple(path.name for path in paths_of(data)) or table.parts
    names = {"output": roles.outputs[0], "temperature": roles.temperature, "unit": roles.unit}
    return Lot(
        Path(sources[0]).stem,
        units_of(
            table,
            roles,
            {role: text and (unit_named(text) or text) for role, text in units.items()},
        ),
        sources,
        simulated,
        notes=table.notes,
        columns={role: name for role, name in names.items() if name},
    )
