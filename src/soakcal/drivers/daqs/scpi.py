"""A SCPI scanner whose commands all come from its profile."""

from collections.abc import Sequence

from soakcal.config.daqs import ScpiDaqProfile
from soakcal.core.errors import BenchError, LinkError
from soakcal.drivers.links import TextLink
from soakcal.drivers.replies import expect_identity, number
from soakcal.drivers.roles import Channel


class ScpiDaq:
    def __init__(
        self, name: str, profile: ScpiDaqProfile, link: TextLink, channels: Sequence[Channel]
    ) -> None:
        self._name = name
        self._profile = profile
        self._link = link
        self._channels = sorted(channels, key=lambda channel: channel.number)

    def connect(self) -> str:
        profile = self._profile
        self._link.open()
        identity = expect_identity(self._name, self._link.query("*IDN?"), profile.identity)
        self._send(profile.reset)
        for channel in self._channels:
            ranges = profile.ranges.get(channel.function, ())
            fitting = min((each for each in ranges if each >= channel.full_scale), default=0)
            self._send(profile.configure[channel.function], channel=channel.number, range=fitting)
        self._send(profile.prepare_scan, channels=",".join(str(c.number) for c in self._channels))
        return identity

    def close(self) -> None:
        self._link.close()

    def scan(self) -> dict[int, float]:
        fields = [number(self._name, f) for f in self._link.query(self._profile.scan).split(",")]
        numbers = [channel.number for channel in self._channels]
        if fields[1::2] != numbers:
            raise LinkError(f"{self._name} answered for other channels than were scanned")
        return dict(zip(numbers, fields[::2], strict=False))

    def _send(self, commands: Sequence[str], **slots: object) -> None:
        for template in commands:
            command = template.format(**slots)
            self._link.write(command)
            error = self._link.query("SYST:ERR?")
            if number(self._name, error.partition(",")[0]):
                raise BenchError(f"{self._name} refused {command}: {error}")
