"""Regress the soaks' lines on temperature and time, each kind of row with its own error."""

from dataclasses import dataclass

import numpy as np

from soakcal.calibration.lines import LEVEL, SLOPE, WITHIN, Lines
from soakcal.core.arrays import Bools, Floats, Ints
from soakcal.regression.stacked import StackedFit, coefficients_without, solve_stack

LEAST_DF = 0.5
_WIDEST_WEIGHTS = 1e8
"""The largest ratio between two rows' variances, which keeps the solution well conditioned."""


@dataclass(frozen=True)
class Contrasts:
    """Unit x contrast. NaN stands for whatever the data cannot give."""

    estimate: Floats
    se: Floats
    df: Floats
    noise_only: Bools
    """Where soak error could not be measured, so that `se` leaves it out."""


@dataclass(frozen=True)
class SplitPlotFit:
    """The last axis of `df` and `scale` runs over level, slope and within-soak rows."""

    columns: Ints
    """Those that any unit uses. The solution holds no others."""
    width: int
    soaks: int
    solution: StackedFit
    aliased: Bools
    df: Floats
    scale: Floats
    """Variance of a weighted row."""
    correlation: Floats
    row_variance: Floats
    """Variance of a typical soak's level and slope, and of one reading."""

    @property
    def coefficients(self) -> Floats:
        return self._widened(self.solution.coefficients)

    def without_each_soak(self) -> Floats:
        return self._widened(coefficients_without(self.solution, self.soaks))

    def covariance(self) -> Floats:
        level, slope, within = self._influence(np.eye(self.width))
        cross = self.correlation[:, None, None] * (level @ slope.mT)
        return np.asarray(
            level @ level.mT + slope @ slope.mT + cross + cross.mT + within @ within.mT
        )

    def contrasts(self, weights: Floats) -> Contrasts:
        """Estimate weighted sums of the coefficients, with Satterthwaite's degrees of freedom."""
        level, slope, within = self._influence(weights)
        parts = np.stack([(each**2).sum(axis=2) for each in (level, slope, within)], axis=-1)
        cross = 2 * self.correlation[:, None] * (level * slope).sum(axis=2)
        variance = np.maximum(parts[..., :2].sum(axis=-1) + cross, 0) + parts[..., 2]
        measured = (self.df >= LEAST_DF)[:, None]
        unmeasured = ((parts > 1e-3 * variance[..., None]) & ~measured).any(axis=-1)
        unknown = unmeasured & ~measured[..., 2]
        # Rows whose own variance could not be measured borrow that of the readings.
        own = parts[..., :2] * measured[..., :2]
        between = np.maximum(own.sum(axis=-1) + cross * measured[..., :2].all(axis=-1), 0)
        per_df = 1 / np.maximum(self.df, LEAST_DF)[:, None]
        with np.errstate(all="ignore"):
            # Level and slope come from the same soaks, so their degrees of freedom do not add.
            between_per_df = (own * per_df[..., :2]).sum(axis=-1) / (own.sum(axis=-1) + 1e-300)
            share = between / variance
            total_df = 1 / (share**2 * between_per_df + (1 - share) ** 2 * per_df[..., 2])
        return Contrasts(
            (weights @ self.coefficients[..., None])[..., 0],
            np.where(unknown, np.nan, np.sqrt(variance)),
            np.where(unknown, np.nan, total_df),
            unmeasured,
        )

    def _influence(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """How one standard deviation of each level, slope and within row moves each contrast."""
        pull = weights[..., self.columns] @ self.solution.r_inverse @ self.solution.q.mT
        pull = pull.reshape(*pull.shape[:2], self.soaks, -1)
        sd = np.sqrt(self.scale)[:, None, None]
        within = pull[..., WITHIN].reshape(*pull.shape[:2], -1)
        return pull[..., LEVEL] * sd[..., 0], pull[..., SLOPE] * sd[..., 1], within * sd[..., 2]

    def _widened(self, values: Floats) -> Floats:
        full = np.zeros((*values.shape[:-1], self.width))
        full[..., self.columns] = values
        return full


def fit_split_plot(lines: Lines, active: Bools, noise_only: bool = False) -> SplitPlotFit:
    """Weigh every soak alike, learn from that how large soak error is, then weigh them by it."""
    columns = np.flatnonzero(active.any(axis=0))
    units, soaks = lines.rows.shape[:2]
    gain, floor = lines.noise_gain, lines.least_variance[:, None]
    exists = gain > 0
    soaks_with = np.maximum(exists.sum(axis=1), 1)

    first, squares, df = _solve(lines, columns, active, exists.astype(float), np.ones(units))
    mean_square = np.where(df >= LEAST_DF, squares / np.maximum(df, LEAST_DF), 0)
    mean_square[:, :2] *= not noise_only
    least = np.maximum(mean_square.max(axis=1, keepdims=True) / _WIDEST_WEIGHTS, floor)
    noise = np.maximum(mean_square[:, 2:], least)
    shared = np.maximum(mean_square[:, :2] - noise * gain.sum(axis=1) / soaks_with, 0)
    variance = shared[:, None] + noise[..., None] * gain
    weight = np.divide(1, np.sqrt(variance), out=np.zeros_like(variance), where=exists)

    solution, squares, df = _solve(lines, columns, active, weight, noise[:, 0] ** -0.5)
    df[:, :2] *= not noise_only
    measured = df >= LEAST_DF
    typical = np.concatenate([(variance * exists).sum(axis=1) / soaks_with, noise], axis=1)
    scale = np.where(measured, squares / np.maximum(df, LEAST_DF), 1)
    scale = np.maximum(scale, floor / np.maximum(typical, floor))
    residuals = solution.residuals.reshape(units, soaks, -1)
    product = (residuals[..., LEVEL] * residuals[..., SLOPE]).sum(axis=1)
    observed = product / (np.sqrt(squares[:, LEVEL] * squares[:, SLOPE]) + 1e-300)
    aliased = np.zeros_like(active)
    aliased[:, columns] = first.aliased
    return SplitPlotFit(
        columns,
        active.shape[1],
        soaks,
        solution,
        aliased,
        df,
        scale,
        correlation=np.where(measured[:, :2].all(axis=1), observed, lines.noise_correlation),
        row_variance=typical * scale,
    )


def _solve(
    lines: Lines, columns: Ints, active: Bools, weight: Floats, within_weight: Floats
) -> tuple[StackedFit, Floats, Floats]:
    """The solution, and each kind of row's sum of squares and degrees of freedom."""
    units, soaks = lines.rows.shape[:2]
    rows = lines.rows[..., [*columns, -1]]
    rows[:, :, :2] *= weight[..., None]
    rows[:, :, WITHIN] *= within_weight[:, None, None, None]
    flat = rows.reshape(units, -1, rows.shape[-1])
    fit = solve_stack(flat[..., :-1], flat[..., -1], active[:, columns])

    def by_kind(values: Floats) -> Floats:
        totals = values.reshape(units, soaks, -1).sum(axis=1)
        return np.column_stack([totals[:, :2], totals[:, WITHIN].sum(axis=1)])

    available = np.column_stack([(weight > 0).sum(axis=1), lines.within_df])
    leverage = np.einsum("urc,urc->ur", fit.q, fit.q)
    return fit, by_kind(fit.residuals**2), available - by_kind(leverage)
