"""Bring the units to temperature."""

import math
from collections import deque

import numpy as np

from soakcal.bench.session import Session
from soakcal.core.errors import BenchError

_POLL_S = 15.0
_WINDOW = 40


class Soaker:
    """One for the whole run, so that what a soak shows of the bench can serve the next."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def settle(self, temperature_c: float) -> str:
        """Return once the units have settled, with the reason to believe it."""
        session, settings = self._session, self._session.campaign.soak
        session.waiting_for = f"the units to settle at {temperature_c:g} °C"
        session.release()
        session.set_temperature(temperature_c)
        started_s = session.clock.now()
        window: deque[float] = deque(maxlen=_WINDOW)
        while (elapsed_s := session.clock.now() - started_s) < settings.timeout:
            sample = session.sample()
            window.append(sample.probe_c if math.isfinite(sample.probe_c) else math.nan)
            steady = len(window) == _WINDOW and np.ptp(window) <= settings.within / 2
            if steady and elapsed_s >= settings.minimum:
                return "the probe is steady"
            session.wait(_POLL_S)
        raise BenchError(f"the units did not settle at {temperature_c:g} °C in time")
