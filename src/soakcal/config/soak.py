"""The campaign's `soak` section: how the units reach temperature, and when they have settled."""

from typing import Self

from pydantic import Field, model_validator

from soakcal.config.fields import Duration, Section, TemperatureStep


class SoakSettings(Section):
    within: TemperatureStep = Field(default=0.1, ge=0.02, le=10)
    """How near its final temperature every unit must be."""
    minimum: Duration = 0.0
    fixed: Duration | None = None
    """Both count from when the air reaches the set point."""
    timeout: Duration = Field(default=12 * 3600.0, gt=0)
    boost: TemperatureStep = Field(default=10.0, ge=0, le=50)
    overshoot: TemperatureStep = Field(default=0.3, ge=0, le=10)
    lag_ratio: float = Field(default=2.2, ge=1, le=10)
    """How many times slower or faster than the probe a unit may be, until its output tells."""
    warming_lead: TemperatureStep = Field(default=6.0, ge=1, le=50)
    """How far the air may lead units that are below the dew point."""
    time_constant: Duration = Field(default=480.0, gt=0)
    """Serves only to plan."""
    stimulus_hold: Duration = 0.0
    stimulus_timeout: Duration = Field(default=600.0, gt=0)

    @model_validator(mode="after")
    def _can_end(self) -> Self:
        if self.fixed is not None and self.minimum:
            raise ValueError("give `fixed` or `minimum`, not both")
        if max(self.minimum, self.fixed or 0) >= self.timeout:
            raise ValueError("the soak would always time out. Write a longer `timeout`")
        return self
