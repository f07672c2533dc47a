"""The only place that touches real time."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from typing import Protocol

_REAL_POLL_S = 0.1
_SIMULATED_POLL_S = 0.002
_USUAL_REPLY_S = 0.5
_hurry: ContextVar[Callable[[], bool]] = ContextVar("hurry", default=lambda: False)


class Clock(Protocol):
    def now(self) -> float:
        """Seconds that never run backwards, for durations."""

    def utc(self) -> datetime:
        """The calendar time, for stamps only."""

    def sleep(self, seconds: float) -> None: ...


class RealClock:
    def now(self) -> float:
        """Counts the time that the computer is asleep, so that a run sees the gap."""
        if sys.platform == "win32":
            return time.monotonic()
        return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))

    def utc(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        end_s = self.now() + seconds
        while (left_s := end_s - self.now()) > 0:
            time.sleep(min(left_s, _REAL_POLL_S))
            if _hurry.get()():
                return


class SimulatedClock:
    """Time that passes only when someone sleeps."""

    def __init__(self, start_s: float = 0.0) -> None:
        self._now = start_s
        self._origin = datetime.now(UTC) - timedelta(seconds=start_s)
        self.busy = threading.Lock()
        """Held by the simulator while it handles a message."""
        self.silent: set[str] = set()
        """The instruments that will say no more to the request that they have."""

    def now(self) -> float:
        return self._now

    def utc(self) -> datetime:
        return self._origin + timedelta(seconds=self._now)

    def sleep(self, seconds: float) -> None:
        self._now += max(seconds, 0.0)

    def shift_calendar(self, seconds: float) -> None:
        self._origin += timedelta(seconds=seconds)


@contextmanager
def hurrying_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Real waits in this thread end early once the condition holds."""
    token = _hurry.set(condition)
    try:
        yield
    finally:
        _hurry.reset(token)


def polls(clock: Clock, instrument: str, timeout_s: float) -> Iterator[float]:
    """Real seconds to wait for a reply, again and again, until its time-out has passed."""
    start_s = clock.now()
    if not isinstance(clock, SimulatedClock):
        while (waited_s := clock.now() - start_s) < timeout_s:
            if waited_s > _USUAL_REPLY_S and _hurry.get()():
                return
            yield _REAL_POLL_S
        return
    # The simulator says when it holds a reply back. Only silence that it has not announced
    # takes real time, which is counted in polls so that a loaded machine cannot cut it short.
    for _ in range(math.ceil(timeout_s / _SIMULATED_POLL_S)):
        with clock.busy:
            last = instrument in clock.silent
        yield _SIMULATED_POLL_S
        if last:
            break
    clock.sleep(timeout_s)


def expect_replies(clock: Clock, instrument: str) -> None:
    """A link was opened or answered, so an earlier silence no longer holds."""
    if isinstance(clock, SimulatedClock) and instrument in clock.silent:
        with clock.busy:
            clock.silent.discard(instrument)
