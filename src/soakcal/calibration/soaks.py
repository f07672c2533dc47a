"""Tell which readings shared a soak, when the data do not say."""

import numpy as np

from soakcal.core.arrays import Floats, Ints

_GAPS = (0.025, 0.01, 0.003)
"""Shares of the temperature swing that may part two set points, the likeliest first."""


def infer_soaks(temperature: Floats, stimulus: Floats) -> Ints | None:
    """A number per reading, in the order taken. None where temperature never held still."""
    levels = _levels(temperature)
    if levels is None:
        return None
    # A return to an earlier temperature is a new soak, unless the rows were merely sorted.
    visits = np.concatenate([[0], np.cumsum(np.diff(levels) != 0)])
    starts = np.flatnonzero(np.diff(visits, prepend=-1))
    swept = np.maximum.reduceat(stimulus, starts) - np.minimum.reduceat(stimulus, starts)
    return visits if np.median(swept) >= 0.5 * np.ptp(stimulus) else levels


def _levels(temperature: Floats) -> Ints | None:
    order = np.argsort(temperature)
    ascending = temperature[order]
    swing = ascending[-1] - ascending[0]
    for share in _GAPS:
        parted = np.diff(ascending, prepend=-np.inf) > share * swing
        starts = np.flatnonzero(parted)
        widest = np.max(np.maximum.reduceat(ascending, starts) - ascending[starts])
        if widest <= 3 * share * swing and 2 * len(starts) <= len(temperature):
            levels = np.empty(len(order), np.int64)
            levels[order] = np.cumsum(parted) - 1
            return levels
    return None
