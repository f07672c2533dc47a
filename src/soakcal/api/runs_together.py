"""Several run folders as one lot. A unit that was in more than one has all its points."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from soakcal.api.lots import lot_of_run
from soakcal.core.errors import InputError
from soakcal.core.points import Lot, Points
from soakcal.journal import read_history


def lot_of_runs(folders: Sequence[Path]) -> Lot:
    lots = [lot_of_run(folder) for folder in folders]
    if len(lots) == 1:
        return lots[0]
    if len({lot.simulated for lot in lots}) > 1:
        raise InputError("simulated and real runs cannot be fitted together")
    starts = [datetime.fromisoformat(read_history(folder).start["utc"]) for folder in folders]
    units: dict[str, Points] = {}
    for folder, lot, start in zip(folders, lots, starts, strict=True):
        for points in lot.units:
            serial = points.unit.serial
            if points.time_s is not None:
                points = replace(points, time_s=points.time_s + (start - starts[0]).total_seconds())
            units[serial] = _joined(units[serial], points, folder) if serial in units else points
    return replace(
        lots[0],
        units=tuple(units.values()),
        finished=all(lot.finished for lot in lots),
        sources=tuple(source for lot in lots for source in lot.sources),
        notes=tuple(dict.fromkeys(note for lot in lots for note in lot.notes)),
    )


def _joined(earlier: Points, later: Points, folder: Path) -> Points:
    first, second = earlier.columns(), later.columns()
    if earlier.unit != later.unit or first.keys() != second.keys():
        raise InputError(
            f"{folder}: unit {later.unit.serial} has another range, output or tolerance than in "
            "the runs before it. Fit these runs apart."
        )
    second["soak"] = second["soak"] + first["soak"].max(initial=-1) + 1
    return Points(
        earlier.unit, **{name: np.concatenate([first[name], second[name]]) for name in first}
    )
