"""The campaign's `order` section: how soaks and steps are arranged."""

from typing import Literal

from pydantic import Field

from soakcal.config.fields import Percent, Section


class OrderSettings(Section):
    soaks: Literal["shuffled", "given"] = "shuffled"
    steps: Literal["shuffled", "traverse", "given"] = "shuffled"
    repeats: bool = True
    """Repeat the extreme and the reference temperatures in separate soaks, when shuffling."""
    traverses: int = Field(default=3, ge=0, le=20)
    """Rising and falling cycles, in the first soak at the reference temperature."""
    preloads: int = Field(default=1, ge=0, le=20)
    expected_noise: Percent = Field(default=0.005, gt=0, le=100)
    expected_soak_error: Percent = Field(default=0.005, ge=0, le=100)
    """Of span, in one point and shared by one soak. They serve only to plan."""
