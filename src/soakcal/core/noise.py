"""A channel's noise, as a signal-to-noise ratio and as effective bits."""

import math

import numpy as np
from numpy.typing import ArrayLike


def pooled_noise(scatter: ArrayLike, count: ArrayLike) -> float:
    """The standard deviation of one reading, from the scatter and count of several points."""
    deviations, freedom = np.asarray(scatter, float), np.asarray(count, float) - 1
    known = np.isfinite(deviations) & (freedom > 0)
    if not known.any():
        return math.nan
    return math.sqrt(np.average(deviations[known] ** 2, weights=freedom[known]))


def snr_db(span: float, noise: float) -> float:
    """NaN where no noise was seen: it is then below the DAQ's resolution, and unknown."""
    return 20 * math.log10(abs(span) / noise) if noise > 0 and span else math.nan


def effective_bits(span: float, noise: float) -> float:
    """Of the ideal converter over this span whose rounding would be as large as the noise."""
    return math.log2(10 ** (snr_db(span, noise) / 20) / math.sqrt(12))
