"""The limits that both shapes share: where a table raises its flags."""

from typing import Any

import numpy as np

from soakcal.exporter.response import Response
from soakcal.exporter.table import Numbers

MOST_MARGIN = 0.25
_MOST_CORNERS = 255
_SAME_CORNER = 1e-4


def limits_of(response: Response, error: float, reach: float = 0) -> dict[str, Any]:
    """Fields of a `Table`. Neither noise nor the table's own error may raise a flag.

    `reach` is any further share of the range that the shape itself needs.
    """
    margin = max(response.spare / response.width, reach) + error / response.width
    return {
        "temperature_limits": np.array(response.temperature_limits),
        "value_range": np.array(response.region.stimulus_range),
        "margin": np.asarray(min(1.02 * margin, MOST_MARGIN)),
        "outline": _outline(response),
    }


def _outline(response: Response) -> Numbers:
    region = response.region
    if region.is_rectangle:
        return np.empty((3, 0))
    corners = np.array([region.temperatures, region.low, region.high])
    apart = np.diff(corners[0], prepend=-np.inf) > _SAME_CORNER * np.ptp(corners[0])
    corners = corners[:, apart]
    # The outline is convex, so leaving out a corner can only shrink it.
    kept = np.linspace(0, corners.shape[1] - 1, min(corners.shape[1], _MOST_CORNERS))
    return corners[:, kept.round().astype(int)]
