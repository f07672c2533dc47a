"""Text over a serial port, or over a socket, through pyserial."""

import serial

from soakcal.drivers.links.base import Link


class SerialLink(Link):
    _port: serial.Serial

    def open(self) -> None:
        with self.attempting("cannot open"):
            self._port = serial.serial_for_url(
                self.settings.address.replace("tcp://", "socket://"),
                baudrate=self.line.baud,
                bytesize=self.line.data_bits,
                parity=self.line.parity[0].upper(),
                stopbits=self.line.stop_bits,
                xonxoff=self.line.flow_control == "xon-xoff",
                rtscts=self.line.flow_control == "rts-cts",
                dsrdtr=self.line.flow_control == "dtr-dsr",
                timeout=self.timeout_s,
                exclusive=True,
            )

    def close(self) -> None:
        if hasattr(self, "_port"):
            self._port.close()

    def write(self, command: str) -> None:
        with self.attempting(f"cannot send {command}"):
            self._port.write((command + self.send_terminator).encode("latin-1"))

    def query(self, command: str) -> str:
        self.write(command)
        terminator = self.reply_terminator.encode()
        with self.attempting(f"no reply to {command}"):
            reply = self._port.read_until(terminator)
            if not reply.endswith(terminator):
                raise TimeoutError(f"timed out after {len(reply)} bytes")
        return reply.decode("latin-1").strip("\r\n")
