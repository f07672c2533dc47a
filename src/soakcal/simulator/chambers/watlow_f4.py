"""Watlow F4, set to °C with one decimal."""

from soakcal.simulator.modbus import BAD_ADDRESS, BAD_VALUE, ModbusDevice, ModbusError
from soakcal.simulator.world import World

_NOT_IMPLEMENTED = -32000
_LOWEST, _HIGHEST = -450, 1350


class WatlowF4(ModbusDevice):
    def __init__(self, world: World, device_id: int, tcp: bool) -> None:
        super().__init__(device_id, tcp)
        self._world = world

    def read(self, address: int, count: int) -> list[int]:
        world = self._world
        registers = {
            0: 5270,
            100: round(10 * world.controller_air_c),
            101: int(world.fault("chamber-alarm")),
            300: round(10 * world.air.set_point_c),
            602: _LOWEST,
            603: _HIGHEST,
            606: 1,
            901: 1,
        }
        return [registers.get(each, _NOT_IMPLEMENTED) for each in range(address, address + count)]

    def write(self, address: int, words: list[int]) -> None:
        if address != 300 or len(words) != 1:
            raise ModbusError(BAD_ADDRESS)
        tenths = int.from_bytes(words[0].to_bytes(2), signed=True)
        if not _LOWEST <= tenths <= _HIGHEST:
            raise ModbusError(BAD_VALUE)
        self._world.air.set_point_c = tenths / 10
