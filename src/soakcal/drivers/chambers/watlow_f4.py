"""Watlow F4: signed registers with implied decimals, in the panel's unit."""

from soakcal.config.chambers import WatlowF4Profile
from soakcal.core.units import convert
from soakcal.drivers.links import RegisterLink
from soakcal.drivers.replies import expect_identity, expect_set_point
from soakcal.drivers.roles import ChamberState


class WatlowF4:
    def __init__(self, profile: WatlowF4Profile, link: RegisterLink) -> None:
        self._profile = profile
        self._link = link
        self.limits_c = (-float("inf"), float("inf"))
        self._per_degree = 10
        self._unit = "degC"

    def connect(self) -> str:
        profile = self._profile
        self._link.open()
        model = str(self._read(profile.identity_register))
        expect_identity("chamber", model, f"^{profile.identity}$")
        self._per_degree = 10 ** self._read(profile.decimals_register)
        self._unit = "degC" if self._read(profile.units_register) else "degF"
        return f"Watlow F4 ({model})"

    def close(self) -> None:
        self._link.close()

    def set(self, temperature_c: float) -> None:
        register = self._profile.set_point_register
        counts = round(convert(temperature_c, "degC", self._unit) * self._per_degree)
        self._link.write(register, [counts & 0xFFFF])
        expect_set_point("chamber", temperature_c, self._celsius(register), 1 / self._per_degree)

    def read(self) -> ChamberState:
        air_c = self._celsius(self._profile.air_register)
        failed = self._read(self._profile.input_error_register)
        return ChamberState(air_c, "sensor input error" if failed else None)

    def _celsius(self, register: int) -> float:
        return convert(self._read(register) / self._per_degree, self._unit, "degC")

    def _read(self, register: int) -> int:
        (word,) = self._link.read(register)
        return word - 0x10000 if word >= 0x8000 else word
