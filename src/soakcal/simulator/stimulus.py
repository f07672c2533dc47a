"""The pressure or load on the units, which takes time to arrive."""

import math

_RESPONSE_S = 1.5


class Stimulus:
    """Values are in the campaign's stimulus unit."""

    def __init__(self, rest: float) -> None:
        self.rest = rest
        """The value when vented or unloaded."""
        self.target = rest
        self.controlling = False
        self.overshoots = False
        self.since_s = 0.0
        self._start = rest
        self._leak_per_s = 0.0

    def at(self, time_s: float) -> float:
        elapsed_s = time_s - self.since_s
        if not self.controlling:
            return self.rest + (self._start - self.rest) * math.exp(-self._leak_per_s * elapsed_s)
        phase = elapsed_s / _RESPONSE_S
        shape = math.cos(phase) + math.sin(phase) if self.overshoots else 1 + phase
        return self.target + (self._start - self.target) * shape * math.exp(-phase)

    def drive(self, time_s: float, target: float) -> None:
        if not self.controlling or target != self.target:
            self._restart(time_s)
            self.target, self.controlling = target, True

    def vent(self, time_s: float) -> None:
        self.drive(time_s, self.rest)

    def hold(self, time_s: float) -> None:
        """Close the valves: whatever is trapped stays, less any leak."""
        self._restart(time_s)
        self.controlling = False

    def set_leak(self, time_s: float, per_s: float) -> None:
        if per_s != self._leak_per_s and not self.controlling:
            self._restart(time_s)
        self._leak_per_s = per_s

    def _restart(self, time_s: float) -> None:
        self._start, self.since_s = self.at(time_s), time_s
