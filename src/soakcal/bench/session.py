"""The bench as soaking and measuring see it: every action goes through here to the journal."""

from collections.abc import Callable
from typing import Any

from soakcal.config import Campaign
from soakcal.drivers.rig import Rig
from soakcal.drivers.signals import Sample
from soakcal.journal import Event

Record = Callable[..., Event]
"""Called as `record(kind, sync=True, **fields)`."""
_LOG_EVERY_S = 30.0


class Session:
    def __init__(self, campaign: Campaign, rig: Rig, record: Record) -> None:
        self.campaign = campaign
        self.rig = rig
        self.clock = rig.clock
        self.set_point_c: float | None = None
        self.waiting_for = ""
        """In plain words, for progress, status and the live page."""
        self.bad_units: dict[int, str] = {}
        """Why each unit, by position, is left out. Such a unit never holds up a soak."""
        self._record = record
        self._logged_s = -_LOG_EVERY_S

    def connect(self) -> dict[str, str]:
        identities = {name: each.connect() for name, each in self.rig.instruments.items()}
        self.record("connected", identities=identities)
        return identities

    def record(self, kind: str, **fields: Any) -> None:
        self._record(kind, **fields)

    def wait(self, seconds: float) -> None:
        self.clock.sleep(seconds)

    def set_temperature(self, temperature_c: float) -> None:
        self.rig.chamber.set(temperature_c)
        self.set_point_c = temperature_c
        self.record("set_point", temperature_c=temperature_c, sync=False)

    def set_stimulus(self, stimulus: float) -> None:
        self.rig.source.set(stimulus)

    def release(self) -> None:
        self.rig.source.release()

    def sample(self) -> Sample:
        rig = self.rig
        chamber, source = rig.chamber.read(), rig.source.read()
        raw = {
            (name, channel): reading
            for name, scanner in rig.scanners.items()
            for channel, reading in scanner.scan().items()
        }
        sample = rig.signals.sample(self.clock.now(), raw, chamber, source)
        if sample.time_s - self._logged_s >= _LOG_EVERY_S:
            self._log(sample)
        return sample

    def _log(self, sample: Sample) -> None:
        self._logged_s = sample.time_s
        self.record(
            "sample",
            sync=False,
            air_c=sample.air_c,
            probe_c=sample.probe_c,
            set_point_c=self.set_point_c,
            stimulus=sample.stimulus,
            outputs=[float(f"{output:.7g}") for output in sample.outputs],
            status=sample.status,
            waiting_for=self.waiting_for,
        )
