"""Bring the units to temperature."""

import math
from collections.abc import Iterator

import numpy as np

from soakcal.bench.session import Session
from soakcal.core.arrays import Floats
from soakcal.core.errors import BenchError
from soakcal.core.units import format_duration
from soakcal.drivers.signals import Sample
from soakcal.scheduler.limits import boost_room, dry_above_c
from soakcal.scheduler.settling.air import LEAST_WINDOW_S, Air, Rates
from soakcal.scheduler.settling.load import Load
from soakcal.scheduler.settling.steadiness import Steadiness
from soakcal.scheduler.settling.steering import POLL_S, Steering

_AT_SET_POINT_K = 3.0
_SAME_K = 1.0
"""Two sensors in one chamber may differ by this much with nothing amiss."""
_OUTPUT_DRIFT = 2e-5
"""The share of span that an output may move for reasons other than temperature."""


class Soaker:
    """One for the whole run, so that what a soak shows of the bench can serve the next."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._settings = session.campaign.soak
        chamber = session.campaign.bench.chamber
        self._rates = Rates(chamber.heating_rate, chamber.cooling_rate)
        self._load = Load(self._settings, len(session.campaign.units.serials))
        self._steadiness = Steadiness(len(session.campaign.units.serials) + 1)
        self._settled_at_c: float | None = None
        self._offset_k = self._scan_s = 0.0
        self._waiting_for = ""
        campaign = session.campaign
        self._per_stimulus = np.ptp(campaign.output_range) / np.ptp(campaign.stimulus_range)
        self._doubts: set[str] = set()

    def settle(self, temperature_c: float) -> str:
        """Return once the units have settled, with the reason to believe it."""
        settings, load = self._settings, self._load
        least_s = settings.minimum if settings.fixed is None else settings.fixed
        reached_s = math.inf
        seen: list[tuple[Sample, float]] = []
        for sample, air, steering in self._steer(temperature_c):
            seen.append((sample, float(load.temperatures_c()[-1])))
            steady = air.is_steady(load.candidates.slowest_s / 2, settings.within)
            there = abs(load.air_c - temperature_c) <= _AT_SET_POINT_K
            if there:
                reached_s = min(reached_s, sample.time_s)
            if not there or load.time_s != sample.time_s:
                unmet = "the air to arrive" if load.time_s == sample.time_s else "air readings"
            elif sample.time_s < reached_s + least_s:
                unmet = f"a soak of {format_duration(least_s)}"
            elif settings.fixed is not None and steering.finished:
                break
            elif not steering.arrived():
                unmet = "the units to settle"
            elif not steady:
                unmet = "the air to steady"
            elif not (unmet := self._unsteady(seen)):
                break
            self._waiting_for = f"{unmet} at {temperature_c:g} °C"
        self._settled_at_c, self._offset_k = temperature_c, air.offset_k
        return self._conclude(steering)

    def warm_up(self) -> None:
        """After the last soak, take cold units gently past the dew point."""
        campaign, settled_c = self._session.campaign, self._settled_at_c
        ambient_c = campaign.safety.ambient
        if settled_c is None or settled_c >= min(dry_above_c(campaign), ambient_c):
            return
        for _, air, steering in self._steer(ambient_c, boost=False):
            self._waiting_for = "the units to warm past the dew point"
            if steering.dry or air.set_point_c == ambient_c:
                return

    def _steer(self, target_c: float, boost: bool = True) -> Iterator[tuple[Sample, Air, Steering]]:
        """Look, learn and set the chamber, again and again until the time-out."""
        session, load = self._session, self._load
        self._waiting_for = session.waiting_for = f"the units to settle at {target_c:g} °C"
        deadline_s = session.clock.now() + self._settings.timeout
        session.release()
        sample, air = self._begin(target_c, deadline_s)
        room_k = boost_room(session.campaign, target_c, session.rig.chamber.limits_c)
        steering = Steering(session.campaign, load, air, target_c, room_k if boost else (0, 0))
        review_s = 0.0
        while True:
            self._observe(sample, air)
            if sample.time_s >= review_s:
                load.review()
                lags = load.candidates
                pace_s = lags.fastest_s / 6 if steering.driving else lags.slowest_s / 4
                review_s = sample.time_s + min(max(pace_s, 2 * POLL_S), 300)
            if self._probe_failed(sample) or load.time_s != sample.time_s:
                steering.stop_boost()
            set_point_c = steering.set_point_c(unloaded=sample.source.ready)
            if set_point_c != air.set_point_c or not steering.writes:
                session.set_temperature(set_point_c)
                air.set_point_c = set_point_c
                steering.writes += 1
            yield sample, air, steering
            session.waiting_for = self._waiting_for
            sample = self._next_sample(sample, deadline_s)

    def _next_sample(self, last: Sample, deadline_s: float) -> Sample:
        session = self._session
        if last.time_s > deadline_s:
            raise BenchError(
                f"the soak timed out after {format_duration(self._settings.timeout)}, waiting for "
                f"{self._waiting_for}. Check the chamber, or write a longer `soak.timeout`"
            )
        session.wait(max(last.time_s + POLL_S - session.clock.now() - self._scan_s, 1.0))
        return self._sample()

    def _sample(self) -> Sample:
        asked_s = self._session.clock.now()
        sample = self._session.sample()
        self._scan_s = min(sample.time_s - asked_s, POLL_S)
        return sample

    def _begin(self, target_c: float, deadline_s: float) -> tuple[Sample, Air]:
        session, load = self._session, self._load
        settled_c, self._settled_at_c = self._settled_at_c, None
        sample = self._sample()
        while math.isnan(air_c := self._air_c(sample)):
            if session.set_point_c != target_c:
                session.set_temperature(target_c)
            self._waiting_for = session.waiting_for = "air readings"
            sample = self._next_sample(sample, deadline_s)
        probe_c = math.nan if load.probe.doubt else sample.probe_c
        held_c = math.nan if settled_c is None else settled_c + self._offset_k
        if session.set_point_c == settled_c and abs(air_c - held_c) <= 2 * _SAME_K:
            load.air_c = held_c
            load.follow(sample.time_s, held_c)
        elif math.isnan(probe_c):
            swing_k = float(np.ptp(session.campaign.temperatures))
            load.place(sample.time_s, air_c, air_c, max(swing_k / 2, _SAME_K))
        else:
            load.place(sample.time_s, probe_c, air_c, max(abs(probe_c - air_c) - _SAME_K / 2, 0))
        self._steadiness.begin_soak()
        load.probe.begin_soak()
        reading = np.isfinite(sample.outputs)
        reading[list(session.bad_units)] = False
        load.outputs.begin_soak(sample.time_s, reading)
        return sample, Air(self._rates, sample.time_s, air_c, self._offset_k)

    def _air_c(self, sample: Sample) -> float:
        return sample.chamber.air_c + self._offset_k if math.isnan(sample.air_c) else sample.air_c

    def _observe(self, sample: Sample, air: Air) -> None:
        load, air_c = self._load, self._air_c(sample)
        load.bad[:] = False
        load.bad[list(self._session.bad_units)] = True
        if math.isnan(air_c):
            return
        air.observe(sample.time_s, air_c, air_c - sample.chamber.air_c)
        if sample.time_s - load.time_s > 8 * POLL_S:
            # Unseen air is taken to have stayed behind, which errs towards a longer soak.
            load.follow(sample.time_s - POLL_S, load.air_c)
        load.follow(sample.time_s, air_c)
        load.probe.observe(sample.time_s, sample.probe_c, air_c, load.lagged)
        if sample.source.ready:
            load.outputs.observe(sample.time_s, self._at_rest(sample), load.lagged, load.bad)

    def _at_rest(self, sample: Sample) -> Floats:
        """The outputs, less the stimulus. A vented absolute unit follows the weather."""
        return np.asarray(sample.outputs - self._per_stimulus * np.nan_to_num(sample.stimulus))

    def _probe_failed(self, sample: Sample) -> bool:
        if self._session.campaign.bench.probes.unit is None:
            return False
        doubt = "it gives no reading" if math.isnan(sample.probe_c) else self._load.probe.doubt
        if doubt and doubt not in self._doubts:
            self._doubts.add(doubt)
            self._session.record("probe_doubted", reason=doubt)
        return doubt is not None

    def _unsteady(self, seen: list[tuple[Sample, float]]) -> str:
        """Whatever has lately moved more than the slowest unit that the model allows."""
        campaign, load = self._session.campaign, self._load
        since_s = load.time_s - max(LEAST_WINDOW_S, load.candidates.slowest_s)
        samples, slowest_c = zip(*(each for each in seen if each[0].time_s >= since_s), strict=True)
        allowed_k = np.ptp(slowest_c) + self._settings.within
        allowed = allowed_k * load.outputs.per_k + _OUTPUT_DRIFT * np.ptp(campaign.output_range)
        moving = self._steadiness.unsteady(
            np.array([sample.time_s for sample in samples]),
            np.array([(*self._at_rest(sample), sample.probe_c) for sample in samples]),
            np.append(allowed, allowed_k),
        )
        if moving[-1] and not load.probe.doubt and math.isfinite(samples[-1].probe_c):
            return "the probe to steady"
        serials = [campaign.units.serials[i] for i in np.flatnonzero(moving[:-1] & ~load.bad)]
        return f"a steady output from {', '.join(serials)}" if serials else ""

    def _conclude(self, steering: Steering) -> str:
        lags, remaining_k = self._load.candidates, steering.remaining_k()
        self._session.record(
            "soak_model",
            fastest_s=round(lags.fastest_s),
            slowest_s=round(lags.slowest_s),
            remaining_k=round(remaining_k, 3),
            writes=steering.writes,
        )
        model = (
            f"units with time constants of {lags.fastest_s / 60:.1f} to "
            f"{lags.slowest_s / 60:.1f} min are predicted within {remaining_k:.2f} K"
        )
        if self._settings.fixed is not None:
            return f"the fixed soak of {format_duration(self._settings.fixed)} is over; {model}"
        signals = [*self._session.campaign.units.serials, "the probe"]
        drifting = ", ".join(signals[i] for i in np.flatnonzero(self._steadiness.drifting))
        but = f" but for a constant drift in {drifting}" if drifting else ""
        return f"the air and the outputs are steady{but}, and {model}"
