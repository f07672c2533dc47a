"""What every profile and every connected instrument has in common."""

from typing import Literal, Self

from pydantic import Field, model_validator

from soakcal.config.fields import Duration, Section

LinkKind = Literal["visa", "serial", "tcp", "none"]


class SerialLine(Section):
    baud: int = Field(default=9600, gt=0)
    data_bits: int = Field(default=8, ge=7, le=8)
    parity: Literal["none", "even", "odd"] = "none"
    stop_bits: int = Field(default=1, ge=1, le=2)
    flow_control: Literal["none", "xon-xoff", "rts-cts", "dtr-dsr"] = "none"


class Profile(Section):
    """An instrument model. Each driver's subclass adds the slots that it needs filled."""

    name: str
    description: str
    serial: SerialLine = SerialLine()
    send_terminator: str = "\n"
    reply_terminator: str = "\n"
    timeout: Duration = 5.0


class Connection(Section):
    """Where an instrument is plugged in. Settings given here override its profile's."""

    address: str = ""
    device_id: int = Field(default=1, ge=0, le=255)
    """The Modbus or RS-485 address."""
    serial: SerialLine | None = None
    reply_terminator: str | None = None
    timeout: Duration | None = None

    @model_validator(mode="after")
    def _keep_the_rest_of_the_line(self) -> Self:
        """A new baud rate must not lose the profile's stop bits or flow control."""
        if self.serial and (profile := getattr(self, "profile", None)):
            given = self.serial.model_dump(exclude_unset=True)
            self.__dict__["serial"] = profile.serial.model_copy(update=given)
        return self

    @property
    def link_kind(self) -> LinkKind:
        if self.address.startswith("tcp://"):
            return "tcp"
        if "::" in self.address:
            return "visa"
        return "serial" if self.address else "none"
