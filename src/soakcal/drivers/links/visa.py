"""Text over VISA: a vendor's library when installed, otherwise pyvisa-py."""

from typing import cast

import pyvisa
from pyvisa.resources import MessageBasedResource

from soakcal.drivers.links.base import Link


class VisaLink(Link):
    _resource: MessageBasedResource

    def open(self) -> None:
        with self.attempting("cannot open"):
            resource = pyvisa.ResourceManager().open_resource(
                self.settings.address,
                timeout=1000 * self.timeout_s,
                write_termination=self.send_terminator,
                read_termination=self.reply_terminator,
                encoding="latin-1",
            )
            self._resource = cast(MessageBasedResource, resource)

    def close(self) -> None:
        if hasattr(self, "_resource"):
            self._resource.close()

    def write(self, command: str) -> None:
        with self.attempting(f"cannot send {command}"):
            self._resource.write(command)

    def query(self, command: str) -> str:
        with self.attempting(f"no reply to {command}"):
            return self._resource.query(command).strip("\r\n")
