"""Assess a calibration."""

from collections.abc import Mapping

import numpy as np

from soakcal.assessment.results import Assessment, Errors, UnitAssessment, Verdict
from soakcal.calibration.results import Calibration, UnitCalibration
from soakcal.exporter import Compensator


def assess(calibration: Calibration, tables: Mapping[str, Compensator]) -> Assessment:
    """A unit without a table is judged through its model."""
    return Assessment(tuple(_assess(unit, tables.get(unit.serial)) for unit in calibration.units))


def _assess(unit: UnitCalibration, table: Compensator | None) -> UnitAssessment:
    points, spec = unit.points.used(), unit.spec
    temperature = unit.temperatures_of(points)
    if spec.stimulus_range and spec.nominal_output:
        gain = unit.span / (spec.nominal_output[1] - spec.nominal_output[0])
        raw = spec.stimulus_range[0] + gain * (points.output - spec.nominal_output[0])
    else:
        low = unit.region.stimulus_range[0]
        raw = low + (points.output - unit.zero.estimate) / unit.sensitivity.estimate
    compensated = (
        table.apply(points.output, temperature)[0]
        if table
        else unit.stimulus_at(points.output, temperature)
    )
    before, after = (100 * (value - points.stimulus) / unit.span for value in (raw, compensated))
    worst_before, worst_after = float(np.abs(before).max()), float(np.abs(after).max())
    verdict = Verdict("not judged", "none", "it has no tolerance")
    if tolerance := spec.tolerance_percent:
        reason = f"its worst error is {worst_after:.3f} %, against a tolerance of {tolerance:g} %"
        verdict = Verdict(
            "pass" if worst_after <= tolerance else "fail", "simple acceptance", reason
        )
    errors = Errors(points, before, after)
    return UnitAssessment(unit.serial, errors, None, worst_before, worst_after, verdict)
