"""What a DAQ finds at its terminals, given the bench's wiring."""

import math

from soakcal.core.units import convert, kind_of
from soakcal.simulator.world import World


class Terminals:
    def __init__(self, world: World, daq: str) -> None:
        self._world = world
        self._daq = daq
        self._kind = kind_of(world.campaign.output_unit)
        self._supply_error = world.random("excitation").uniform(-0.004, 0.004)

    def read(self) -> dict[int, float]:
        """Volts, amperes or °C on each wired channel. A broken probe is infinite."""
        world = self._world
        bench, unit = world.campaign.bench, world.campaign.output_unit
        values = {}
        excitation = 0.0
        if bench.excitation:
            wander = 3e-4 * math.sin(world.time_s / 2000)
            excitation = bench.excitation.nominal * (1 + self._supply_error + wander)
            values[bench.terminal(bench.excitation)] = excitation
        for slot, output in zip(bench.slots, world.outputs().tolist(), strict=False):
            if self._kind == "current":
                signal = convert(output, unit, "A") * (slot.resistor or 1.0)
            elif self._kind == "bridge output":
                signal = convert(output, unit, "V/V") * excitation
            else:
                signal = convert(output, unit, "V")
            values[bench.terminal(slot)] = signal
        probes = {"unit": world.probe_c, "air": world.air_c}
        for name, temperature_c in probes.items():
            if probe := getattr(bench.probes, name):
                dead = world.fault("dead-probe", name)
                values[bench.terminal(probe)] = math.inf if dead else temperature_c
        return {channel: value for (daq, channel), value in values.items() if daq == self._daq}
