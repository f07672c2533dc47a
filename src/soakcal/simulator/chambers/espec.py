"""ESPEC P300, in a chamber without humidity."""

import math
import re

from soakcal.simulator.chambers.panel import Panel
from soakcal.simulator.device import LineDevice
from soakcal.simulator.world import World

_AFTER_QUERY_S, _AFTER_SETTING_S = 0.2, 0.5
_TEMPERATURE = re.compile(r"([SHL])(-?\d+(?:\.\d)?)")


class Espec(LineDevice):
    terminator = reply_terminator = b"\r\n"

    def __init__(self, world: World) -> None:
        settings = world.campaign.bench.chamber
        self.panel = Panel(world, starts_off=True)
        self.protected = False
        self.rushed = 0
        """Commands that came before the pause was over. What a real one does then is not known."""
        self._address = f"{settings.device_id}," if settings.rs485 else ""
        self._idle_mode = "STANDBY"
        self._listens_at_s = -math.inf

    def answer(self, line: str) -> str | None:
        if not line.startswith(self._address):
            return None
        line = line.removeprefix(self._address)
        command, _, parameters = line.replace(" ", "").upper().partition(",")
        now_s, is_query = self.panel.world.time_s, command.endswith("?")
        self.rushed += now_s < self._listens_at_s - 1e-6
        self._listens_at_s = now_s + (_AFTER_QUERY_S if is_query else _AFTER_SETTING_S)
        if is_query:
            return self._report(command)
        if command not in ("TEMP", "MODE"):
            return "NA:CMD ERR"
        if self.protected:
            return "NA:PROTECT ON"
        refusal = self._temperature(parameters) if command == "TEMP" else self._mode(parameters)
        return f"NA:{refusal}" if refusal else f"OK:{line}"

    def _report(self, query: str) -> str:
        panel = self.panel
        low, high = panel.limits
        mode = "RUN" if panel.in_program else "CONSTANT" if panel.running else self._idle_mode
        return {
            "TEMP?": f"{panel.air:.1f},{panel.set_point:.1f},{high:.1f},{low:.1f}",
            "MON?": f"{panel.air:.1f},,{mode},{panel.alarm:d}",
            "MODE?": mode,
            "ALARM?": "1,7" if panel.alarm else "0",
            "ROM?": "SIMULATED",
            "TYPE?": f"T,P-310,{high:.1f}",
        }.get(query, "NA:CMD ERR")

    def _temperature(self, parameters: str) -> str | None:
        if not parameters or _TEMPERATURE.sub("", parameters):
            return "PARA ERR"
        panel = self.panel
        values = {letter: float(value) for letter, value in _TEMPERATURE.findall(parameters)}
        low, high = values.get("L", panel.limits[0]), values.get("H", panel.limits[1])
        if not low <= values.get("S", panel.set_point) <= high:
            return "DATA OUT OF RANGE"
        panel.limits_c = low, high
        if "S" in values:
            panel.take_set_point(values["S"])
        return None

    def _mode(self, mode: str) -> str | None:
        if mode not in ("CONSTANT", "STANDBY", "OFF"):
            return "PARA ERR"
        self.panel.in_program, self.panel.running = False, mode == "CONSTANT"
        self._idle_mode = "OFF" if mode == "OFF" else "STANDBY"
        return None
