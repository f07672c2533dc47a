"""The combinations of stimulus and temperature that were tested."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from soakcal.core.arrays import Bools, Floats

_SAME_STIMULUS = 0.01
"""A soak that came within this share of span of an extreme counts as having reached it."""
_EDGE_STIMULUS = 0.005
_EDGE_TEMPERATURE = 0.01


@dataclass(frozen=True)
class Region:
    """A convex outline. The limits of stimulus run straight between the listed temperatures."""

    temperatures: tuple[float, ...]
    """Ascending. A calibration without temperature has just one."""
    low: tuple[float, ...]
    high: tuple[float, ...]

    @property
    def temperature_range(self) -> tuple[float, float]:
        return self.temperatures[0], self.temperatures[-1]

    @property
    def stimulus_range(self) -> tuple[float, float]:
        return min(self.low), max(self.high)

    @property
    def is_rectangle(self) -> bool:
        return len(set(self.low)) == len(set(self.high)) == 1

    @property
    def margins(self) -> tuple[float, float]:
        """How far past the outline, in stimulus and temperature, noise may carry a reading."""
        (low, high), (cold, hot) = self.stimulus_range, self.temperature_range
        return _EDGE_STIMULUS * (high - low), _EDGE_TEMPERATURE * (hot - cold)

    def limits(self, temperature: ArrayLike) -> tuple[Floats, Floats]:
        at = np.asarray(temperature, float)
        low, high = (np.interp(at, self.temperatures, edge) for edge in (self.low, self.high))
        return np.asarray(low), np.asarray(high)

    def contains(self, stimulus: Floats, temperature: Floats) -> Bools:
        (low, high), (cold, hot) = self.limits(temperature), self.temperature_range
        spare, spare_degrees = self.margins
        inside = (stimulus >= low - spare) & (stimulus <= high + spare)
        if len(self.temperatures) == 1:
            return inside
        return inside & (temperature >= cold - spare_degrees) & (temperature <= hot + spare_degrees)


def outline(cold: Floats, hot: Floats, low: Floats, high: Floats) -> Region:
    """The region round some soaks, given each one's extremes of temperature and stimulus."""
    lowest, highest = float(low.min()), float(high.max())
    near = _SAME_STIMULUS * (highest - lowest)
    ends = sorted({float(cold.min()), float(hot.max())})
    if len(ends) == 1 or (low.max() <= lowest + near and high.min() >= highest - near):
        return Region(tuple(ends), (lowest,) * len(ends), (highest,) * len(ends))
    temperatures = np.concatenate([cold, hot])
    # Repeats of an end soak differ a little in temperature, but each vouches for that end.
    for end in ends:
        temperatures[np.abs(temperatures - end) <= _EDGE_TEMPERATURE * (ends[1] - ends[0])] = end
    top = _upper_hull(temperatures, np.tile(np.where(high >= highest - near, highest, high), 2))
    bottom = _upper_hull(temperatures, -np.tile(np.where(low <= lowest + near, lowest, low), 2))
    corners = np.union1d(top[0], bottom[0])
    return Region(
        tuple(corners.tolist()),
        tuple((-np.interp(corners, bottom[0], bottom[1])).tolist()),
        tuple(np.interp(corners, top[0], top[1]).tolist()),
    )


def _upper_hull(x: Floats, y: Floats) -> Floats:
    hull: list[tuple[float, float]] = []
    for px, py in dict(sorted(zip(x.tolist(), y.tolist(), strict=True))).items():
        while len(hull) >= 2:
            (ax, ay), (bx, by) = hull[-2:]
            if (by - ay) * (px - ax) > (py - ay) * (bx - ax):
                break
            hull.pop()
        hull.append((px, py))
    return np.array(hull).T
