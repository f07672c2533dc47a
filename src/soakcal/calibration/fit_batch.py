"""Fit one batch of units."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from soakcal.calibration import summaries
from soakcal.calibration.batch import Batch, Soaked, make_batch
from soakcal.calibration.drift import INSEPARABLE, TOGETHER, fit_with_drift
from soakcal.calibration.lines import reduce_to_lines
from soakcal.calibration.region import outline
from soakcal.calibration.selection import BASE, SPAN_ONLY, WITH_TEMPERATURE, choose_terms
from soakcal.calibration.surface import Power, Surface, term_name
from soakcal.core.arrays import Floats

_DISTINCT = 0.02
"""Values closer than this share of their swing are one level."""
_CHOSEN = "The terms are those given with --model."


def fit_batch(
    units: Sequence[Soaked], reference_temperature: float, model: tuple[Power, ...] | None
) -> Iterator[dict[str, Any] | str]:
    """Per unit, the fields of its `UnitCalibration` but for the points, or why it has none."""
    batch = make_batch(units, reference_temperature)
    thermal, soaks = units[0].points.temperature is not None, len(units[0].sizes)
    counted, timed = units[0].counted, units[0].points.time_s is not None
    noise_only = soaks < (3 if thermal else 2)
    powers = model or (WITH_TEMPERATURE if thermal else SPAN_ONLY)
    base = np.array([bool(model) or power in BASE for power in powers] + [False, False])
    # About the mean stimulus, a user's own model gives what ordinary least squares would.
    pivot = batch.soak_means(batch.stimulus).mean(axis=1) if model else batch.low
    lines = reduce_to_lines(batch, powers, pivot, base)

    temperatures, days = batch.soak_means(batch.temperature), batch.soak_means(batch.days)
    known_times = timed & (np.ptp(days, axis=1) > 0)
    with_time = np.where(known_times, _correlation(temperatures, days), np.nan)
    with_stimulus = _correlation(batch.temperature, batch.stimulus)
    levels = np.column_stack([_levels(batch.stimulus), _levels(temperatures)])
    terms, reasons = np.tile(base, (len(units), 1)), [[_CHOSEN] for _ in units]
    if not model:
        terms[:, -2:] = (np.abs(with_time) < INSEPARABLE)[:, None]
        terms, reasons = choose_terms(lines, powers, terms, levels)

    result = fit_with_drift(
        lines, terms, summaries.figure_weights(batch, powers), with_time, noise_only
    )
    fit, active = result.fit, result.active
    estimates = result.estimates
    estimates.noise_only[:] |= not counted
    bounded = thermal or soaks > 1
    # A model without a term in T has a temperature coefficient of zero by decree, not by test.
    has_tc = [any(j == 1 and i >= least for i, j in powers) for least in (0, 1)]
    wanted = np.column_stack(
        [active[:, :-2], np.tile([1, 1, *has_tc], (len(units), 1)), active[:, -2:]]
    )
    found = summaries.to_estimates(estimates, wanted.astype(bool), bounded)
    columns = batch.columns(powers)
    residual_sds = summaries.residual_sds(batch, columns, fit, active)
    scatters = summaries.scatters(batch, fit, pivot, bounded)
    spans = _spans(units, batch) * estimates.estimate[:, len(powers) + 1]
    can_leave_out = counted and not noise_only
    left_out = summaries.left_out_errors(batch, columns, fit, spans) if can_leave_out else None
    extremes = [f(x, axis=2) for x in (batch.temperature, batch.stimulus) for f in (np.min, np.max)]
    coefficients, names = fit.coefficients, [term_name(power) for power in powers]

    for i in range(len(units)):
        used = np.flatnonzero(active[i, :-2]).tolist()
        if aliased := [
            names[c] for c in used if fit.aliased[i, c] or _too_few(levels[i], powers[c], model)
        ]:
            yield (
                f"the data cannot separate {', '.join(aliased)} from the model's other terms. "
                "Measure two or more stimuli at each temperature, or more levels of each"
            )
            continue
        warnings = _design_warnings(with_time[i], with_stimulus[i], result.allowed_for[i])
        if bounded and found[i][len(powers)].ci95 is None:
            warnings.insert(0, _no_interval(soaks, counted))
        yield {
            "n": len(units[i].points),
            "surface": Surface(
                tuple(powers[c] for c in used),
                coefficients[i, used],
                result.covariance[i][used][:, used],
                reference_temperature,
            ),
            "region": outline(*(each[i] for each in extremes)),
            "terms": {names[c]: found[i][c] for c in used},
            **{name: found[i].get(c) for c, name in enumerate(summaries.FIGURES, len(powers))},
            "residual_sd": residual_sds[i],
            "scatter": scatters[i],
            "left_out": left_out[i] if left_out else None,
            "reasons": tuple(reasons[i]),
            "warnings": tuple(warnings),
        }


def _too_few(levels: Floats, power: Power, model: tuple[Power, ...] | None) -> bool:
    """Noise in a reference makes any power look estimable, so levels are counted as well."""
    if not model:
        return False
    below_in_s = sum(i <= power[0] and j == power[1] for i, j in model)
    below_in_t = sum(j <= power[1] and i == power[0] for i, j in model)
    return bool(below_in_s > levels[0] or below_in_t > levels[1])


def _no_interval(soaks: int, counted: bool) -> str:
    cause = (
        f"With {soaks} soaks, the error that a soak's readings share cannot be measured"
        if counted
        else "Temperature never held still, so soaks cannot be counted"
    )
    remedy = "Repeat soaks, in mixed order" if counted else "If there were soaks, give --soak"
    return f"{cause}: standard errors are lower bounds, and there are no intervals. {remedy}."


def _design_warnings(with_time: float, with_stimulus: float, drift_allowed_for: bool) -> list[str]:
    warnings = []
    if abs(with_time) >= TOGETHER:
        effect = "The intervals are wider" if drift_allowed_for else "There are no intervals"
        warnings.append(
            f"Temperature moved together with time (r = {with_time:.2f}), so drift can pass for a "
            f"temperature coefficient. {effect} for that. Mix the order of the soaks."
        )
    elif np.isfinite(with_time) and not drift_allowed_for:
        warnings.append("There are too few soaks to allow for drift in time. Add soaks.")
    if abs(with_stimulus) >= TOGETHER:
        warnings.append(
            f"Temperature moved together with the stimulus (r = {with_stimulus:.2f}), which widens "
            "the intervals. Apply the whole range of stimuli at every temperature."
        )
    return warnings


def _spans(units: Sequence[Soaked], batch: Batch) -> Floats:
    tested = zip(batch.low, batch.high, strict=True)
    ranges = [u.points.unit.stimulus_range or own for u, own in zip(units, tested, strict=True)]
    return np.asarray(np.diff(ranges)[:, 0], float)


def _correlation(a: Floats, b: Floats) -> Floats:
    """Per unit; zero where either stood still."""
    a, b = (x.reshape(len(x), -1) - x.reshape(len(x), -1)[:, :1] for x in (a, b))
    a, b = a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True)
    return np.asarray(
        (a * b).sum(axis=1) / (np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1) + 1e-300)
    )


def _levels(values: Floats) -> Floats:
    """Per unit, roughly how many distinct values there are. A smooth sweep has many."""
    ordered = np.sort(values.reshape(len(values), -1), axis=1)
    step = _DISTINCT * (ordered[:, -1:] - ordered[:, :1])
    gaps = np.diff(ordered, axis=1)
    parted = gaps > step
    swept = (gaps * ~parted).sum(axis=1) > 25 * step[:, 0]
    return np.where(swept, np.inf, 1 + parted.sum(axis=1))
