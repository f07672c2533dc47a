"""Modbus RTU and TCP through pymodbus, with its retries off."""

from urllib.parse import urlsplit

from pymodbus import FramerType
from pymodbus.client import ModbusSerialClient, ModbusTcpClient
from pymodbus.pdu import ModbusPdu

from soakcal.core.errors import BenchError
from soakcal.drivers.links.base import Link


class ModbusLink(Link):
    _client: ModbusSerialClient | ModbusTcpClient

    def open(self) -> None:
        with self.attempting("cannot open"):
            self._client = self._make_client()
            if not self._client.connect():
                raise ConnectionError("check the address and the cable")

    def close(self) -> None:
        if hasattr(self, "_client"):
            self._client.close()

    def read(self, address: int, count: int = 1) -> list[int]:
        with self.attempting(f"cannot read register {address}"):
            device = self.settings.device_id
            reply = self._client.read_holding_registers(address, count=count, device_id=device)
        return list(self._accepted(reply, address).registers)

    def write(self, address: int, words: list[int]) -> None:
        with self.attempting(f"cannot write register {address}"):
            reply = self._client.write_registers(address, words, device_id=self.settings.device_id)
        self._accepted(reply, address)

    def _accepted(self, reply: ModbusPdu, address: int) -> ModbusPdu:
        if reply.isError():
            code = getattr(reply, "exception_code", "")
            raise BenchError(f"{self.name} refused register {address}: Modbus exception {code}")
        return reply

    def _make_client(self) -> ModbusSerialClient | ModbusTcpClient:
        url = urlsplit(self.settings.address)
        if url.scheme in ("tcp", "socket"):
            return ModbusTcpClient(
                url.hostname or "",
                port=url.port or 502,
                framer=FramerType.SOCKET if url.scheme == "tcp" else FramerType.RTU,
                timeout=self.timeout_s,
                retries=0,
            )
        return ModbusSerialClient(
            self.settings.address,
            baudrate=self.line.baud,
            bytesize=self.line.data_bits,
            parity=self.line.parity[0].upper(),
            stopbits=self.line.stop_bits,
            timeout=self.timeout_s,
            retries=0,
        )
