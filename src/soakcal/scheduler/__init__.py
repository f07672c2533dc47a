"""Campaign and seed to schedule. Pure."""

from soakcal.scheduler.plan import make_schedule
from soakcal.scheduler.timing import timed

__all__ = ["make_schedule", "timed"]
