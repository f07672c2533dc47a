"""Draw the order of soaks among those that are cheap, and keep temperature apart from time."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from soakcal.core.arrays import Floats, Ints

MOST_CORRELATION = 0.2
_POOL = 30
_HYSTERESIS_WORTH = 0.1
"""Thermal hysteresis shows only if the reference temperature is reached from above and from
below. That is worth this share of the run's time."""
_ALL_ORDERS_UP_TO = 8
_SEARCH_ROUNDS = 600


@dataclass(frozen=True)
class Costs:
    """An order is a row of indices into `levels_c`. Times are in seconds."""

    levels_c: Floats
    first: Floats
    between: Floats
    last: Floats
    measuring: float
    traverses: float
    reference: int

    def starts(self, orders: Ints) -> Floats:
        """When measuring starts in each soak."""
        at_reference = orders == self.reference
        traversed = at_reference & (at_reference.cumsum(axis=1) == 1)
        waits = self.between[orders[:, :-1], orders[:, 1:]] + self.measuring
        waits += self.traverses * traversed[:, :-1]
        return np.column_stack([self.first[orders[:, 0]], waits]).cumsum(axis=1)

    def totals(self, orders: Ints, starts: Floats) -> Floats:
        traverses_to_come = ~(orders[:, :-1] == self.reference).any(axis=1)
        rest = self.measuring + self.traverses * traverses_to_come + self.last[orders[:, -1]]
        return np.asarray(starts[:, -1] + rest)


def correlations(temperatures: Floats, times: Floats) -> tuple[Floats, Floats]:
    """Of time with temperature and with its square, along the last axis."""
    centred, times = _centred(temperatures), _centred(times)

    def with_time(term: Floats) -> Floats:
        size = np.sqrt((term**2).sum(axis=-1) * (times**2).sum(axis=-1))
        return np.asarray((term * times).sum(axis=-1) / (size + 1e-3))

    two_levels = len(np.unique(np.atleast_2d(temperatures)[0])) < 3
    return with_time(centred), with_time(_centred(centred**2) * (not two_levels))


def draw_order(costs: Costs, soaks: Ints, seed: int) -> Ints:
    """One of the cheapest orders that meet the limits, or else one that comes closest."""
    if len(soaks) <= _ALL_ORDERS_UP_TO:
        orders = np.array(sorted(set(permutations(soaks.tolist()))))
    else:
        orders = np.unique(_search(costs, soaks, np.random.default_rng(seed)), axis=0)
    twins, straight, curved, totals = _judge(costs, orders)
    kept = twins == twins.min()
    for excess, slack in ((straight, 0.1), (curved, 0.15)):
        best = excess[kept].min()
        # A small design leaves so few orders that the limit on curvature must give a little.
        enough = best == 0 and (excess is straight or (excess[kept] == 0).sum() >= 4)
        kept &= excess <= (0 if enough else best + slack)
    pool = orders[kept][np.argsort(totals[kept].round(3), kind="stable")[:_POOL]]
    # Dealt like cards, so that neighbouring seeds never give the same order.
    return np.asarray(np.random.default_rng(0).permutation(pool)[seed % len(pool)])


def _judge(costs: Costs, orders: Ints) -> tuple[Ints, Floats, Floats, Floats]:
    """Repeats beside their twins, how far each correlation passes the limit, and the cost."""
    starts = costs.starts(orders)
    straight, curved = (
        np.maximum(np.abs(r) - MOST_CORRELATION, 0)
        for r in correlations(costs.levels_c[orders], starts)
    )
    twins = (orders[:, 1:] == orders[:, :-1]).sum(axis=1)
    arrivals = np.diff(orders, axis=1) * (orders[:, 1:] == costs.reference)
    both_ways = (arrivals > 0).any(axis=1) & (arrivals < 0).any(axis=1)
    totals = costs.totals(orders, starts) * np.where(both_ways, 1, 1 + _HYSTERESIS_WORTH)
    return twins, straight, curved, totals


def _search(costs: Costs, soaks: Ints, random: np.random.Generator) -> Ints:
    """Improve many shuffles side by side, by turning stretches of them round."""

    def score(orders: Ints) -> Floats:
        twins, straight, curved, totals = _judge(costs, orders)
        return np.asarray(np.log(totals) + 10 * twins + 3 * (straight + curved))

    orders = random.permuted(np.tile(soaks, (_POOL + 10, 1)), axis=1)
    scores, places = score(orders), np.arange(len(soaks))
    for _ in range(_SEARCH_ROUNDS):
        low, high = np.sort(random.integers(len(soaks), size=(2, len(orders), 1)), axis=0)
        turned = np.where((low <= places) & (places <= high), low + high - places, places)
        trials = np.take_along_axis(orders, turned, axis=1)
        trial_scores = score(trials)
        better = trial_scores < scores
        orders[better], scores[better] = trials[better], trial_scores[better]
    return orders


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=-1, keepdims=True))
