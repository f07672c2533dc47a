"""Standard errors and intervals for any combination of a fit's coefficients.

A combination is given as a contrast: its weights on the coefficients of the solution's
orthonormal columns, which are uncorrelated and all have the residual variance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtrit

from soakcal.core.arrays import Floats
from soakcal.core.estimate import Estimate
from soakcal.regression.grouped import Satterthwaite, Unreplicated
from soakcal.regression.results import Test
from soakcal.regression.serial import Jackknife


@dataclass(frozen=True)
class ErrorBars:
    sd: float
    """NaN where the fit leaves no residual degrees of freedom."""
    df: int
    groups: Satterthwaite | Unreplicated | None
    jackknife: Jackknife | None

    def estimates(
        self, values: Floats, contrasts: Floats, own_variance: Floats | None = None
    ) -> list[Estimate]:
        """With `own_variance`, a multiple of the residual variance, for new single readings."""
        variance = (contrasts**2).sum(axis=1) + (0 if own_variance is None else own_variance)
        df = np.full(len(values), float(self.df))
        if isinstance(self.groups, Satterthwaite):
            df = self.groups.df(contrasts, own_variance)
            variance += 0 if own_variance is None else self.groups.ratio
        elif self.groups:
            df[self.groups.affects(contrasts) | (own_variance is not None)] = np.nan
        return _estimates(values, self.sd * np.sqrt(variance), df)

    def corrected(self, values: Floats, contrasts: Floats) -> list[Estimate | None]:
        """Allowing for serial correlation, and never narrower than without."""
        if self.jackknife is None:
            return [None] * len(values)
        plain = self.estimates(values, contrasts)
        errors = np.maximum(self.jackknife.errors(contrasts), [each.se or 0 for each in plain])
        df = np.minimum(self.jackknife.df, [each.df or np.nan for each in plain])
        return [*_estimates(values, errors, df)]

    def f_test(self, explained: float, contrasts: Floats) -> Test | None:
        """That all these contrasts are zero, from the sum of squares that they explain."""
        count, df = len(contrasts), float(self.df)
        if not count or not self.sd > 0 or isinstance(self.groups, Unreplicated):
            return None
        if self.groups:
            # Fai and Cornelius: match the mean of F to that of independent squared t statistics.
            each = self.groups.df(np.linalg.svd(contrasts, full_matrices=False)[2])
            df = float(each.min())
            if df > 2:
                mean = float((each / (each - 2)).sum())
                df = 2 * mean / (mean - count)
        statistic = explained / count / self.sd**2
        return Test(statistic, (count, df), float(fdtrc(count, df, statistic)))


def _estimates(values: Floats, errors: Floats, df: Floats) -> list[Estimate]:
    """NaN for an error means that there is none, and for `df` that the error is a lower bound."""
    halves = stdtrit(df, 0.975) * errors
    estimates = []
    for value, se, freedom, half in np.column_stack([values, errors, df, halves]).tolist():
        if np.isnan(se):
            estimates.append(Estimate(value, None, None, None))
        elif np.isnan(freedom):
            estimates.append(Estimate(value, se, None, None, se_is_lower_bound=True))
        else:
            estimates.append(Estimate(value, se, freedom, (value - half, value + half)))
    return estimates
