"""A run's points, per unit."""

from collections.abc import Sequence

import numpy as np

from soakcal.core.points import OK, Points, UnitSpec
from soakcal.journal.history import History
from soakcal.journal.lines import Event


def points_of(history: History, units: Sequence[UnitSpec]) -> tuple[Points, ...]:
    """The points of finished soaks. Those of interrupted attempts stay in the journal only."""
    events = [point for point in history.points if history.counts(point)]

    def shared(key: str, kind: type) -> np.ndarray:
        return np.array([event[key] for event in events], dtype=kind)

    def per_unit(key: str, kind: type) -> np.ndarray:
        return shared(key, kind).reshape(len(events), len(units)).T

    common = {
        "stimulus": shared("stimulus", float),
        "temperature": shared("temperature", float),
        "time_s": shared("t", float),
        "soak": shared("soak", np.int64),
        "step": shared("step", np.int64),
        "direction": np.where(shared("direction", str) == "rising", 1, -1),
        "cycle": shared("cycle", np.int64),
    }
    output, scatter = per_unit("outputs", float), per_unit("scatter", float)
    status, count = per_unit("status", str), per_unit("count", np.int64)
    status = _with_first_stuck(status, events)
    return tuple(
        Points(
            unit, output=output[i], status=status[i], scatter=scatter[i], count=count[i], **common
        )
        for i, unit in enumerate(units)
    )


def _with_first_stuck(status: np.ndarray, events: Sequence[Event]) -> np.ndarray:
    """A stuck unit shows only when the stimulus changes, so the points before are suspect too."""
    if not (stuck := np.argwhere(status == "stuck")).size:
        return status
    status = status.copy()
    places = [(event["soak"], event["planned_stimulus"]) for event in events]
    for unit, seen in stuck:
        before = seen - 1
        while before >= 0 and places[before] == places[seen - 1] and status[unit, before] == OK:
            status[unit, before] = "stuck"
            before -= 1
    return status
