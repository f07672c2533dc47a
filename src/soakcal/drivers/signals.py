"""Which channels to scan, and what their readings mean."""

import math
from dataclasses import dataclass

from soakcal.config import Campaign
from soakcal.config.wiring import Input, Slot
from soakcal.core.points import OK
from soakcal.core.units import convert, kind_of
from soakcal.drivers.roles import ChamberState, Channel, SourceState

Readings = dict[tuple[str, int], float]
_HEADROOM = 1.1


@dataclass(frozen=True)
class Sample:
    """One look at the whole bench. Whatever is missing or invalid is NaN."""

    time_s: float
    air_c: float
    """From the air probe, or else from the chamber's controller."""
    probe_c: float
    """From the probe on a unit."""
    stimulus: float
    """From the best reference on the bench."""
    outputs: tuple[float, ...]
    status: tuple[str, ...]
    """Per unit: `ok`, or why its output is NaN."""
    chamber: ChamberState
    source: SourceState
    raw: Readings


class Signals:
    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._bench = campaign.bench
        self._slots = self._bench.slots[: len(campaign.units.serials)]
        self._kind = kind_of(campaign.output_unit)

    def channels(self, daq: str) -> list[Channel]:
        bench = self._bench
        wired: list[tuple[Input, Channel]] = [(s, self._slot_channel(s)) for s in self._slots]
        for probe in (bench.probes.unit, bench.probes.air):
            if probe:
                wired.append((probe, Channel(probe.channel, "rtd")))
        if supply := bench.excitation:
            wired.append((supply, Channel(supply.channel, "volts", _HEADROOM * supply.nominal)))
        return [channel for each, channel in wired if bench.terminal(each)[0] == daq]

    def sample(
        self, time_s: float, raw: Readings, chamber: ChamberState, source: SourceState
    ) -> Sample:
        probes = self._bench.probes
        outputs = tuple(self._output(slot, raw) for slot in self._slots)
        return Sample(
            time_s,
            air_c=self._reading(probes.air, raw) if probes.air else chamber.air_c,
            probe_c=self._reading(probes.unit, raw),
            stimulus=source.value,
            outputs=outputs,
            status=tuple("overload" if math.isnan(output) else OK for output in outputs),
            chamber=chamber,
            source=source,
            raw=raw,
        )

    def _slot_channel(self, slot: Slot) -> Channel:
        full_scale = _HEADROOM * max(map(abs, self._campaign.output_range))
        unit = self._campaign.output_unit
        if self._kind == "current":
            amps = convert(full_scale, unit, "A")
            if slot.resistor is None:
                return Channel(slot.channel, "amps", amps)
            return Channel(slot.channel, "volts", amps * slot.resistor)
        if self._kind == "bridge output" and self._bench.excitation:
            ratio = convert(full_scale, unit, "V/V")
            return Channel(slot.channel, "volts", ratio * self._bench.excitation.nominal)
        return Channel(slot.channel, "volts", convert(full_scale, unit, "V"))

    def _output(self, slot: Slot, raw: Readings) -> float:
        reading, unit = self._reading(slot, raw), self._campaign.output_unit
        if self._kind == "current":
            return convert(reading / (slot.resistor or 1.0), "A", unit)
        if self._kind == "bridge output":
            excitation = self._reading(self._bench.excitation, raw)
            return convert(reading / (excitation or math.nan), "V/V", unit)
        return convert(reading, "V", unit)

    def _reading(self, wired: Input | None, raw: Readings) -> float:
        reading = raw[self._bench.terminal(wired)] if wired else math.nan
        return reading if math.isfinite(reading) else math.nan
