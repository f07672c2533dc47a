"""Refuse addresses that are missing, ill-formed, or of no use to the instrument."""

import re

from soakcal.config.bench import Bench, InstrumentSettings
from soakcal.config.daqs import AdamProfile, LabJackProfile
from soakcal.config.document import Document, Key

_HOST = r"(?:[\w.-]+|\[[0-9a-f:.%\w]+\])"
_FORMS = re.compile(
    "|".join(
        [
            r"GPIB\d*::\d{1,2}(?:::\d{1,2})?(?:::INSTR)?",
            r"ASRL\S+::INSTR",
            rf"TCPIP\d*::{_HOST}::(?P<socket>\d+)::SOCKET",
            rf"TCPIP\d*::{_HOST}(?:::(?!INSTR|SOCKET)[a-z][\w,]*)?(?:::INSTR)?",
            r"USB\d*::\w+::\w+::[^:\s]+(?:::\d+)?(?:::INSTR)?",
            rf"(?-i:tcp|socket|rfc2217)://{_HOST}:(?P<port>\d+)(?:\?\S*)?",
            r"(?:\\\\\.\\)?COM\d+",
            r"/\S+",
            r"(?-i:hwgrep://|usb:)[^:].*",
        ]
    ),
    re.IGNORECASE,
)
_EXAMPLES = (
    "Write it as COM4, /dev/ttyUSB0, tcp://192.0.2.7:502, GPIB0::9::INSTR "
    "or TCPIP::192.0.2.7::5025::SOCKET"
)


def check_addresses(bench: Bench, document: Document) -> None:
    seen: dict[str, list[tuple[str, InstrumentSettings]]] = {}
    for name, settings in bench.instruments.items():
        if settings.profile.driver.startswith("manual"):
            continue
        key: Key = ("daqs", name, "address") if name in bench.daqs else (name, "address")
        if problem := _problem(settings):
            raise document.error(key, problem)
        sharing = seen.setdefault(settings.address.casefold(), [])
        for other, theirs in sharing:
            if not _can_share(settings, theirs):
                raise document.error(
                    key,
                    f"{other} has this address too. Only ADAM modules can share one, "
                    "each with a `device_id` of its own",
                )
        sharing.append((name, settings))


def _problem(settings: InstrumentSettings) -> str | None:
    address = settings.address
    if not address:
        return f"missing. {_EXAMPLES}"
    form = _FORMS.fullmatch(address)
    if not form:
        return f"'{address}' is not an address. {_EXAMPLES}"
    if not 1 <= int(form["socket"] or form["port"] or 1) <= 65535:
        return f"'{address}' needs a port from 1 to 65535"
    if isinstance(settings.profile, LabJackProfile) and settings.link_kind != "tcp":
        return "a LabJack is reached by Modbus TCP. Write it as tcp://192.0.2.7:502"
    return None


def _can_share(one: InstrumentSettings, other: InstrumentSettings) -> bool:
    modules = isinstance(one.profile, AdamProfile) and isinstance(other.profile, AdamProfile)
    return modules and one.device_id != other.device_id
