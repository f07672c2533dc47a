"""Druck PACE: SCPI whose replies begin with a header."""

from soakcal.config.sources import PaceProfile
from soakcal.core.errors import BenchError
from soakcal.drivers.links import TextLink
from soakcal.drivers.replies import expect_identity, expect_set_point, number
from soakcal.drivers.roles import SourceState

_VENTED = "2"


class Pace:
    def __init__(self, profile: PaceProfile, link: TextLink, unit: str) -> None:
        self._profile = profile
        self._link = link
        self._unit = unit.upper()
        self._venting = False

    def connect(self) -> str:
        self._link.open()
        identity = expect_identity("source", self._ask("*IDN?"), self._profile.identity)
        self._link.write("*CLS")
        self._send(f":UNIT:PRES {self._unit}")
        self._send(":SOUR:PRES:SLEW:OVER 0")
        return identity

    def close(self) -> None:
        self._link.close()

    def set(self, stimulus: float) -> None:
        self._venting = False
        self._send(f":SOUR:PRES {stimulus:.7f}")
        expect_set_point("source", stimulus, number("source", self._ask(":SOUR:PRES?")), 1e-5)
        self._send(":OUTP:STAT 1")

    def release(self) -> None:
        self._venting = True
        self._send(":SOUR:PRES:LEV:IMM:AMPL:VENT 1")

    def hold(self) -> bool:
        self._send(":OUTP:STAT 0")
        return True

    def read(self) -> SourceState:
        pressure, _, in_limits = self._ask(":SENS:PRES:INL?").partition(",")
        if self._venting:
            ready = self._ask(":SOUR:PRES:LEV:IMM:AMPL:VENT?") == _VENTED
        else:
            ready = in_limits.strip() == "1"
        return SourceState(number("source", pressure), ready)

    def _ask(self, query: str) -> str:
        return self._link.query(query).partition(" ")[2]

    def _send(self, command: str) -> None:
        self._link.write(command)
        error = self._ask(":SYST:ERR?")
        if not error.startswith("0,"):
            raise BenchError(f"source refused {command}: {error}")
