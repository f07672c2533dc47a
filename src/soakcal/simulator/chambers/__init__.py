"""Simulated chamber controllers."""

from soakcal.simulator.chambers.watlow_f4 import WatlowF4
from soakcal.simulator.device import Device
from soakcal.simulator.world import World


def simulate_chamber(world: World) -> Device | None:
    settings = world.campaign.bench.chamber
    return WatlowF4(world, settings.device_id, tcp=settings.link_kind == "tcp")
