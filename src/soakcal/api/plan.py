"""Plan a campaign."""

import secrets

from soakcal.api import PathName
from soakcal.config import Campaign, load_campaign
from soakcal.core.schedule import Schedule
from soakcal.scheduler import make_schedule


def plan(campaign: PathName, seed: int | None = None) -> Schedule:
    """The run order and its timing. Touches no instrument."""
    return schedule_for(load_campaign(campaign), seed)


def schedule_for(campaign: Campaign, seed: int | None) -> Schedule:
    """The seed given comes first, then the campaign's, and then a fresh one."""
    seed = campaign.seed if seed is None else seed
    return make_schedule(campaign, secrets.randbelow(1_000_000) if seed is None else seed)
