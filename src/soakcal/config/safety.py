"""The campaign's `safety` section: the safe state, the interlocks, and whom to tell."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from soakcal.config.fields import Duration, Percent, Section, Temperature, TemperatureStep


def _web_address(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError("write an address that begins with https:// or http://")
    return text


class SafetySettings(Section):
    ambient: Temperature = 25.0
    temperature_margin: TemperatureStep = Field(default=10.0, gt=0)
    """How far beyond the hottest and the coldest set point the run is stopped."""
    stimulus_margin: Percent = Field(default=10.0, gt=0)
    """The same for the stimulus, in percent of the units' span."""
    reconnects: int = Field(default=10, ge=1, le=1000)
    max_gap: Duration = Field(default=120.0, ge=60)
    """After a longer time without readings, the soak starts again."""
    air_moves: TemperatureStep = Field(default=3.0, gt=0)
    """So it does if the air moves this far while points are being taken."""
    webhook: Annotated[str, AfterValidator(_web_address)] | None = Field(
        default=None, exclude=True, repr=False
    )
    """Such an address is a secret, so it stays out of journals and reports."""
    notify_after: Duration = 60.0
    """How long a prompt waits for the operator before the webhook is told."""
