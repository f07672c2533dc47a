"""Results laid out for people to read."""

from collections.abc import Sequence

from soakcal.core.estimate import Estimate
from soakcal.core.overview import Overview
from soakcal.regression.diagnostics import p_text
from soakcal.regression.results import Fit, Interval, Prediction, Rows


def fit_overview(fit: Fit) -> Overview:
    columns = {
        "Term": [term.name for term in fit.terms],
        "Estimate": [_number(term.estimate, _digits(term)) for term in fit.terms],
        "SE": [_error(term) for term in fit.terms],
        "df": [_number(term.df if fit.group else None, 4) for term in fit.terms],
        "t": [_number(term.t, 4) for term in fit.terms],
        "p": ["" if term.p is None else p_text(term.p) for term in fit.terms],
        "95 % interval": [_interval(term) for term in fit.terms],
        "VIF": [_number(term.vif, 3) for term in fit.terms],
        "Corrected SE": [_error(term.corrected) for term in fit.terms],
        "Corrected interval": [_interval(t.corrected) for t in fit.terms],
    }
    title = fit.formula + (f", weighted by {fit.weights}" if fit.weights else "")
    figures = {"s": fit.residual_sd, "R²": fit.r2, "adjusted R²": fit.r2_adj}
    shown = (f", {name} = {value:.6g}" for name, value in figures.items() if value is not None)
    df = "" if fit.group else f", residual df = {fit.df}"
    lines = ["", f"n = {fit.n}{df}{''.join(shown)}"]
    if test := fit.f_test:
        lines.append(
            f"F = {test.statistic:.6g} on {test.df[0]} and {round(test.df[1], 2):.10g} df, "
            f"p {p_text(test.p, '= ')}"
        )
    if (group := fit.group) and group.variance_between is not None:
        lines.append(
            f"{group.count} groups of {group.column}, by REML: variance "
            f"{group.variance_between:.5g} between and {group.variance_within:.5g} within"
        )
    remarks = [f"Note: {note}" for note in fit.notes]
    remarks += [f"Warning: {text}" for text in fit.warnings]
    return _overview(title, columns, lines + [""] * bool(remarks) + remarks)


def prediction_overviews(predictions: Sequence[Prediction]) -> list[Overview]:
    settings = [
        ", ".join(f"{k} = {v if isinstance(v, str) else _number(v, 10)}" for k, v in p.at.items())
        for p in predictions
    ]
    columns = {
        "At": settings,
        "Prediction": [_number(each.estimate, _digits(each)) for each in predictions],
        "SE": [_error(each) for each in predictions],
        "95 % for the mean": [_interval(each.ci95) for each in predictions],
        "Corrected": [_interval(p.corrected) for p in predictions],
        "95 % for a new reading": [_interval(each.pi95) for each in predictions],
    }
    pairs = zip(settings, predictions, strict=True)
    warnings = [f"Warning at {at}: {text}" for at, each in pairs for text in each.warnings]
    overviews = [_overview("Predictions", columns, warnings)]
    if unlogged := [each.unlogged for each in predictions if each.unlogged]:
        columns = {
            "At": settings,
            "Median": [_number(each.median, 6) for each in unlogged],
            "95 % for the median": [_interval(each.ci95) for each in unlogged],
            "95 % for a new reading": [_interval(each.pi95) for each in unlogged],
        }
        overviews.append(_overview(f"Predictions of {unlogged[0].name} itself", columns, []))
    return overviews


def rows_overview(rows: Rows) -> Overview:
    columns = {
        "Observed": (rows.observed, 10),
        "Fitted": (rows.fitted, 10),
        "Residual": (rows.residual, 4),
        "Leverage": (rows.leverage, 3),
        "Studentized": (rows.studentized, 3),
        "Cook's distance": (rows.cooks_distance, 3),
    }
    texts = {
        name: [_number(value, digits) for value in values.tolist()]
        for name, (values, digits) in columns.items()
    }
    return _overview("Rows", {"Row": list(map(str, rows.row.tolist())), **texts}, [])


def _overview(title: str, columns: dict[str, list[str]], notes: list[str]) -> Overview:
    """Without the columns that are empty."""
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    return Overview(title, list(filled), list(map(list, zip(*filled.values(), strict=True))), notes)


def _number(value: float | None, digits: int) -> str:
    return "" if value is None or value != value else f"{value:z.{digits}g}"


def _error(value: Estimate | None) -> str:
    if value is None:
        return ""
    if value.se is None:
        return "none"
    return ("at least " if value.se_is_lower_bound else "") + _number(value.se, 6)


def _digits(value: Estimate) -> int:
    return max(_resolving(value.estimate, value.se or 0), 7)


def _resolving(value: float, step: float) -> int:
    """Enough significant digits of the value to show three of the step."""
    if not step or not abs(value) / step < 1e12:
        return 15
    return len(str(int(abs(value) / step))) + 3


def _interval(of: Estimate | Interval | None) -> str:
    limits = of.ci95 if isinstance(of, Estimate) else of
    if limits is None:
        return ""
    low, high = limits
    size = max(abs(low), abs(high))
    digits = max(_resolving(size, high - low), len(f"{size:.0f}") if size < 1e7 else 0)
    style = "z.15g" if low == high else f"z#.{digits}g"
    return " to ".join(format(limit, style).rstrip(".") for limit in limits)
