"""Whether new points lie inside the cloud of tested ones, which is their convex hull."""

import numpy as np

from soakcal.core.arrays import Bools, Floats

_TOLERANCE = 1e-7
_FIRST_CORNERS = 500
"""Of many tested points, the others are drawn on only where these leave a point outside."""


def outside_hull(tested: Floats, points: Floats) -> Bools:
    """A point is inside if it is a weighted mean of tested ones."""
    if tested.shape[1] < 2:
        return np.asarray(((points < tested.min(axis=0)) | (points > tested.max(axis=0))).any(1))
    from scipy.optimize import nnls

    lowest, spread = tested.min(axis=0), np.ptp(tested, axis=0)
    spread[spread == 0] = 1
    corners, targets = (
        np.column_stack([(each - lowest) / spread, np.ones(len(each))]) for each in (tested, points)
    )
    outside, pending = np.zeros(len(points), bool), np.arange(len(points))
    in_use = np.unique(np.linspace(0, len(corners) - 1, _FIRST_CORNERS).astype(int))
    while len(pending):
        # The answer for one point settles many: those in the same simplex, or past the same plane.
        rest, some = targets[pending], corners[in_use]
        shares, distance = nnls(some.T, rest[0])
        if distance > _TOLERANCE:
            normal = (rest[0] - shares @ some) / distance
            reach = corners @ normal
            if reach.argmax() not in in_use and reach.max() >= distance - _TOLERANCE:
                in_use = np.append(in_use, reach.argmax())
                continue
            settled = rest @ normal > max(reach.max(), 0) + _TOLERANCE
            settled[0] = True
            outside[pending[settled]] = True
        else:
            simplex = some[shares > 0]
            rebuilt = np.maximum(rest @ np.linalg.pinv(simplex), 0) @ simplex
            settled = np.linalg.norm(rebuilt - rest, axis=1) <= _TOLERANCE
            settled[0] = True
        pending = pending[~settled]
    return outside
