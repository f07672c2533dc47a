"""Serial correlation of residuals in run order: a test for it, and errors that allow for it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from soakcal.core.arrays import Floats
from soakcal.regression.blocks import map_blocks
from soakcal.regression.results import Test


def lag_test(q: Floats, residuals: Floats) -> Test | None:
    """The correlation of neighbouring residuals, against a beta distribution with the exact mean
    and variance that independent errors give it on this design. Two-sided."""
    rows, size = q.shape
    df = rows - size
    if df < 4:
        return None
    lagged = np.sum(map_blocks(lambda part: q[1:][part].T @ q[:-1][part], (rows, size)), axis=0)
    trace = np.trace(lagged)
    spread = 2 * size - q[0] @ q[0] - q[-1] @ q[-1] + 2 * np.vecdot(q[2:].T, q[:-2].T).sum()
    trace_of_square = (rows - 1 - spread) / 2 + ((lagged + lagged.T) ** 2).sum() / 4
    variance = 2 * (df * trace_of_square - trace**2) / (df**2 * (df + 2))
    if variance < 1e-9 / rows:
        return None
    correlation = float(residuals[1:] @ residuals[:-1] / (residuals @ residuals))
    mean = (1 - trace / df) / 2
    total = 4 * mean * (1 - mean) / variance - 1
    a, b = mean * total, (1 - mean) * total
    tail = min(betainc(a, b, (1 + correlation) / 2), betainc(b, a, (1 - correlation) / 2))
    return Test(correlation, (), float(2 * tail))


@dataclass(frozen=True)
class Jackknife:
    """How the fit moves when each stretch of the run is left out in turn.

    Newey and West's errors are far too small for drift as slow as a bench's, because the fit
    absorbs the very swings that they should measure. Leaving a stretch out shows them.
    """

    shifts: Floats
    unseen: Floats
    """Contrasts that only one stretch measures."""

    @property
    def df(self) -> int:
        return len(self.shifts) - 1

    def errors(self, contrasts: Floats) -> Floats:
        variance = ((contrasts @ self.shifts.T) ** 2).sum(axis=1) * self.df / len(self.shifts)
        exposure = np.linalg.norm(contrasts @ self.unseen.T, axis=1)
        known = exposure <= 1e-6 * np.linalg.norm(contrasts, axis=1)
        return np.where(known, np.sqrt(variance), np.nan)


def leave_out_stretches(q: Floats, residuals: Floats, correlation: float) -> Jackknife:
    """Stretches are many times as long as the residuals' memory, so nearly independent."""
    memory = (1 + abs(correlation)) / (1 - abs(correlation))
    count = int(np.clip(len(q) / (25 * memory), 5, 20))
    shifts, unseen = [], []
    for block, left in zip(np.array_split(q, count), np.array_split(residuals, count), strict=True):
        kept, directions = np.linalg.eigh(np.eye(q.shape[1]) - block.T @ block)
        seen = kept > 1e-12
        shifts.append(directions[:, seen] @ (left @ block @ directions[:, seen] / kept[seen]))
        unseen.append(directions[:, ~seen].T)
    return Jackknife(np.array(shifts), np.concatenate(unseen))
