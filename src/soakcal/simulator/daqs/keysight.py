"""Keysight 34970A with 34901A cards."""

import math
import re
from dataclasses import dataclass
from functools import partial

from soakcal.simulator.scpi import ScpiDevice, ScpiError, to_number, to_switch
from soakcal.simulator.terminals import Terminals
from soakcal.simulator.world import World

_RANGES = {"volts": (0.1, 1, 10, 100, 300), "amps": (0.01, 0.1, 1)}
_NPLC = (0.02, 0.2, 1, 2, 10, 20, 100, 200)


@dataclass
class _Setting:
    function: str
    range: float = 0.0
    nplc: float = 1.0


class Keysight34970A(ScpiDevice):
    def __init__(self, world: World, name: str) -> None:
        super().__init__(
            {
                "*IDN?": lambda _: "HEWLETT-PACKARD,34970A,SIMULATED,13-2-2",
                "*RST": self._reset,
                "SYSTem:ERRor?": self._next_error,
                "CONFigure:VOLTage[:DC]": partial(self._configure, "volts"),
                "CONFigure:CURRent[:DC]": partial(self._configure, "amps"),
                "CONFigure:TEMPerature": partial(self._configure, "temperature"),
                "[SENSe]:VOLTage[:DC]:NPLC": self._set_nplc,
                "[SENSe]:CURRent[:DC]:NPLC": self._set_nplc,
                "[SENSe]:TEMPerature:TRANsducer:FRTD:RESistance": self._check_channels,
                "INPut:IMPedance:AUTO": self._check_channels,
                "ROUTe:SCAN": self._set_scan,
                "FORMat:READing:CHANnel": self._set_format,
                "READ?": self._read,
            }
        )
        self._world = world
        self._terminals = Terminals(world, name)
        self._noise = world.random(name)
        self._gain = 1 + self._noise.uniform(-2e-5, 2e-5)
        self._reset([])

    def _reset(self, _: list[str]) -> None:
        self._settings: dict[int, _Setting] = {}
        self._scan: list[int] = []
        self._with_channel = False

    def _next_error(self, _: list[str]) -> str:
        return '{:+d},"{}"'.format(*(self.errors.pop(0) if self.errors else (0, "No error")))

    def _configure(self, function: str, arguments: list[str]) -> None:
        self._scan, self._with_channel = _channels(arguments[-1]), False
        wanted = to_number(arguments[0]) if function in _RANGES else 0.0
        fitting = [each for each in _RANGES.get(function, (0,)) if each >= wanted]
        if not fitting:
            raise ScpiError(-222, "Data out of range")
        for channel in self._scan:
            if (function == "amps") != (channel % 100 > 20):
                raise ScpiError(308, "Channel not able to perform requested operation")
            self._settings[channel] = _Setting(function, fitting[0])

    def _check_channels(self, arguments: list[str]) -> None:
        if not self._settings.keys() >= set(_channels(arguments[1])):
            raise ScpiError(-221, "Settings conflict")

    def _set_nplc(self, arguments: list[str]) -> None:
        self._check_channels(arguments)
        if to_number(arguments[0]) not in _NPLC:
            raise ScpiError(-222, "Data out of range")
        for channel in _channels(arguments[1]):
            self._settings[channel].nplc = to_number(arguments[0])

    def _set_scan(self, arguments: list[str]) -> None:
        self._scan = _channels(arguments[0])

    def _set_format(self, arguments: list[str]) -> None:
        self._with_channel = to_switch(arguments[0])

    def _read(self, _: list[str]) -> str:
        if not self._scan:
            raise ScpiError(113, "Channel list: empty scan list")
        signals = self._terminals.read()
        fields, seconds = [], 0.0
        for channel in self._scan:
            setting = self._settings.get(channel, _Setting("volts", 10))
            fields.append(f"{self._measure(signals.get(channel, 0.0), setting):+.8E}")
            fields += [str(channel)] * self._with_channel
            seconds += 0.015 + 2 * setting.nplc / 50
        self._world.clock.sleep(seconds)
        return ",".join(fields)

    def _measure(self, signal: float, setting: _Setting) -> float:
        if setting.function == "temperature":
            limit, noise, resolution = 850.0, 0.003, 0.001
        else:
            limit, resolution = 1.2 * setting.range, 3e-7 * setting.range
            noise = 1.5e-6 * setting.range + (4e-7 if setting.function == "volts" else 1e-8)
        if abs(signal) > limit:
            return math.copysign(9.9e37, signal)
        reading = signal * self._gain + self._noise.normal(0, noise / math.sqrt(setting.nplc))
        return round(reading / resolution) * resolution


def _channels(text: str) -> list[int]:
    """Always ascending, whatever order was sent."""
    if not re.fullmatch(r"\(@(\d+(:\d+)?(,\d+(:\d+)?)*)?\)", text.replace(" ", "")):
        raise ScpiError(-102, "Syntax error")
    channels: set[int] = set()
    for first, last in re.findall(r"(\d+)(?::(\d+))?", text):
        if not all(1 <= int(end) // 100 <= 3 for end in (first, last or first)):
            raise ScpiError(111, "Channel list: slot number out of range")
        channels.update(range(int(first), int(last or first) + 1))
    if not all(1 <= channel % 100 <= 22 for channel in channels):
        raise ScpiError(112, "Channel list: channel number out of range")
    return sorted(channels)
