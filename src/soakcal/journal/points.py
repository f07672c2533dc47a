"""A run's points, per unit."""

from collections.abc import Sequence

import numpy as np

from soakcal.core.points import OK, Points, UnitSpec
from soakcal.journal.history import History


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
    status = _distrusting(status, common["soak"])
    return tuple(
        Points(
            unit, output=output[i], status=status[i], scatter=scatter[i], count=count[i], **common
        )
        for i, unit in enumerate(units)
    )


def _distrusting(status: np.ndarray, soaks: np.ndarray) -> np.ndarray:
    """A stuck or reversed unit shows only later, when the stimulus changes. So the unit's earlier
    points of that soak are left out too, and the point before them."""
    status = status.astype(object)
    for unit, seen in np.argwhere((status == "stuck") | (status == "reversed")):
        first = int(np.argmax(soaks == soaks[seen]))
        earlier = status[unit, max(first - 1, 0) : seen]
        earlier[earlier == OK] = status[unit, seen]
    return status.astype(str)
