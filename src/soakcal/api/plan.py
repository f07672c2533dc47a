"""Plan a campaign."""

import secrets

from soakcal.api import PathName
from soakcal.config import Campaign, load_campaign
from soakcal.core.schedule import Schedule
from soakcal.scheduler import make_schedule
from soakcal.scheduler.preview import Plan, preview


def plan(campaign: PathName, seed: int | None = None) -> Plan:
    """The run order, its timing, and what the design can deliver. Touches no instrument."""
    resolved = load_campaign(campaign)
    return preview(resolved, schedule_for(resolved, seed))


def schedule_for(campaign: Campaign, seed: int | None) -> Schedule:
    """The seed given comes first, then the campaign's, and then a fresh one."""
    seed = campaign.seed if seed is None else seed
    return make_schedule(campaign, secrets.randbelow(1_000_000) if seed is None else seed)
