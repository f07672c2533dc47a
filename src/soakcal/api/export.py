"""Export compensation tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from soakcal.api import PathName
from soakcal.api.judge import refused_units
from soakcal.api.stored import load_calibration
from soakcal.calibration.results import Calibration
from soakcal.config.export import ExportSettings, Target
from soakcal.core.errors import InputError, suggest
from soakcal.exporter import Export, export_tables

_BARE_NUMBERS = {"max_error": "%", "shunt": "ohm"}
_GRID_KEYS = ("grid_size", "raw_axis", "temperature_axis")


def export(
    calibration: Calibration | PathName,
    target: str | None = None,
    out: PathName | None = None,
    *,
    template: PathName | None = None,
    units: Sequence[str] = (),
    **choices: Any,
) -> Export:
    """Write a table per unit into `out`, for a target or through a template.

    `units` picks serial numbers. `choices` are keys of the campaign's `export` section, and
    override it. `max_error` is in percent of span.
    """
    if out is None:
        raise InputError("say which folder to write to")
    if (target is None) == (template is None):
        raise InputError("give either --target or --template")
    if target is not None and target not in get_args(Target):
        raise InputError(f"there is no target '{target}'. {suggest(target, get_args(Target))}")
    folder = None
    if not isinstance(calibration, Calibration):
        path, calibration = Path(calibration), load_calibration(calibration)
        folder = path if path.is_dir() else path.parent
    settings = export_settings(calibration, **choices)
    refused = refused_units(calibration, folder)
    if units:
        calibration = _only(calibration, [units] if isinstance(units, str) else units)
        refused = {u.serial: refused[u.serial] for u in calibration.units if u.serial in refused}
    chosen = Path(template) if template else None
    return export_tables(calibration, target or "template", settings, Path(out), refused, chosen)


def export_settings(calibration: Calibration, **choices: Any) -> ExportSettings:
    stored = dict((calibration.campaign or {}).get("export", {}))
    given = {key: _with_unit(key, value) for key, value in choices.items() if value is not None}
    if given.keys() & {"shape", *_GRID_KEYS}:
        stored |= dict.fromkeys(("shape", "interpolation", *_GRID_KEYS))
    try:
        return ExportSettings.model_validate(stored | given)
    except ValidationError as failure:
        problem = failure.errors()[0]
    option = "".join(f"--{key}: ".replace("_", "-") for key in problem["loc"][:1])
    raise InputError(option + problem["msg"].removeprefix("Value error, ").removeprefix("Input "))


def _with_unit(key: str, value: Any) -> Any:
    if key in _BARE_NUMBERS and str(value).rstrip(" .")[-1:].isdigit():
        return f"{value} {_BARE_NUMBERS[key]}"
    return value


def _only(calibration: Calibration, serials: Sequence[str]) -> Calibration:
    unfitted = tuple(each for each in calibration.unfitted if each.points.unit.serial in serials)
    fitted = dict.fromkeys(serials)
    for each in unfitted:
        fitted.pop(each.points.unit.serial)
    return replace(calibration, units=tuple(map(calibration.unit, fitted)), unfitted=unfitted)
