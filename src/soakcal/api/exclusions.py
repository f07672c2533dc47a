"""The record of excluded points, and its effect on a lot. Raw data are never touched."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from soakcal.assessment.coverage import EXCLUDED
from soakcal.assessment.results import ExcludedPoint, Exclusion
from soakcal.core.points import OK, Lot, Points

FILE_NAME = "exclusions.json"


def read_exclusions(folder: Path | None) -> list[Exclusion]:
    if folder is None or not (folder / FILE_NAME).exists():
        return []
    from soakcal.api.records import read_record

    return read_record(folder / FILE_NAME, list[Exclusion])


def without_excluded(lot: Lot, folder: Path | None) -> Lot:
    """The lot with the points that this folder records as excluded marked so."""
    return replace(lot, units=marked(lot.units, read_exclusions(folder)))


def marked(
    units: Iterable[Points], exclusions: Sequence[Exclusion], verification: int | None = None
) -> tuple[Points, ...]:
    """Exclusions take effect in order, so a point that one gave back may fall to a later one."""
    changes: dict[str, list[tuple[ExcludedPoint, str]]] = defaultdict(list)
    for exclusion in (each for each in exclusions if each.verification == verification):
        status = OK if exclusion.undone_utc else EXCLUDED + exclusion.reason
        for point in exclusion.points:
            changes[point.serial].append((point, status))
    return tuple(_changed(points, changes.get(points.unit.serial, [])) for points in units)


def holds(points: Points, point: ExcludedPoint) -> bool:
    """Values count as well as the position, so that other data never inherit an exclusion."""
    row = point.point
    return 0 <= row < len(points) and (
        (points.stimulus[row], points.output[row]) == (point.stimulus, point.output)
    )


def _changed(points: Points, changes: Sequence[tuple[ExcludedPoint, str]]) -> Points:
    if not changes:
        return points
    status = points.status.tolist()
    for point, new in changes:
        row = point.point
        if holds(points, point) and (status[row] == OK or status[row].startswith(EXCLUDED)):
            status[row] = new
    points = replace(points, status=np.array(status))
    # Soaks that were inferred while a point was out have no place for it.
    soak = points.used().soak
    return replace(points, soak=None) if soak is not None and (soak < 0).any() else points
