"""Fit one batch of units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from soakcal.calibration import selection, summaries
from soakcal.calibration.batch import Batch, Soaked, make_batch
from soakcal.calibration.design import Design, design_of
from soakcal.calibration.drift import INSEPARABLE, FitWithDrift, fit_with_drift
from soakcal.calibration.lines import reduce_to_lines
from soakcal.calibration.region import outline
from soakcal.calibration.results import Unfitted, UnitCalibration
from soakcal.calibration.split_plot import LEAST_DF
from soakcal.calibration.surface import Power, Surface, term_name
from soakcal.core.arrays import Floats


@dataclass(frozen=True)
class _Solution:
    powers: tuple[Power, ...]
    pivot: Floats
    result: FitWithDrift
    reasons: list[list[str]]


def fit_batch(
    units: Sequence[Soaked], reference_temperature: float, model: tuple[Power, ...] | None
) -> Iterator[UnitCalibration | Unfitted]:
    batch = make_batch(units, reference_temperature)
    design = design_of(batch)
    solution = _solve(batch, design, model)
    powers, result, fit = solution.powers, solution.result, solution.result.fit
    names = [term_name(power) for power in powers]
    coefficients, columns = fit.coefficients, batch.columns(powers)
    estimates = summaries.to_estimates(batch, powers, result)
    residual_sds = summaries.residual_sds(batch, columns, result)
    scatters = summaries.scatters(batch, fit, solution.pivot)
    output_spans = batch.rated_span * result.estimates.estimate[:, len(powers) + 1]
    left_out = summaries.left_out_errors(batch, columns, fit, output_spans)
    extremes = [f(x, axis=2) for x in (batch.temperature, batch.stimulus) for f in (np.min, np.max)]

    for i, unit in enumerate(units):
        used = np.flatnonzero(result.active[i, :-2]).tolist()
        aliased = [
            names[c]
            for c in used
            if fit.aliased[i, c] or (model and design.lacks_levels(i, powers[c], model))
        ]
        if aliased:
            yield Unfitted(
                unit.all_points,
                f"the data cannot separate {', '.join(aliased)} from the model's other terms. "
                "Measure two or more stimuli at each temperature, or more levels of each",
            )
            continue
        warnings = design.warnings(i, result.allowed_for[i])
        unmeasured = not batch.counted or fit.df[i, :2].min() < LEAST_DF
        if (unmeasured or not batch.has_soaks) and not all(estimates[i][c].ci95 for c in used):
            warnings.insert(0, _why_no_interval(batch))
        zero, sensitivity, *others = range(len(powers), len(powers) + len(summaries.FIGURES))
        zero_tc, span_tc, zero_drift, span_drift = map(estimates[i].get, others)
        yield UnitCalibration(
            unit.all_points,
            n=len(unit.points),
            surface=Surface(
                tuple(powers[c] for c in used),
                coefficients[i, used],
                result.covariance[i][used][:, used],
                reference_temperature,
            ),
            region=outline(*(each[i] for each in extremes)),
            terms={names[c]: estimates[i][c] for c in used},
            zero=estimates[i][zero],
            sensitivity=estimates[i][sensitivity],
            zero_tc=zero_tc,
            span_tc=span_tc,
            zero_drift=zero_drift,
            span_drift=span_drift,
            residual_sd=residual_sds[i],
            scatter=scatters[i],
            left_out=left_out[i],
            reasons=tuple(solution.reasons[i]),
            warnings=tuple(warnings),
        )


def _solve(batch: Batch, design: Design, model: tuple[Power, ...] | None) -> _Solution:
    powers = model or (selection.WITH_TEMPERATURE if batch.thermal else selection.SPAN_ONLY)
    base = np.array([bool(model) or power in selection.BASE for power in powers] + [False, False])
    # About the mean stimulus, a user's own model gives what ordinary least squares would.
    pivot = batch.soak_means(batch.stimulus).mean(axis=1) if model else batch.low
    lines = reduce_to_lines(batch, powers, pivot, base)
    terms = np.tile(base, (len(pivot), 1))
    if model:
        reasons = [["The terms are those given with --model."] for _ in terms]
    else:
        terms[:, -2:] = (np.abs(design.with_time) < INSEPARABLE)[:, None]
        terms, reasons = selection.choose_terms(lines, powers, terms, design.levels)

    weights = summaries.figure_weights(batch, powers)
    result = fit_with_drift(lines, terms, weights, design.with_time, batch.too_few_soaks)
    if batch.thermal and not model:
        figures = slice(len(powers), len(powers) + 4)
        doubt = selection.doubt(lines, powers, result.active, result.fit, weights[:, figures])
        se = result.estimates.se[:, figures]
        np.hypot(se, doubt, out=se, where=design.levels[:, 1:] > 2)
    return _Solution(powers, pivot, result, reasons)


def _why_no_interval(batch: Batch) -> str:
    if not batch.has_soaks:
        return "There are only as many points as coefficients, so no error bars. Add points."
    cause = (
        f"With {batch.soaks} soaks, the error that a soak's readings share cannot be measured"
        if batch.counted
        else "Temperature never held still, so soaks cannot be counted"
    )
    remedy = "Repeat soaks, in mixed order" if batch.counted else "If there were soaks, give --soak"
    return f"{cause}: standard errors are lower bounds, and there are no intervals. {remedy}."
