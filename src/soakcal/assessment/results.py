"""What an assessment finds. Percentages are of span. None means not measured, or missing."""

from dataclasses import dataclass
from typing import Literal

from soakcal.core.arrays import Floats
from soakcal.core.points import Points


@dataclass(frozen=True)
class Figure:
    name: str
    definition: str
    unit: str
    as_found: float | None
    as_left: float | None


@dataclass(frozen=True)
class Contribution:
    """A standard uncertainty, and its share of the combined variance."""

    source: str
    basis: str
    stimulus: float | None
    output: float | None
    share_percent: float | None


@dataclass(frozen=True)
class Budget:
    contributions: tuple[Contribution, ...]
    coverage_factor: float
    expanded_stimulus: float
    expanded_output: float
    expanded_percent: float


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["pass", "fail", "not judged"]
    rule: str
    reason: str
    leaves_out: tuple[str, ...] = ()
    """Sources of uncertainty for which the user gave no figure."""


@dataclass(frozen=True)
class Errors:
    """Each point's error in percent of span: raw against nominal, and through the table."""

    points: Points
    as_found: Floats
    as_left: Floats


@dataclass(frozen=True)
class UnitAssessment:
    serial: str
    fitted: Errors
    verification: Errors | None
    """While this is None, as-left figures are predicted."""
    worst_before: float
    worst_after: float
    verdict: Verdict
    figures: tuple[Figure, ...] = ()
    budget: Budget | None = None
    table_error: float | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assessment:
    units: tuple[UnitAssessment, ...]
    """In the order of the calibration's units."""
    warnings: tuple[str, ...] = ()

    @property
    def failed(self) -> dict[str, str]:
        """The reason for each unit that failed, by serial number."""
        return {u.serial: u.verdict.reason for u in self.units if u.verdict.outcome == "fail"}
