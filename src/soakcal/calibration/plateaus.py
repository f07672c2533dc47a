"""Cut a continuous log into settled plateaus, and average each into one point."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from soakcal.core.arrays import Floats
from soakcal.core.errors import InputError
from soakcal.core.points import OK, LogUse, Lot, Points

Stretch = tuple[int, int]
"""Rows from the first up to, but not including, the second."""

_STIMULUS_BAND = 0.002
_TEMPERATURE_BAND = 0.003
_OUTPUT_BAND = 0.0001
"""Shares of each signal's swing within which it counts as still, unless it is noisier."""
_LEAST_ROWS = 3
_LONG_DWELL = 30
_TRACE_POINTS = 600


def average_logs(lot: Lot, log: bool | None) -> Lot:
    """`log` says whether the units' points are a continuous log. None leaves it to their look."""
    units, uses = list(lot.units), []
    for index, points in enumerate(lot.units):
        if log is False or not (log or _dwells(points)):
            continue
        if points.time_s is not None:
            points = points.select(np.argsort(points.time_s, kind="stable"))
        soaks = _settled_steps(points) if len(points) > _LEAST_ROWS else []
        stretches = [stretch for soak in soaks for stretch in soak]
        if log and len(stretches) < 2:
            raise InputError(
                f"unit {points.unit.serial}: the log has no settled plateaus of {_LEAST_ROWS} rows "
                "or more. Fit every row with --no-log."
            )
        if log or (len(stretches) >= 2 and _worth_cutting(points, stretches)):
            band = _band(points.output, _OUTPUT_BAND)
            settled = [_settled_end(points.output, stretch, band) for stretch in stretches]
            units[index] = _averaged(points, settled, [len(soak) for soak in soaks])
            uses.append(_use(points, settled))
    if not uses:
        return lot
    note = (
        f"Read as a continuous log: {uses[0].rows_used:,} of {uses[0].rows:,} rows were averaged "
        f"into {len(uses[0].stretches)} settled points"
        + (f" for unit {uses[0].serial}, and the others alike" if len(uses) > 1 else "")
        + ". --no-log fits every row instead."
    )
    return replace(lot, units=tuple(units), logs=tuple(uses), notes=(*lot.notes, note))


def _dwells(points: Points) -> bool:
    """Whether most rows repeat the stimulus of the row before."""
    stimulus = points.stimulus
    if len(stimulus) < 20:
        return False
    still = np.abs(stimulus[1:] - stimulus[:-1]) < 0.01 * (stimulus.max() - stimulus.min())
    return bool(np.count_nonzero(still) > 0.7 * len(still))


def _worth_cutting(points: Points, stretches: list[Stretch]) -> bool:
    """A table of a few repeats at each point has no ramps, and every row of it counts."""
    lengths = [end - start for start, end in stretches]
    between = len(points) - sum(lengths)
    return bool(between > max(0.02 * len(points), 1) or np.median(lengths) >= _LONG_DWELL)


def _settled_steps(points: Points) -> list[list[Stretch]]:
    """For each soak, the stretches in which the stimulus stood still."""
    stimulus, temperature = points.stimulus, points.temperature
    steps = _still_stretches(stimulus, _band(stimulus, _STIMULUS_BAND))
    steps = [(start, end) for start, end in steps if end - start >= _LEAST_ROWS]
    if temperature is None:
        return [steps]
    starts, ends = np.array(steps, int).reshape(-1, 2).T
    soaks = []
    for first, last in _soak_stretches(temperature, stimulus):
        near = slice(np.searchsorted(ends, first, "right"), np.searchsorted(starts, last))
        inside = [(max(start, first), min(end, last)) for start, end in steps[near]]
        if len(inside) > 1 and steps[near][-1][1] > last and _belongs_to_ramp(inside, stimulus):
            inside.pop()
        soaks.append([(start, end) for start, end in inside if end - start >= _LEAST_ROWS])
    return [soak for soak in soaks if soak]


def _belongs_to_ramp(steps: list[Stretch], stimulus: Floats) -> bool:
    """A lagging probe stays in its band while the next ramp begins, with a stimulus of its own.

    That shows as a last step that is brief, or that adds no new stimulus.
    """
    *lengths, last_length = (end - start for start, end in steps)
    *levels, last_level = (stimulus[end - 1] for _, end in steps)
    repeated = np.abs(np.array(levels) - last_level).min() < 0.01 * np.ptp([*levels, last_level])
    return bool(repeated or 2 * last_length < np.median(lengths))


def _soak_stretches(temperature: Floats, stimulus: Floats) -> list[Stretch]:
    """An approach passes through bands too, but stays in none as long as in the last."""
    swing = float(np.ptp(temperature))
    bands = _still_stretches(temperature, _band(temperature, _TEMPERATURE_BAND))
    lengths = np.array([end - start for start, end in bands])
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(lengths, 2), 5).max(axis=1)
    # A ramp is many short bands, so the typical stay is found by rows and not by bands.
    typical = np.median(np.repeat(lengths, lengths))
    lasting = lengths >= max(0.25 * typical, 2 * _LEAST_ROWS)
    starts = [start for start, _ in bands]
    swept = np.maximum.reduceat(stimulus, starts) - np.minimum.reduceat(stimulus, starts)
    stepped = lasting & (swept > 0.3 * np.ptp(stimulus))
    chosen = stepped & (lengths >= nearby / 4)
    longest = lasting & (lengths == nearby) & (lengths >= 4 * np.median(lengths))
    if np.count_nonzero(chosen) < max(2, np.count_nonzero(longest) / 2):
        chosen = longest
    soaks: list[Stretch] = []
    for index in np.flatnonzero(chosen):
        start, end = bands[index]
        if soaks and soaks[-1][1] == start:
            step = temperature[start:end].mean() - temperature[slice(*soaks[-1])].mean()
            if abs(step) < 0.02 * swing:
                start = soaks.pop()[0]
        soaks.append((start, end))
    return soaks


def _band(values: Floats, share: float) -> float:
    """How far a signal may wander and still be still: a share of its swing, or its own noise."""
    window = max(len(values) // 200, 5)
    windows = values[: len(values) // window * window].reshape(-1, window)
    wander = np.quantile(np.ptp(windows, axis=1), 0.2) if len(windows) else 0.0
    steps = np.abs(np.diff(values))
    noise = max(6 * np.median(steps), np.min(steps[steps > 0], initial=np.inf) * 1.01)
    swing = np.ptp(values)
    # Past a few percent of the swing, what looks like noise is the steps themselves.
    return float(max([share * swing, *(b for b in (1.5 * wander, noise) if b < 0.03 * swing)]))


def _still_stretches(values: Floats, band: float) -> list[Stretch]:
    """Working back from the end, since a plateau is at its most settled just before it ends."""
    edges = [len(values)]
    while edges[-1] > 0:
        edges.append(_still_since(values, edges[-1], band))
    return list(pairwise(reversed(edges)))


def _still_since(values: Floats, end: int, band: float) -> int:
    """The first row from which all up to `end` lie within one band."""
    reach = 16
    while True:
        backwards = values[max(end - reach, 0) : end][::-1]
        spread = np.maximum.accumulate(backwards) - np.minimum.accumulate(backwards)
        length = int(np.searchsorted(spread, band, "right"))
        if length < len(backwards) or reach >= end:
            return end - length
        reach *= 8


def _settled_end(output: Floats, stretch: Stretch, band: float) -> Stretch:
    """The later half, or less where the unit still moved. The last row may be the next step's."""
    start, end = stretch
    end -= end - start > _LEAST_ROWS
    start = (start + end) // 2
    steady = start + _still_since(output[start:end], end - start, band)
    return min(steady, max(end - _LEAST_ROWS, start)), end


def _averaged(points: Points, stretches: list[Stretch], per_soak: list[int]) -> Points:
    rows = [slice(*stretch) for stretch in stretches]

    def means(values: Floats) -> Floats:
        return np.array([values[each].mean() for each in rows])

    inferred = np.repeat(np.arange(len(per_soak)), per_soak)
    return Points(
        points.unit,
        means(points.stimulus),
        means(points.output),
        np.full(len(rows), OK),
        temperature=None if points.temperature is None else means(points.temperature),
        time_s=None if points.time_s is None else means(points.time_s),
        soak=inferred if points.soak is None else points.soak[[each.start for each in rows]],
        scatter=np.array([points.output[each].std(ddof=1) for each in rows]),
        count=np.array([each.stop - each.start for each in rows]),
    )


def _use(log: Points, stretches: list[Stretch]) -> LogUse:
    x = np.arange(len(log), dtype=float) if log.time_s is None else log.time_s - log.time_s[0]
    thin = slice(None, None, 1 + len(log) // _TRACE_POINTS)
    return LogUse(
        log.unit.serial,
        len(log),
        sum(end - start for start, end in stretches),
        log.time_s is not None,
        tuple(x[thin].tolist()),
        tuple(log.stimulus[thin].tolist()),
        None if log.temperature is None else tuple(log.temperature[thin].tolist()),
        tuple((float(x[start]), float(x[end - 1])) for start, end in stretches),
    )
