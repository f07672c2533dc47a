"""Chamber drivers."""

from soakcal.config import Campaign
from soakcal.core.clock import Clock
from soakcal.core.operator import Prompts
from soakcal.drivers.chambers.watlow_f4 import WatlowF4
from soakcal.drivers.links import Links
from soakcal.drivers.roles import Chamber


def make_chamber(campaign: Campaign, links: Links, clock: Clock, operator: Prompts) -> Chamber:
    settings = campaign.bench.chamber
    return WatlowF4(settings.profile, links.registers("chamber", settings))
