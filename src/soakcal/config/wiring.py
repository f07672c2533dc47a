"""What is wired to each DAQ channel."""

from typing import Literal

from soakcal.config.fields import Ohms, Section, Volts


class Input(Section):
    channel: int
    daq: str | None = None
    """May be left out for the first DAQ."""


class Slot(Input):
    """One place for a unit."""

    resistor: Ohms | None = None
    """The measured value of a loop's sense resistor."""


class Probe(Input):
    sensor: Literal["pt100"] = "pt100"


class Probes(Section):
    unit: Probe | None = None
    """On the first unit, or on a dummy mass like it."""
    air: Probe | None = None


class Excitation(Input):
    nominal: Volts


class MeasureSettings(Section):
    """The campaign's `measure` section."""

    readings: int = 5
