"""Simulated pressure controllers."""

from soakcal.simulator.device import Device
from soakcal.simulator.sources.pace import Pace
from soakcal.simulator.world import World


def simulate_source(world: World) -> Device | None:
    return None if world.campaign.bench.source.by_hand else Pace(world)
