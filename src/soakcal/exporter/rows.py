"""The rows shape: at each temperature breakpoint, a polynomial in the raw reading."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from soakcal.calibration.results import UnitCalibration
from soakcal.core.arrays import Floats, Ints

RAW_OUTSIDE, TEMPERATURE_OUTSIDE = 1, 2
_MOST_ROWS, _MOST_TERMS = 64, 6


@dataclass(frozen=True)
class Rows:
    """All in single precision, as firmware holds it."""

    raw: tuple[float, float]
    temperature: tuple[float, float]
    value: tuple[float, float]
    coefficients: list[list[float]]

    def apply(self, raw: Floats, temperature: Floats) -> tuple[Floats, Ints]:
        """Step for step what the C evaluator does."""
        single = np.float32
        table = np.array(self.coefficients, single)
        (raw_low, raw_high), (cold, hot) = map(single, self.raw), map(single, self.temperature)
        raw_in, degrees = np.asarray(raw, single), np.asarray(temperature, single)
        x = (np.fmin(np.fmax(raw_in, raw_low), raw_high) - raw_low) / (raw_high - raw_low)
        warm = np.fmin(np.fmax(degrees, cold), hot)
        position = (warm - cold) / (hot - cold) * single(len(table) - 1)
        row = np.minimum(position.astype(int), len(table) - 2)
        share = position - row.astype(single)
        value = np.zeros_like(x)
        for column in table.T[::-1]:
            value = value * x + (column[row] + share * (column[row + 1] - column[row]))
        bounded = value.clip(single(self.value[0]), single(self.value[1]))
        raw_ok = (raw_in >= raw_low) & (raw_in <= raw_high) & (bounded == value)
        return bounded.astype(float), RAW_OUTSIDE * ~raw_ok + TEMPERATURE_OUTSIDE * (
            warm != degrees
        )


def smallest_rows(unit: UnitCalibration, budget_percent: float) -> tuple[Rows, float] | None:
    """The smallest table within the budget, and its error in percent of span."""
    (low, high), (cold, hot) = unit.region.stimulus_range, unit.region.temperature_range
    spare, spare_degrees = unit.region.margins
    stimuli, temperatures = np.meshgrid(np.linspace(low, high, 41), np.linspace(cold, hot, 253))
    raw = unit.surface.output(stimuli, temperatures)
    limits = (low - spare, high + spare)
    reach = unit.surface.output(np.array(limits), temperatures[:, :1])
    raw_range = (float(reach.min()), float(reach.max()))
    ends = (cold - spare_degrees, hot + spare_degrees) if hot > cold else (-1e30, 1e30)
    sizes = [(rows, terms) for rows in range(2, _MOST_ROWS) for terms in range(2, _MOST_TERMS)]
    for rows, terms in sorted(sizes, key=np.prod):
        coefficients = []
        for at in np.linspace(*ends, rows):
            x = (unit.surface.output(stimuli[0], at) - raw_range[0]) / np.ptp(raw_range)
            coefficients.append(polynomial.polyfit(x, stimuli[0], terms - 1).tolist())
        table = Rows(raw_range, ends, limits, coefficients)
        error = 100 * float(np.abs(table.apply(raw, temperatures)[0] - stimuli).max()) / unit.span
        if error <= budget_percent:
            return table, error
    return None
