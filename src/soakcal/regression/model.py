"""Ordinary least squares, by QR."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from soakcal.core.errors import InputError
from soakcal.core.estimate import Estimate
from soakcal.regression.formula import Formula, design_matrix
from soakcal.regression.stacked import solve_stack


@dataclass(frozen=True)
class Term:
    name: str
    value: Estimate
    p: float
    vif: float | None


@dataclass(frozen=True)
class Regression:
    n: int
    residual_sd: float
    r2: float
    r2_adj: float
    terms: tuple[Term, ...]
    warnings: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        terms = [{"name": t.name, **t.value.to_json(), "p": t.p, "vif": t.vif} for t in self.terms]
        return vars(self) | {"terms": terms}


def fit_regression(formula: Formula, data: Mapping[str, np.ndarray]) -> Regression:
    design, response = design_matrix(formula, data), data[formula.response]
    n, size = design.matrix.shape
    fit = solve_stack(design.matrix[None], response[None], np.ones((1, size), bool))
    if n <= size or fit.aliased.any():
        raise InputError("the data cannot separate the formula's terms")
    df = n - size
    variance = float(fit.residuals[0] @ fit.residuals[0]) / df
    unscaled = (fit.r_inverse[0] ** 2).sum(axis=1)
    vifs = unscaled * n * design.matrix.var(axis=0)
    terms = []
    for i, name in enumerate(design.names):
        value, se = float(fit.coefficients[0, i]), float(np.sqrt(variance * unscaled[i]))
        half = float(stdtrit(df, 0.975)) * se
        estimate = Estimate(value, se, df, (value - half, value + half))
        p = float(2 * stdtr(df, -abs(value) / se))
        terms.append(Term(name, estimate, p, float(vifs[i]) if i else None))
    r2 = 1 - variance * df / float(n * response.var())
    return Regression(n, variance**0.5, r2, 1 - (1 - r2) * (n - 1) / df, tuple(terms))
