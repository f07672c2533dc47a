"""Find the units that are unlike the rest of their lot."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import stdtrit

from soakcal.calibration.results import UnitCalibration
from soakcal.core.arrays import Floats
from soakcal.core.estimate import Estimate
from soakcal.core.units import symbol
from soakcal.report.numbers import measured, per, rounded, significant

FEWEST = 5
"""Units of one kind that it takes to say what is usual."""
_SIGNIFICANCE = 0.01


def unlike_the_rest(units: Sequence[UnitCalibration]) -> dict[str, list[str]]:
    """What sets each such unit apart, by serial number."""
    kinds = defaultdict(list)
    for unit in units:
        spec = unit.spec
        kind = (spec.stimulus_unit, spec.output_unit, spec.stimulus_range, spec.nominal_output)
        for name, (value, measure) in _figures(unit).items():
            if value is not None:
                kinds[kind, name, measure].append((unit.serial, value))
    found = defaultdict(list)
    for (_, name, measure), members in kinds.items():
        for serial, text in _stray(name, measure, members):
            found[serial].append(text)
    return {unit.serial: found[unit.serial] for unit in units if unit.serial in found}


def outliers(values: Floats) -> list[int]:
    """Positions, by Rosner's generalized extreme Studentized deviate test."""
    if len(values) < FEWEST:
        return []
    left, removed, count = np.arange(len(values)), [], 0
    for _ in range(len(values) // 4):
        n, rest = len(left), values[left]
        deviations, spread = np.abs(rest - rest.mean()), rest.std(ddof=1)
        t = stdtrit(n - 2, 1 - _SIGNIFICANCE / (2 * n))
        removed.append(int(left[deviations.argmax()]))
        if deviations.max() > spread * (n - 1) * t / math.sqrt(n * (n - 2 + t * t)):
            count = len(removed)
        left = np.delete(left, deviations.argmax())
    return removed[:count]


def _figures(unit: UnitCalibration) -> dict[str, tuple[Estimate | None, str]]:
    spec = unit.spec
    degree = symbol(spec.temperature_unit) or "degree"
    has_units = spec.output_unit and spec.stimulus_unit
    scatter = None
    if unit.residual_sd:
        percent = 100 * unit.residual_sd / abs(unit.sensitivity.estimate * unit.span)
        scatter = Estimate(percent, None, None, None)
    return {
        "zero": (unit.zero, spec.output_unit),
        "sensitivity": (
            unit.sensitivity,
            per(spec.output_unit, spec.stimulus_unit) if has_units else "",
        ),
        "zero TC": (unit.zero_tc_percent, f"% of span per {degree}"),
        "span TC": (unit.span_tc_percent, f"% per {degree}"),
        "scatter about the fit": (scatter, "% of span"),
    }


def _stray(
    name: str, measure: str, members: Sequence[tuple[str, Estimate]]
) -> Iterator[tuple[str, str]]:
    values = np.array([value.estimate for _, value in members])
    is_scatter = name.startswith("scatter")
    found = outliers(np.log(values) if is_scatter else values)
    others = np.delete(values, found)
    usual = float(np.median(others))
    for position in found:
        serial, value = members[position]
        distance = value.estimate - usual
        # A quiet unit is no worry, nor is a difference within the unit's own error bar.
        if (distance if is_scatter else abs(distance)) > 2 * (value.se or 0):
            own, low, high = (
                significant(each) if is_scatter else rounded(each, np.ptp(others) or distance)
                for each in (value.estimate, others.min(), others.max())
            )
            yield serial, f"its {name} is {measured(own, measure)}; the rest have {low} to {high}"
