"""Measured points, whether from a run or from a user's file."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from soakcal.core.arrays import Bools, Floats, Ints, Texts

OK = "ok"


@dataclass(frozen=True)
class UnitSpec:
    """What is known of a unit before it is measured. A file may give only a serial number."""

    serial: str
    stimulus_unit: str = ""
    output_unit: str = ""
    temperature_unit: str = ""
    stimulus_range: tuple[float, float] | None = None
    nominal_output: tuple[float, float] | None = None
    """The ideal output at each end of `stimulus_range`."""
    tolerance_percent: float | None = None


@dataclass(frozen=True)
class Points:
    """One unit's points in the order measured. A column that the source lacks is None."""

    unit: UnitSpec
    stimulus: Floats
    output: Floats
    status: Texts
    """`ok` where the fit uses the point; otherwise why it does not."""
    temperature: Floats | None = None
    time_s: Floats | None = None
    soak: Ints | None = None
    step: Ints | None = None
    direction: Ints | None = None
    """+1 where the stimulus was reached from below, -1 from above."""
    cycle: Ints | None = None
    """0 for a shuffled step; 1, 2, ... for the cycles of a traverse."""
    scatter: Floats | None = None
    """Standard deviation of the readings averaged into the point."""
    count: Ints | None = None

    def __len__(self) -> int:
        return len(self.stimulus)

    def columns(self) -> dict[str, np.ndarray]:
        values = vars(self).items()
        return {name: value for name, value in values if isinstance(value, np.ndarray)}

    def select(self, rows: Bools | Ints) -> "Points":
        return Points(self.unit, **{name: column[rows] for name, column in self.columns().items()})

    def used(self) -> "Points":
        usable = self.status == OK
        return self if usable.all() else self.select(usable)

    def marked(self, rows: Bools, status: str) -> "Points":
        """A copy in which these rows, where still `ok`, are left out for this reason."""
        return replace(self, status=np.where(rows & (self.status == OK), status, self.status))


@dataclass(frozen=True)
class LogUse:
    """Which stretches of a continuous log became a unit's points, with a thinned trace of it."""

    serial: str
    rows: int
    rows_used: int
    x_is_time: bool
    x: tuple[float, ...]
    """Seconds from the start of the log, or else the count of rows."""
    stimulus: tuple[float, ...]
    temperature: tuple[float, ...] | None
    stretches: tuple[tuple[float, float], ...]
    """The first and last `x` of each plateau that was averaged."""


@dataclass(frozen=True)
class Lot:
    """The units that are calibrated together."""

    name: str
    units: tuple[Points, ...]
    sources: tuple[str, ...]
    """Names of the run folders or files."""
    simulated: bool = False
    reference_temperature: float | None = None
    notes: tuple[str, ...] = ()
    """What the reader left out or assumed, in plain words."""
    campaign: dict[str, Any] | None = None
    """The resolved campaign, as the journal stores it, where the points come from a run."""
    logs: tuple[LogUse, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    """The names that a user's file had for `output`, `temperature` and `unit`."""
    finished: bool = True
    """False where the points come from a run that has soaks left to do."""
