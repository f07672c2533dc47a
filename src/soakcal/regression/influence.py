"""Single rows that stand out or steer the fit."""

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from soakcal.core.arrays import Bools, Floats
from soakcal.regression.least_squares import Solution
from soakcal.regression.problem import Problem, listed
from soakcal.regression.results import Finding, Rows

_ALONE = 1 - 1e-10


def measure_rows(problem: Problem, solution: Solution, residuals: Floats, sd: float) -> Rows:
    """`residuals` are in the response's own unit. `sd` is NaN where there is no scatter."""
    rows, size = solution.q.shape
    df = rows - size
    leverage = np.minimum(np.einsum("ij,ij->i", solution.q, solution.q), 1)
    free = np.where(leverage < _ALONE, 1 - leverage, np.nan)
    standardized = solution.residuals / (sd * np.sqrt(free))
    squares = standardized**2
    others = np.maximum(df - squares, 1e-15) / (df - 1 if df > 1 else np.nan)
    observed = problem.response.high
    return Rows(
        problem.table.row,
        observed,
        observed - residuals,
        residuals,
        leverage,
        standardized / np.sqrt(others),
        squares * leverage / (size * free),
    )


def unusual_rows(problem: Problem, rows: Rows) -> Iterator[Finding]:
    count, size = problem.shape
    df = count - size

    def named(chosen: Bools, values: Floats) -> str:
        indices = np.flatnonzero(chosen)
        worst = indices[np.argsort(-np.abs(values[indices]), kind="stable")[:8]]
        texts = (f"{problem.table.place(index)} ({values[index]:.3g})" for index in worst)
        return listed(texts, total=len(indices))

    # Bonferroni: 5 % of clean data sets have a row past this, whatever their length.
    limit = -stdtrit(df - 1, 0.025 / count)
    outlying = np.abs(rows.studentized) > limit
    if outlying.any():
        yield Finding(
            "outlier",
            f"Outlier: the studentized residual is beyond ±{limit:.3g} at "
            f"{named(outlying, rows.studentized)}. Every row is kept in the fit. Check the "
            "record, and remove a row only for a cause that you can name.",
        )
    steering = rows.cooks_distance > 1
    if steering.any() and df > 2:
        yield Finding(
            "influence",
            f"Influence: Cook's distance is above 1 at {named(steering, rows.cooks_distance)}, so "
            "the coefficients would change markedly without such a row. Repeat that run.",
        )
    mean = size / count
    remote = rows.leverage > max(0.2, min(3 * mean, (1 + mean) / 2))
    if remote.any():
        yield Finding(
            "leverage",
            f"High leverage at {named(remote, rows.leverage)}, against a mean of {mean:.2g}: "
            "the fit follows such a row, so an error in it would hardly show. Add runs near it.",
        )
