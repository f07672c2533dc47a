"""The only place that touches real time."""

import time
from datetime import UTC, datetime, timedelta
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds that never run backwards, for durations."""

    def utc(self) -> datetime:
        """The calendar time, for stamps only."""

    def sleep(self, seconds: float) -> None: ...


class RealClock:
    def now(self) -> float:
        return time.monotonic()

    def utc(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0.0))


class SimulatedClock:
    """Time that passes only when someone sleeps."""

    def __init__(self, start_s: float = 0.0) -> None:
        self._now = start_s
        self._origin = datetime.now(UTC) - timedelta(seconds=start_s)

    def now(self) -> float:
        return self._now

    def utc(self) -> datetime:
        return self._origin + timedelta(seconds=self._now)

    def sleep(self, seconds: float) -> None:
        self._now += max(seconds, 0.0)
