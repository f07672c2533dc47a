"""Simulated DAQs."""

from soakcal.config.daqs import AdamProfile
from soakcal.simulator.daqs.adam import Adam
from soakcal.simulator.daqs.keysight import Keysight34970A
from soakcal.simulator.device import Device
from soakcal.simulator.world import World


def simulate_daq(world: World, name: str) -> Device:
    settings = world.campaign.bench.daqs[name]
    if isinstance(settings.profile, AdamProfile):
        return Adam(world, name, settings.device_id)
    return Keysight34970A(world, name)
