"""The campaign's `soak` section: when the units count as settled."""

from soakcal.config.fields import Duration, Section, TemperatureStep


class SoakSettings(Section):
    within: TemperatureStep = 0.1
    minimum: Duration = 0.0
    timeout: Duration = 8 * 3600.0
