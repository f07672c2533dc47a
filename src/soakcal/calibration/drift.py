"""Allow for drift in time, as far as the order of the soaks lets it be told from temperature."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from soakcal.calibration.lines import Lines
from soakcal.calibration.selection import SIGNIFICANCE
from soakcal.calibration.split_plot import Contrasts, SplitPlotFit, fit_split_plot
from soakcal.core.arrays import Bools, Floats

TOGETHER = 0.6
"""The correlation from which two things are said to have moved together."""
INSEPARABLE = 0.9


@dataclass(frozen=True)
class FitWithDrift:
    fit: SplitPlotFit
    active: Bools
    estimates: Contrasts
    covariance: Floats
    allowed_for: Bools
    """Where the intervals allow for drift."""


def fit_with_drift(
    lines: Lines, terms: Bools, weights: Floats, time_correlation: Floats, noise_only: bool
) -> FitWithDrift:
    """`time_correlation` is NaN without times. The last two of `weights` are the drifts."""
    active = terms.copy()
    timed = np.isfinite(time_correlation) & (not noise_only)
    active[:, -2:] = timed[:, None]
    fit = fit_split_plot(lines, active, noise_only)
    full, covariance = fit.contrasts(weights), fit.covariance()
    allowed_for = timed & ~fit.aliased.any(axis=1) & ~full.noise_only.any(axis=1)
    with np.errstate(all="ignore"):
        p = 2 * stdtr(full.df[:, -2:], -np.abs(full.estimate / full.se)[:, -2:])
    # Where time and temperature moved as one, a drift term would turn soak error into a wild
    # temperature coefficient. Unless drift is plain, it then widens the interval and no more.
    apart = np.abs(time_correlation) < INSEPARABLE
    modelled = allowed_for & (apart | (p < SIGNIFICANCE).any(axis=1))
    if (modelled == timed).all():
        return FitWithDrift(fit, active, full, covariance, allowed_for)

    active[:, -2:] = modelled[:, None]
    final = fit_split_plot(lines, active, noise_only)
    plain = final.contrasts(weights)
    widened = (allowed_for & ~modelled)[:, None]
    unknown = (timed & ~allowed_for & (np.abs(time_correlation) >= TOGETHER))[:, None]
    estimates = Contrasts(
        plain.estimate,
        np.where(widened, np.hypot(full.se, full.estimate - plain.estimate), plain.se),
        np.where(widened, full.df, plain.df),
        plain.noise_only | unknown,
    )
    shift = (fit.coefficients - final.coefficients)[..., None]
    covariance = np.where(widened[..., None], covariance + shift @ shift.mT, final.covariance())
    return FitWithDrift(final, active, estimates, covariance, allowed_for)
