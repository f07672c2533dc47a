"""Profiles of stimulus sources, and the bench file's `source` section."""

from typing import Annotated, Literal

from pydantic import Field

from soakcal.config.connection import Connection, Profile
from soakcal.config.fields import AmountRange, read_in, written_in


class PaceProfile(Profile):
    driver: Literal["pace"]
    identity: str
    """A pattern that the reply to *IDN? must contain."""


class ManualSourceProfile(Profile):
    driver: Literal["manual-source"]
    prompt: str


SourceProfile = Annotated[PaceProfile | ManualSourceProfile, Field(discriminator="driver")]


class SourceSettings(Connection):
    profile: SourceProfile
    range: AmountRange | None = None
    gravity: Annotated[float, read_in("m/s2"), written_in("m/s2")] | None = None

    @property
    def by_hand(self) -> bool:
        return isinstance(self.profile, ManualSourceProfile)
