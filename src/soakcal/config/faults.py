"""Faults that the simulated bench can rehearse."""

from typing import Literal

from soakcal.config.fields import Duration, Section

FaultKind = Literal[
    "open-loop",
    "stuck",
    "overload",
    "reversed",
    "unresponsive",
    "dead-probe",
    "probe-falls-off",
    "leak",
    "over-pressure",
    "runaway",
    "chamber-alarm",
]


class Fault(Section):
    kind: FaultKind
    on: str = ""
    """A unit's serial number, or an instrument's name, where the kind needs one."""
    at: Duration = 0.0
    lasts: Duration | None = None

    def active(self, time_s: float) -> bool:
        return self.at <= time_s and (self.lasts is None or time_s < self.at + self.lasts)
