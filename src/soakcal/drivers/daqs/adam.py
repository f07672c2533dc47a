"""ADAM analog input modules, in their ASCII protocol."""

from collections.abc import Sequence

from soakcal.config.daqs import AdamProfile
from soakcal.core.errors import BenchError, LinkError
from soakcal.drivers.links import TextLink
from soakcal.drivers.replies import expect_identity, number
from soakcal.drivers.roles import Channel

_FIELD = 7


class Adam:
    def __init__(
        self,
        name: str,
        profile: AdamProfile,
        link: TextLink,
        channels: Sequence[Channel],
        device_id: int,
    ) -> None:
        self._name = name
        self._profile = profile
        self._link = link
        self._channels = channels
        self._address = f"{device_id:02X}"
        self._volts_per_count: dict[int, float] = {}

    def connect(self) -> str:
        self._link.open()
        model = expect_identity(self._name, self._ask("M"), self._profile.identity)
        ranges = self._profile.volt_ranges
        for channel in self._channels:
            code = min(
                (c for c in ranges if ranges[c] >= channel.full_scale), key=ranges.__getitem__
            )
            self._ask(f"7C{channel.number}R{code}")
            self._volts_per_count[channel.number] = 1.0 if ranges[code] >= 1 else 1e-3
        return f"ADAM-{model}"

    def close(self) -> None:
        self._link.close()

    def scan(self) -> dict[int, float]:
        reply = self._link.query(f"#{self._address}")
        if len(reply) != 1 + 8 * _FIELD or reply[0] != ">":
            raise LinkError(f"{self._name} sent {reply!r} where eight readings were due")
        return {
            channel: scale * number(self._name, reply[1 + channel * _FIELD :][:_FIELD])
            for channel, scale in self._volts_per_count.items()
        }

    def _ask(self, command: str) -> str:
        reply = self._link.query(f"${self._address}{command}")
        if not reply.startswith(f"!{self._address}"):
            raise BenchError(f"{self._name} refused ${self._address}{command}: {reply}")
        return reply[3:]
