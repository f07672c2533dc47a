"""Modbus RTU and TCP framing, written apart from the library that the drivers use."""

import struct
from abc import abstractmethod

from soakcal.simulator.device import Device

BAD_FUNCTION, BAD_ADDRESS, BAD_VALUE = 1, 2, 3
_TCP_HEADER = 6
_SHORTEST, _LONGEST = 8, 264


class ModbusError(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


class ModbusDevice(Device):
    read_functions: tuple[int, ...] = (3, 4)

    def __init__(self, device_id: int, tcp: bool) -> None:
        self._device_id = device_id
        self._tcp = tcp

    @abstractmethod
    def read(self, address: int, count: int) -> list[int]: ...

    @abstractmethod
    def write(self, address: int, words: list[int]) -> None: ...

    def split(self, received: bytes) -> tuple[list[bytes], bytes]:
        frames, start = [], 0
        while len(rest := received[start:]) >= _SHORTEST:
            frame = rest[: (size := self._frame_size(rest))]
            if len(frame) == size and (self._tcp or crc(frame[:-2]) == frame[-2:]):
                frames.append(frame)
                received, start = rest[size:], 0
            elif self._tcp:
                break
            else:
                # On a serial line, a pause ends a broken frame. Here, the next sound one does.
                start += 1
        return frames, received[-_LONGEST:]

    def respond(self, message: bytes) -> bytes:
        body = message[_TCP_HEADER:] if self._tcp else message[:-2]
        if len(body) < 2 or body[0] != self._device_id:
            return b""
        try:
            reply = body[:2] + self._perform(body[1], body[2:])
        except ModbusError as error:
            reply = bytes([body[0], body[1] | 0x80, error.code])
        if self._tcp:
            return message[:4] + len(reply).to_bytes(2) + reply
        return reply + crc(reply)

    def _frame_size(self, received: bytes) -> int:
        if self._tcp:
            return _TCP_HEADER + int.from_bytes(received[4:6])
        return 9 + received[6] if received[1] in (15, 16) else 8

    def _perform(self, function: int, data: bytes) -> bytes:
        if function not in (*self.read_functions, 6, 16):
            raise ModbusError(BAD_FUNCTION)
        if len(data) < 4:
            raise ModbusError(BAD_VALUE)
        address, count = struct.unpack(">HH", data[:4])
        if function == 6:
            self.write(address, [count])
            return data
        if not 1 <= count <= 125 or (function == 16 and len(data) != 5 + 2 * count):
            raise ModbusError(BAD_VALUE)
        if function == 16:
            self.write(address, list(struct.unpack(f">{count}H", data[5:])))
            return data[:4]
        words = [word & 0xFFFF for word in self.read(address, count)]
        return struct.pack(f">B{count}H", 2 * count, *words)


def crc(data: bytes) -> bytes:
    value = 0xFFFF
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = (value >> 1) ^ 0xA001 if value & 1 else value >> 1
    return value.to_bytes(2, "little")
