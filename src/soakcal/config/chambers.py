"""Chamber profiles, and the bench file's `chamber` section."""

from typing import Annotated, Literal

from pydantic import Field

from soakcal.config.connection import Connection, Profile
from soakcal.config.fields import RampRate, Temperature, TemperatureRange


class WatlowF4Profile(Profile):
    driver: Literal["watlow-f4"]
    identity_register: int
    identity: int
    air_register: int
    set_point_register: int
    decimals_register: int
    units_register: int
    input_error_register: int


ChamberProfile = Annotated[WatlowF4Profile, Field(discriminator="driver")]


class ChamberSettings(Connection):
    profile: ChamberProfile
    rated_temperature: TemperatureRange | None = None
    dry_purge: bool = False
    dew_point: Temperature | None = None
    heating_rate: RampRate = 3.0
    cooling_rate: RampRate = 2.0
    """Near room temperature. The two rates serve only to plan."""

    @property
    def by_hand(self) -> bool:
        return False
