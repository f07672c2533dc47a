"""Read campaigns, benches and hardware profiles from YAML."""

from soakcal.config.campaign import Campaign
from soakcal.config.load import load_campaign

__all__ = ["Campaign", "load_campaign"]
