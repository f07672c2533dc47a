"""What a regression and its predictions report."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from soakcal.core.arrays import Floats, Ints
from soakcal.core.estimate import Estimate

Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Term(Estimate):
    name: str
    t: float | None
    p: float | None
    vif: float | None
    corrected: Estimate | None
    """With errors that allow for serial correlation, where that was found."""


@dataclass(frozen=True)
class Test:
    statistic: float
    df: tuple[float, ...]
    p: float


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    """What was seen, and what to do about it."""


@dataclass(frozen=True)
class Grouping:
    column: str
    count: int
    variance_between: float | None
    variance_within: float | None


@dataclass(frozen=True)
class Rows:
    """Each fitted row, in the data's order. NaN where a figure is undefined."""

    row: Ints
    """Its number in the file or sheet."""
    observed: Floats
    fitted: Floats
    residual: Floats
    leverage: Floats
    studentized: Floats
    """The residual over its standard error from a fit without the row."""
    cooks_distance: Floats

    def to_json(self) -> list[dict[str, Any]]:
        columns = (column.tolist() for column in vars(self).values())
        return [dict(zip(vars(self), row, strict=True)) for row in zip(*columns, strict=True)]


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    formula: str
    n: int
    df: int
    residual_sd: float | None
    r2: float | None
    r2_adj: float | None
    f_test: Test | None
    terms: tuple[Term, ...]
    covariance: Floats
    weights: str | None
    group: Grouping | None
    diagnostics: dict[str, Test]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    rows: Rows

    @property
    def warnings(self) -> list[str]:
        return [finding.message for finding in self.findings]

    @property
    def coefficients(self) -> dict[str, float]:
        return {term.name: term.estimate for term in self.terms}

    def to_json(self) -> dict[str, Any]:
        plain = ("formula", "n", "df", "residual_sd", "r2", "r2_adj", "weights", "warnings")
        return {name: getattr(self, name) for name in plain} | {
            "terms": [{"name": term.name} | asdict(term) for term in self.terms],
            "covariance": None if np.isnan(self.covariance).all() else self.covariance.tolist(),
            "f_test": self.f_test and asdict(self.f_test),
            "group": self.group and asdict(self.group),
            "diagnostics": {name: asdict(test) for name, test in self.diagnostics.items()},
            "findings": [asdict(finding) for finding in self.findings],
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class Unlogged:
    """A prediction of a logarithm, in the unit of what the logarithm was taken of."""

    name: str
    median: float
    ci95: Interval | None
    pi95: Interval | None


@dataclass(frozen=True, kw_only=True)
class Prediction(Estimate):
    """`ci95` is for the mean response, and `pi95` for one new reading."""

    at: dict[str, float | str]
    pi95: Interval | None
    corrected: Estimate | None
    unlogged: Unlogged | None
    extrapolation: bool
    warnings: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
