"""DAQ drivers."""

from collections.abc import Sequence

from soakcal.config.daqs import AdamProfile, DaqSettings, ScpiDaqProfile
from soakcal.core.clock import Clock
from soakcal.drivers.daqs.adam import Adam
from soakcal.drivers.daqs.scpi import ScpiDaq
from soakcal.drivers.links import Links
from soakcal.drivers.roles import Channel, Scanner


def make_scanner(
    name: str, settings: DaqSettings, channels: Sequence[Channel], links: Links, clock: Clock
) -> Scanner:
    link = links.text(name, settings)
    match settings.profile:
        case ScpiDaqProfile() as profile:
            return ScpiDaq(name, profile, link, channels)
        case AdamProfile() as profile:
            return Adam(name, profile, link, channels, settings.device_id)
