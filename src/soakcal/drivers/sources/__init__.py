"""Drivers for whatever applies the stimulus."""

from soakcal.config import Campaign
from soakcal.config.sources import ManualSourceProfile, PaceProfile
from soakcal.core.clock import Clock
from soakcal.core.operator import Prompts
from soakcal.drivers.links import Links
from soakcal.drivers.roles import Source
from soakcal.drivers.sources.manual import ManualSource
from soakcal.drivers.sources.pace import Pace


def make_source(campaign: Campaign, links: Links, clock: Clock, operator: Prompts) -> Source:
    settings = campaign.bench.source
    match settings.profile:
        case PaceProfile() as profile:
            return Pace(profile, links.text("source", settings), campaign.stimulus_unit)
        case ManualSourceProfile() as profile:
            return ManualSource(profile, operator, campaign.stimulus_unit)
