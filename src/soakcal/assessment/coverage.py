"""Whether a unit's usable points speak for all that the campaign set out to test."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from soakcal.calibration.results import UnitCalibration
from soakcal.config import Campaign
from soakcal.core.arrays import Bools
from soakcal.core.points import OK, Points
from soakcal.core.units import symbol

EXCLUDED = "excluded: "
"""The status of an excluded point is this, and then the reason."""
SET_POINT_SLACK_K = 3.0
"""How far a soak's measured temperature may lie from its set point."""
_MOST_INVALID = 0.1


def why_unproven(
    unit: UnitCalibration, campaign: Campaign | None, checks: Sequence[Points]
) -> str | None:
    """A unit that gave no valid reading has no error there, and must not pass for that."""
    latest = checks[-1] if checks else None
    if latest and (invalid := without_reading(latest)).any():
        return f"{_count(latest, invalid)} verification points {_were(latest, invalid)}"
    points = unit.points
    if campaign is None or not (invalid := without_reading(points)).any():
        return None
    temperature = unit.temperatures_of(points)
    placed = np.isfinite(points.stimulus + temperature)
    outside = invalid & placed & ~unit.region.contains(points.stimulus, temperature)
    problem = f"{_count(points, invalid)} points {_were(points, invalid)}"
    if outside.any():
        return f"{problem}, which leaves part of its range untested"
    return f"{problem}, more than a tenth" if invalid.mean() > _MOST_INVALID else None


def notes_on(unit: UnitCalibration, campaign: Campaign | None) -> tuple[str, ...]:
    points, notes = unit.points, []
    if unit.n < len(points):
        left_out = Counter(points.status[points.status != OK].tolist())
        notes += [f"{n} of {len(points)} points left out ({why})." for why, n in left_out.items()]
    if campaign and _falls_short(unit, campaign):
        (low, high), (cold, hot) = unit.region.stimulus_range, unit.region.temperature_range
        notes.append(
            "The points do not reach every corner of the campaign. Results hold only for the "
            f"tested region, within {round(low, 2) + 0:.4g} to {high:.4g} "
            f"{symbol(unit.spec.stimulus_unit)} and {cold:.0f} to {hot:.0f} °C."
        )
    return tuple(notes)


def _falls_short(unit: UnitCalibration, campaign: Campaign) -> bool:
    stimuli, (cold, hot) = campaign.stimulus_points, unit.region.temperature_range
    slack = 0.03 * unit.span
    if max(unit.region.low) > min(stimuli) + slack or min(unit.region.high) < max(stimuli) - slack:
        return True
    return len(set(campaign.temperatures)) > 1 and (
        cold > min(campaign.temperatures) + SET_POINT_SLACK_K
        or hot < max(campaign.temperatures) - SET_POINT_SLACK_K
    )


def excluded(points: Points) -> Bools:
    return np.asarray(np.char.startswith(points.status, EXCLUDED))


def without_reading(points: Points) -> Bools:
    return np.asarray((points.status != OK) & ~excluded(points))


def _count(points: Points, rows: Bools) -> str:
    return f"{rows.sum()} of {len(points)}"


def _were(points: Points, rows: Bools) -> str:
    return f"had no valid reading ({', '.join(sorted(set(points.status[rows].tolist())))})"
