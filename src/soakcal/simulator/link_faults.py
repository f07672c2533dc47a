"""What goes wrong between an instrument and the computer, and in the computer itself."""

from typing import get_args

from soakcal.config.faults import Fault, LinkFault
from soakcal.core.clock import SimulatedClock
from soakcal.simulator.world import World

_OF_REPLIES = set(get_args(LinkFault)) - {"unplugged"}
# A framing error reads as a zero byte, and a false start bit as one with its high bits set.
_NOISE = bytes([0, *range(0xC0, 0x100)])


class LinkFaults:
    def __init__(self, world: World) -> None:
        self._world = world
        self._random = world.random("link faults")
        self._spent = {id(fault) for fault in world.faults if fault.at < world.time_s}
        self.struck: list[tuple[float, str, str]] = []
        """The time, the instrument and the kind of each fault acted out."""

    def of_reply(self, name: str) -> str | None:
        """The kind of fault that this reply meets, if any."""
        for fault in self._world.faults:
            mine = fault.kind in _OF_REPLIES and fault.on in ("", name)
            if mine and (fault.active(self._world.time_s) if fault.lasts else self._once(fault)):
                self.struck.append((self._world.time_s, name, fault.kind))
                return fault.kind
        return None

    def disturb_host(self) -> None:
        """Only simulated time can jump."""
        clock = self._world.clock
        for fault in self._world.faults if isinstance(clock, SimulatedClock) else ():
            if fault.kind in ("host-sleep", "clock-change") and self._once(fault):
                assert isinstance(clock, SimulatedClock) and fault.lasts is not None
                self.struck.append((self._world.time_s, "host", fault.kind))
                if fault.kind == "host-sleep":
                    clock.sleep(fault.lasts)
                else:
                    clock.shift_calendar(-fault.lasts)

    def split(self, reply: bytes) -> tuple[bytes, bytes]:
        cut = int(self._random.integers(1, max(len(reply.rstrip(b"\r\n")), 2)))
        return reply[:cut], reply[cut:]

    def garble(self, reply: bytes) -> bytes:
        """Modbus TCP leaves its data to TCP's checksum, so the noise goes in its header."""
        modbus_tcp = reply[2:6] == (len(reply) - 6).to_bytes(4, signed=True)
        head, tail = (reply[:2], reply[2:]) if modbus_tcp else self.split(reply)
        noise = self._random.choice([byte for byte in _NOISE if byte != tail[0]])
        return head + bytes([noise]) + tail[1:]

    def _once(self, fault: Fault) -> bool:
        due = fault.at <= self._world.time_s and id(fault) not in self._spent
        if due:
            self._spent.add(id(fault))
        return due
