"""ADAM-4117, in its ASCII protocol."""

import re

from soakcal.simulator.device import LineDevice
from soakcal.simulator.terminals import Terminals
from soakcal.simulator.world import World

# Range code: full scale as shown, shown units per volt, decimals.
_RANGES = {
    "08": (10.0, 1, 3),
    "09": (5.0, 1, 4),
    "0A": (1.0, 1, 4),
    "0B": (500.0, 1000, 2),
    "0C": (150.0, 1000, 2),
    "15": (15.0, 1, 3),
}


class Adam(LineDevice):
    terminator = reply_terminator = b"\r"

    def __init__(self, world: World, name: str, device_id: int) -> None:
        self._world = world
        self._terminals = Terminals(world, name)
        self._noise = world.random(name)
        self._address = f"{device_id:02X}"
        self._codes = ["08"] * 8

    def answer(self, line: str) -> str | None:
        if line[1:3] != self._address:
            return None
        command = line[0] + line[3:]
        if command == "$M":
            return f"!{self._address}4117"
        if command == "#":
            return ">" + "".join(self._fields())
        if match := re.fullmatch(r"\$7C([0-7])R(\w\w)", command):
            if match[2] not in _RANGES:
                return f"?{self._address}"
            self._codes[int(match[1])] = match[2]
            return f"!{self._address}"
        return None

    def _fields(self) -> list[str]:
        signals = self._terminals.read()
        fields = []
        for channel, code in enumerate(self._codes):
            full_scale, per_volt, decimals = _RANGES[code]
            shown = signals.get(channel, 0.0) * per_volt + self._noise.normal(0, full_scale / 32768)
            shown = min(max(shown, -1.15 * full_scale), 1.15 * full_scale)
            fields.append(f"{shown:+07.{decimals}f}")
        self._world.clock.sleep(0.07)
        return fields
