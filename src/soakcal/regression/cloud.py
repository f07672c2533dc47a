"""Whether new points lie inside the cloud of tested ones, which is their convex hull."""

import numpy as np

from soakcal.core.arrays import Bools, Floats

_TOLERANCE = 1e-7


def outside_hull(tested: Floats, points: Floats) -> Bools:
    """A point is inside if it is a weighted mean of tested ones."""
    if tested.shape[1] < 2:
        return np.asarray(((points < tested.min(axis=0)) | (points > tested.max(axis=0))).any(1))
    from scipy.optimize import nnls

    middle, spread = tested.mean(axis=0), np.ptp(tested, axis=0)
    spread[spread == 0] = 1
    corners, targets = (
        np.column_stack([(each - middle) / spread, np.ones(len(each))]) for each in (tested, points)
    )
    outside, pending = np.zeros(len(points), bool), np.arange(len(points))
    while len(pending):
        # The answer for one point settles many: those in the same simplex, or past the same plane.
        rest = targets[pending]
        shares, distance = nnls(corners.T, rest[0])
        if distance > _TOLERANCE:
            normal = (rest[0] - shares @ corners) / distance
            settled = rest @ normal > max((corners @ normal).max(), 0) + _TOLERANCE
            settled[0] = True
            outside[pending[settled]] = True
        else:
            simplex = corners[shares > 0]
            rebuilt = np.maximum(rest @ np.linalg.pinv(simplex), 0) @ simplex
            settled = np.linalg.norm(rebuilt - rest, axis=1) <= _TOLERANCE
            settled[0] = True
        pending = pending[~settled]
    return outside
