"""Campaign and seed to schedule. Pure."""

from soakcal.scheduler.plan import make_schedule

__all__ = ["make_schedule"]
