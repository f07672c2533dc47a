"""Druck PACE5000."""

import re

from soakcal.core.units import convert
from soakcal.simulator.scpi import ScpiDevice, ScpiError, to_number, to_switch
from soakcal.simulator.world import World

_UNITS = {unit.upper(): unit for unit in ("bar", "mbar", "Pa", "hPa", "kPa", "MPa", "psi", "torr")}
_SET_POINT = "SOURce#[:PRESsure][:LEVel][:IMMediate][:AMPLitude]"
_IN_LIMITS_BAND = 1e-4
_DWELL_S = 2.0


class Pace(ScpiDevice):
    queue_depth = 5

    def __init__(self, world: World) -> None:
        super().__init__(
            {
                "*IDN?": lambda _: "GE Druck,Pace5000 User Interface,SIMULATED,02.00.07",
                "SYSTem:ERRor?": self._next_error,
                "UNIT#:PRESsure": self._set_unit,
                "UNIT#:PRESsure?": lambda _: self._unit.upper(),
                _SET_POINT: self._set_pressure,
                f"{_SET_POINT}?": lambda _: self._show(self._set_point),
                f"{_SET_POINT}:VENT": self._vent,
                f"{_SET_POINT}:VENT?": self._vent_state,
                "SOURce#[:PRESsure]:SLEW:OVERshoot[:STATe]": self._set_overshoot,
                "OUTPut#[:STATe]": self._control,
                "SENSe#[:PRESsure]?": lambda _: self._reading(),
                "SENSe#[:PRESsure]:INLimits?": lambda _: f"{self._reading()}, {self._steady():d}",
            }
        )
        campaign = world.campaign
        self._world = world
        self._noise = world.random("pace")
        self._gain = 1 + self._noise.uniform(-5e-5, 5e-5)
        rating = campaign.bench.source.range or campaign.units.range
        self._limits = campaign.in_stimulus_unit(rating)
        self._unit = "mbar"
        self._set_point = 0.0
        self._controlling = self._vented = False
        world.stimulus.overshoots = True

    def dress(self, spelling: str, reply: str) -> str:
        header = re.sub(r"[a-z#\[\]?]", "", spelling)
        return f"{header} {reply}" if header.startswith("*") else f":{header} {reply}"

    def _next_error(self, _: list[str]) -> str:
        return '{},"{}"'.format(*self.errors.pop(0)) if self.errors else "0, No error"

    def _set_unit(self, arguments: list[str]) -> None:
        if arguments[0].upper() not in _UNITS:
            raise ScpiError(-224, "Illegal parameter value")
        self._unit = _UNITS[arguments[0].upper()]

    def _set_pressure(self, arguments: list[str]) -> None:
        pressure = convert(to_number(arguments[0]), self._unit, self._world.campaign.stimulus_unit)
        if not self._limits[0] <= pressure <= 1.05 * self._limits[1]:
            raise ScpiError(-222, "Data out of range")
        self._set_point = pressure
        if self._controlling:
            self._world.stimulus.drive(self._world.time_s, pressure / self._gain)

    def _set_overshoot(self, arguments: list[str]) -> None:
        self._world.stimulus.overshoots = to_switch(arguments[0])

    def _control(self, arguments: list[str]) -> None:
        self._controlling = to_switch(arguments[0])
        if self._controlling:
            self._world.stimulus.drive(self._world.time_s, self._set_point / self._gain)
        else:
            self._world.stimulus.hold(self._world.time_s)

    def _vent(self, arguments: list[str]) -> None:
        if to_switch(arguments[0]):
            self._controlling, self._vented = False, True
            self._world.stimulus.vent(self._world.time_s)

    def _vent_state(self, _: list[str]) -> str:
        return "0" if not self._vented else "2" if self._controlling or self._steady() else "1"

    def _steady(self) -> bool:
        stimulus, then_s = self._world.stimulus, self._world.time_s - _DWELL_S
        values = (self._world.applied, stimulus.at(max(then_s, stimulus.since_s)))
        band = _IN_LIMITS_BAND * self._limits[1]
        return then_s >= stimulus.since_s and all(abs(v - stimulus.target) <= band for v in values)

    def _reading(self) -> str:
        noise = self._noise.normal(0, 1e-5 * self._limits[1])
        return self._show(self._world.applied * self._gain + noise)

    def _show(self, pressure: float) -> str:
        return f"{convert(pressure, self._world.campaign.stimulus_unit, self._unit):.7f}"
