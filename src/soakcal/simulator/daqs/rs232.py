"""HP's rule for the 34970A and the 34401A: on RS-232, the host must ask for remote mode."""

from functools import partial

from soakcal.config.daqs import DaqSettings
from soakcal.simulator.device import LineDevice
from soakcal.simulator.scpi import Handler, ScpiError


class RemoteLock:
    def __init__(self, device: LineDevice, settings: DaqSettings) -> None:
        self._gpib = settings.address.upper().startswith("GPIB")
        self._serial = settings.link_kind == "serial"
        self._remote = False
        if self._serial:
            device.reply_terminator = b"\r\n"
        self.commands: dict[str, Handler] = {
            "SYSTem:REMote": partial(self._switch, True),
            "SYSTem:RWLock": partial(self._switch, True),
            "SYSTem:LOCal": partial(self._switch, False),
        }

    def require_remote(self) -> None:
        if self._serial and not self._remote:
            raise ScpiError(550, "Command not allowed in local")

    def _switch(self, remote: bool, _: list[str]) -> None:
        if self._gpib:
            raise ScpiError(514, "Command allowed only with RS-232")
        self._remote = remote
