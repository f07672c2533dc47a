"""DAQ profiles, and the entries of the bench file's `daqs` section."""

from typing import Annotated, Literal

from pydantic import Field

from soakcal.config.connection import Connection, Profile

Function = Literal["volts", "amps", "rtd", "thermocouple"]


class ScpiDaqProfile(Profile):
    driver: Literal["scpi-daq"]
    identity: str
    """A pattern that the reply to *IDN? must contain."""
    reset: tuple[str, ...]
    ranges: dict[Function, tuple[float, ...]]
    configure: dict[Function, tuple[str, ...]]
    """Commands for one channel, with {channel} and {range} filled in."""
    prepare_scan: tuple[str, ...]
    """Commands sent after all channels are configured, with {channels} filled in."""
    scan: str


class AdamProfile(Profile):
    driver: Literal["adam"]
    identity: str
    """The module name that $AAM returns."""
    volt_ranges: dict[str, float]
    """Range code, and its full scale in volts."""


DaqProfile = Annotated[ScpiDaqProfile | AdamProfile, Field(discriminator="driver")]


class DaqSettings(Connection):
    profile: DaqProfile
