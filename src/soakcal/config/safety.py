"""The campaign's `safety` section: the safe state and the interlocks."""

from soakcal.config.fields import Section, Temperature


class SafetySettings(Section):
    ambient: Temperature = 25.0
