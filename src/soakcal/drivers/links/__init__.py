"""Links move messages. Every failure leaves them as a `LinkError`."""

from typing import Protocol

from soakcal.config.bench import InstrumentSettings


class TextLink(Protocol):
    """Lines of Latin-1 text, without their terminators."""

    def open(self) -> None: ...

    def close(self) -> None: ...

    def write(self, command: str) -> None: ...

    def query(self, command: str) -> str: ...


class RegisterLink(Protocol):
    """Modbus holding registers, as unsigned 16-bit words."""

    def open(self) -> None: ...

    def close(self) -> None: ...

    def read(self, address: int, count: int = 1) -> list[int]: ...

    def write(self, address: int, words: list[int]) -> None: ...


class Links:
    """Makes each instrument's link. A subclass can record or replay the traffic."""

    def text(self, name: str, settings: InstrumentSettings) -> TextLink:
        if settings.link_kind == "visa":
            from soakcal.drivers.links.visa import VisaLink

            return VisaLink(name, settings)
        from soakcal.drivers.links.serial_port import SerialLink

        return SerialLink(name, settings)

    def registers(self, name: str, settings: InstrumentSettings) -> RegisterLink:
        from soakcal.drivers.links.modbus import ModbusLink

        return ModbusLink(name, settings)
