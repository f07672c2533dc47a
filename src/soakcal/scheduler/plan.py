"""Draw the order of soaks and steps, and estimate when each begins."""

from itertools import pairwise
from random import Random

from soakcal.config import Campaign
from soakcal.core.schedule import Schedule, Soak, Step

_SETTLE_S = 45 * 60
_STEP_S = 40


def make_schedule(campaign: Campaign, seed: int) -> Schedule:
    random = Random(seed)
    low, high = min(campaign.stimulus_points), max(campaign.stimulus_points)
    soaks = []
    time_s, previous = 0.0, campaign.safety.ambient
    for temperature in _soak_order(campaign, random):
        chamber = campaign.bench.chamber
        rate = chamber.heating_rate if temperature > previous else chamber.cooling_rate
        time_s += 60 * abs(temperature - previous) / rate + _SETTLE_S
        stimuli = random.sample(campaign.stimulus_points, len(campaign.stimuli))
        steps = tuple(
            Step(now, "rising" if now > before else "falling")
            for before, now in pairwise([low, *stimuli])
        )
        soaks.append(Soak(temperature, time_s, steps, preload=(high, low)))
        time_s += _STEP_S * len(steps)
        previous = temperature
    return Schedule(seed, time_s, tuple(soaks))


def _soak_order(campaign: Campaign, random: Random) -> list[float]:
    temperatures = list(campaign.temperatures)
    if campaign.order.repeats:
        reference = min(temperatures, key=lambda t: abs(t - campaign.reference_temperature))
        temperatures += sorted({min(temperatures), reference, max(temperatures)})
    orders = [random.sample(temperatures, len(temperatures)) for _ in range(200)]
    return min(orders, key=lambda order: sum(a == b for a, b in pairwise(order)))
