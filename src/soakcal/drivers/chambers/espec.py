"""ESPEC P300 and SCP-220: one line back for every command, and a pause before the next."""

import math

from soakcal.config.chambers import ChamberSettings, EspecProfile
from soakcal.core.clock import Clock
from soakcal.core.errors import BenchError, LinkError
from soakcal.drivers.chambers.controlled import Scale, Status
from soakcal.drivers.links import TextLink
from soakcal.drivers.replies import expect_identity, number

_IDLE = ("OFF", "STANDBY")
_ADVICE = {"PROTECT ON": " Turn remote protection off on its panel."}
# The command was damaged on its way, or came too soon.
_WORTH_REPEATING = ("CMD ERR", "ADDR ERR", "DATA NOT READY")


class Espec:
    def __init__(
        self, profile: EspecProfile, settings: ChamberSettings, link: TextLink, clock: Clock
    ) -> None:
        self._profile = profile
        self._prefix = f"{settings.device_id}," if settings.rs485 else ""
        self._link = link
        self._clock = clock
        self._listens_at_s = -math.inf

    def open(self) -> str:
        self._link.open()
        identity = f"ESPEC {self._ask('ROM?')}, {self._ask('TYPE?')}"
        return expect_identity("chamber", identity, self._profile.identity)

    def close(self) -> None:
        self._link.close()

    def scale(self) -> Scale:
        _, _, high, low = self._temperatures()
        return Scale(limits=(low, high))

    def air(self) -> float:
        return self._temperatures()[0]

    def status(self) -> Status:
        set_point = self._temperatures()[1]
        # A chamber without humidity leaves that field empty, or leaves it out.
        fields = [field.strip() for field in self._ask("MON?").split(",")]
        if len(fields) not in (3, 4) or not fields[-2][:1].isalpha() or not fields[-1].isdecimal():
            raise LinkError(f"chamber sent {','.join(fields)!r} in reply to MON?")
        mode, alarms = fields[-2], int(fields[-1])
        return Status(
            set_point,
            running=mode not in _IDLE,
            in_program=mode not in (*_IDLE, "CONSTANT"),
            alarm=f"alarm {self._ask('ALARM?').partition(',')[2]}" if alarms else None,
        )

    def write_set_point(self, value: float) -> None:
        self._send(f"TEMP, S{value:.1f}")

    def take_control(self) -> None:
        self._send("MODE,CONSTANT")

    def _temperatures(self) -> list[float]:
        """Measured, set point, high limit, low limit."""
        reply = self._ask("TEMP?")
        if reply.count(",") != 3:
            raise LinkError(f"chamber sent {reply!r} in reply to TEMP?")
        return [number("chamber", field) for field in reply.split(",")]

    def _send(self, command: str) -> None:
        if not (reply := self._ask(command)).startswith("OK:"):
            raise LinkError(f"chamber sent {reply!r} in reply to {command}")

    def _ask(self, command: str) -> str:
        profile = self._profile
        self._clock.sleep(max(self._listens_at_s - self._clock.now(), 0.0))
        reply = self._link.query(self._prefix + command).strip()
        pause_s = profile.pause_after_query if "?" in command else profile.pause_after_setting
        self._listens_at_s = self._clock.now() + pause_s
        if reply.startswith("NA:"):
            reason = reply[3:].strip().replace("_", " ")
            error = LinkError if reason in _WORTH_REPEATING else BenchError
            raise error(f"chamber refused {command}: {reason}.{_ADVICE.get(reason, '')}")
        return reply
