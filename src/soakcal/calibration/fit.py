"""Calibrate a lot."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from soakcal.calibration.batch import Soaked
from soakcal.calibration.fit_batch import fit_batch
from soakcal.calibration.results import Calibration, Unfitted, UnitCalibration
from soakcal.calibration.soaks import infer_soaks
from soakcal.core.errors import InputError
from soakcal.core.points import OK, Lot, Points
from soakcal.core.units import convert, known_unit

_ROOM_C = 20.0
_LEAST_SWING = 2.0
"""Degrees. Less than this shows the probe's noise, not a temperature coefficient."""
_BATCH_POINTS = 20_000
"""Batches of about this size stay in the processor's cache."""
_MOST_PADDING = 2_000_000
"""Every soak is padded to the length of the longest, and this keeps that within memory."""


def calibrate(lot: Lot, model: str | None = None) -> Calibration:
    powers = None
    if model is not None:
        from soakcal.calibration.model_formula import parse_model

        powers = parse_model(model, all(unit.temperature is not None for unit in lot.units))
    reference = _reference_temperature(lot)
    results: dict[int, UnitCalibration | Unfitted] = {}
    alike: dict[tuple[int, ...], dict[int, Soaked]] = defaultdict(dict)
    for index, points in enumerate(lot.units):
        if reason := _why_unfit(points):
            results[index] = Unfitted(points, reason)
            continue
        soaked = _sort_into_soaks(points)
        if len(soaked.sizes) * soaked.sizes.max() > 10 * len(points) + _MOST_PADDING:
            results[index] = Unfitted(
                points,
                f"one of its {len(soaked.sizes):,} soaks holds {soaked.sizes.max():,} readings, "
                "far more than the rest. Check --soak, or average a continuous log with --log",
            )
            continue
        longest = int(soaked.sizes.max()).bit_length()
        known = (points.temperature is not None, points.time_s is not None)
        alike[len(soaked.sizes), longest, soaked.counted, *known][index] = soaked
    for group in alike.values():
        indices = list(group)
        size = max(_BATCH_POINTS // len(group[indices[0]].points), 1)
        for batch in (indices[start : start + size] for start in range(0, len(indices), size)):
            outcomes = fit_batch([group[index] for index in batch], reference, powers)
            results.update(zip(batch, outcomes, strict=True))
    ordered = [_responsive(results[index]) for index in sorted(results)]
    units = tuple(each for each in ordered if isinstance(each, UnitCalibration))
    unfitted = tuple(each for each in ordered if isinstance(each, Unfitted))
    return Calibration(
        lot.name,
        units,
        unfitted,
        lot.sources,
        lot.simulated,
        lot.notes,
        lot.campaign,
        model,
        lot.logs,
        lot.columns,
        lot.finished,
    )


def _reference_temperature(lot: Lot) -> float:
    """As given, or else 20 °C where the tests enclose it, or else the middle of the tests."""
    if lot.reference_temperature is not None:
        if not abs(lot.reference_temperature) < 1e12:
            raise InputError("the reference temperature must be a number within ±1e12")
        return lot.reference_temperature
    columns = [u.temperature[u.status == OK] for u in lot.units if u.temperature is not None]
    tested = np.concatenate([np.empty(0), *columns])
    if not len(tested):
        return _ROOM_C
    unit = known_unit(lot.units[0].unit.temperature_unit)
    room = round(convert(_ROOM_C, "degC", unit), 9) if unit in ("degF", "K") else _ROOM_C
    cold, hot = float(tested.min()), float(tested.max())
    near = min(0.1 * (hot - cold), _LEAST_SWING)
    return room if cold - near <= room <= hot + near else float(f"{(cold + hot) / 2:.3g}")


def _why_unfit(points: Points) -> str | None:
    used = points.used()
    if len(used) < 2:
        reasons = ", ".join(sorted(set(points.status.tolist()) - {OK}))
        return f"it has {len(used)} usable points" + (f" ({reasons})" if reasons else "")
    low, high = used.unit.stimulus_range or (0.0, 0.0)
    if np.ptp(used.stimulus) <= max(0.01 * (high - low), 1e-30):
        return "the stimulus never changed. `soakcal regress` can fit temperature alone"
    if np.ptp(used.output) == 0:
        return "its output never changed"
    if used.temperature is not None:
        swing = float(np.ptp(used.temperature))
        in_degrees = known_unit(used.unit.temperature_unit or "K") in ("degC", "degF", "K")
        if swing == 0 or (in_degrees and swing < _LEAST_SWING):
            return (
                f"its temperature moved by only {swing:.2g}, too little to find a temperature "
                "coefficient. Fit without temperature for a plain span calibration"
            )
    return None


def _sort_into_soaks(points: Points) -> Soaked:
    rows = np.flatnonzero(points.status == OK)
    if points.soak is None and points.temperature is not None:
        if points.time_s is not None:
            rows = rows[np.argsort(points.time_s[rows], kind="stable")]
        inferred = infer_soaks(points.temperature[rows], points.stimulus[rows])
        if inferred is None:
            return Soaked(points, points.select(rows), np.ones(len(rows), np.int64), counted=False)
        soak = np.full(len(points), -1)
        soak[rows] = inferred
        points = replace(points, soak=soak)
    soak = np.zeros(len(rows), np.int64) if points.soak is None else points.soak[rows]
    order = np.argsort(soak, kind="stable")
    sizes = np.bincount(soak)
    return Soaked(points, points.select(rows[order]), sizes[sizes > 0], counted=True)


def _responsive(unit: UnitCalibration | Unfitted) -> UnitCalibration | Unfitted:
    if isinstance(unit, UnitCalibration) and unit.sensitivity.estimate == 0:
        return Unfitted(unit.points, "its output does not follow the stimulus")
    return unit
