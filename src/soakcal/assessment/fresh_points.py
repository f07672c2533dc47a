"""Choose a verification's points: between those that the fit saw, and at the corners."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from soakcal.assessment.coverage import SET_POINT_SLACK_K
from soakcal.calibration.results import Calibration
from soakcal.config import Campaign
from soakcal.config.uncertainty import VerifySettings
from soakcal.core.schedule import Soak
from soakcal.scheduler.steps import preload, with_directions

_MOST_STIMULI = 4


def verification_soaks(
    calibration: Calibration, fitted: Campaign, wanted: VerifySettings
) -> tuple[Soak, ...]:
    """One rising and one falling traverse in each. They are not yet timed."""
    rising, preloaded = _stimuli(fitted, wanted), preload(fitted)
    steps = with_directions(((each, 1) for each in rising + rising[-2::-1]), preloaded)
    return tuple(
        Soak(temperature, 0.0, steps, preloaded)
        for temperature in _temperatures(calibration, fitted, wanted)
    )


def _stimuli(fitted: Campaign, wanted: VerifySettings) -> list[float]:
    seen = sorted(set(fitted.stimulus_points))
    between = _midpoints(seen)
    picks = np.linspace(0, len(between) - 1, _MOST_STIMULI).round().astype(int)
    chosen = [stimulus.to(fitted.stimulus_unit) for stimulus in wanted.stimuli or ()]
    return _with_ends(chosen or [between[pick] for pick in picks], seen)


def _temperatures(
    calibration: Calibration, fitted: Campaign, wanted: VerifySettings
) -> list[float]:
    """Down to the coldest and then up to the hottest, so that the units are left warm and dry."""
    seen = sorted(set(fitted.temperatures))
    reached = [end for unit in calibration.units for end in unit.region.temperature_range]
    cold, hot = min(reached) - SET_POINT_SLACK_K, max(reached) + SET_POINT_SLACK_K
    seen = [temperature for temperature in seen if cold <= temperature <= hot] or seen
    if len(seen) == 1:
        return seen
    between = _midpoints(seen)
    near = min(between, key=lambda t: abs(t - fitted.reference_temperature))
    far = max(between, key=lambda t: abs(t - near))
    coldest, *inner, hottest = _with_ends(wanted.temperatures or (near, far), seen)
    half = (len(inner) + 1) // 2
    return [*reversed(inner[:half]), coldest, *inner[half:], hottest]


def _midpoints(ascending: Sequence[float]) -> list[float]:
    return [float(f"{(a + b) / 2:.10g}") for a, b in pairwise(ascending)]


def _with_ends(chosen: Sequence[float], seen: Sequence[float]) -> list[float]:
    return sorted({seen[0], seen[-1], *(each for each in chosen if seen[0] < each < seen[-1])})
