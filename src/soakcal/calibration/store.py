"""A calibration as the JSON of `calibration.json`."""

from typing import Any

import numpy as np

from soakcal.calibration.region import Region
from soakcal.calibration.results import Calibration, LeftOut, Scatter, Unfitted, UnitCalibration
from soakcal.calibration.surface import Surface
from soakcal.core.estimate import Estimate
from soakcal.core.points import LogUse, Points, UnitSpec
from soakcal.core.version import __version__

FILE_NAME = "calibration.json"
FORMAT = 1
_ESTIMATES = ("zero", "sensitivity", "zero_tc", "span_tc", "zero_drift", "span_drift")
_DERIVED = ("zero_tc_percent", "span_tc_percent")
_COLUMN_TYPES: dict[str, type] = {"status": str} | dict.fromkeys(
    ("soak", "step", "direction", "cycle", "count"), np.int64
)


def to_json(calibration: Calibration) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": __version__,
        "name": calibration.name,
        "simulated": calibration.simulated,
        "sources": calibration.sources,
        "notes": calibration.notes,
        "campaign": calibration.campaign,
        "finished": calibration.finished,
        "model": calibration.model,
        "columns": calibration.columns,
        "logs": [vars(log) for log in calibration.logs],
        "units": [_unit_to_json(unit) for unit in calibration.units],
        "unfitted": [
            {**vars(each.points.unit), "reason": each.reason, "points": _columns(each.points)}
            for each in calibration.unfitted
        ],
    }


def from_json(data: dict[str, Any]) -> Calibration:
    return Calibration(
        data["name"],
        tuple(_unit_from_json(unit) for unit in data["units"]),
        tuple(Unfitted(_points(each), each["reason"]) for each in data["unfitted"]),
        tuple(data["sources"]),
        data["simulated"],
        tuple(data["notes"]),
        data["campaign"],
        data["model"],
        tuple(LogUse(**log) for log in data["logs"]),
        data["columns"],
        data["finished"],
    )


def _unit_to_json(unit: UnitCalibration) -> dict[str, Any]:
    surface = unit.surface
    estimates = {name: getattr(unit, name) for name in _ESTIMATES + _DERIVED}
    return {
        **vars(unit.spec),
        "n": unit.n,
        "reference_temperature": surface.reference_temperature,
        **{name: value and value.to_json() for name, value in estimates.items()},
        "terms": [
            {"name": name, "powers": power, **estimate.to_json()}
            for (name, estimate), power in zip(unit.terms.items(), surface.powers, strict=True)
        ],
        "covariance": surface.covariance.tolist(),
        "residual_sd": unit.residual_sd,
        "scatter": unit.scatter and vars(unit.scatter),
        "left_out": unit.left_out and vars(unit.left_out),
        "region": vars(unit.region),
        "reasons": unit.reasons,
        "warnings": unit.warnings,
        "points": _columns(unit.points),
    }


def _unit_from_json(data: dict[str, Any]) -> UnitCalibration:
    terms = data["terms"]
    return UnitCalibration(
        points=_points(data),
        n=data["n"],
        surface=Surface(
            tuple((int(term["powers"][0]), int(term["powers"][1])) for term in terms),
            np.array([term["estimate"] for term in terms], float),
            np.array(data["covariance"], float).reshape(len(terms), len(terms)),
            float(data["reference_temperature"]),
        ),
        region=Region(**{name: tuple(map(float, edge)) for name, edge in data["region"].items()}),
        terms={term["name"]: Estimate.from_json(term) for term in terms},
        **{name: data[name] and Estimate.from_json(data[name]) for name in _ESTIMATES},
        residual_sd=data["residual_sd"],
        scatter=data["scatter"] and Scatter(**data["scatter"]),
        left_out=data["left_out"] and LeftOut(**data["left_out"]),
        reasons=tuple(data["reasons"]),
        warnings=tuple(data["warnings"]),
    )


def _columns(points: Points) -> dict[str, list[Any]]:
    return {name: column.tolist() for name, column in points.columns().items()}


def _points(data: dict[str, Any]) -> Points:
    spec = {name: data[name] for name in UnitSpec.__dataclass_fields__}
    for name in ("stimulus_range", "nominal_output"):
        spec[name] = spec[name] and tuple(spec[name])
    columns: dict[str, np.ndarray] = {
        name: np.array(values, _COLUMN_TYPES.get(name, float))
        for name, values in data["points"].items()
    }
    return Points(UnitSpec(**spec), **columns)
