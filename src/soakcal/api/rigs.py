"""Choose the real bench or the simulated one. Nothing below this module knows which it has."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from soakcal.bench.console_operator import ConsoleOperator
from soakcal.config import Campaign
from soakcal.core.clock import RealClock
from soakcal.drivers.links import Links
from soakcal.drivers.rig import Rig


@contextmanager
def open_rig(campaign: Campaign, simulate: bool, elapsed_s: float = 0.0) -> Iterator[Rig]:
    """`elapsed_s` is where a resumed simulation takes up its time."""
    if not simulate:
        with closing(Rig(campaign, Links(), RealClock(), ConsoleOperator())) as rig:
            yield rig
        return
    from soakcal.simulator import SimulatedBench

    with (
        SimulatedBench(campaign, elapsed_s=elapsed_s) as bench,
        closing(Rig(bench.campaign, Links(), bench.clock, bench.operator)) as rig,
    ):
        yield rig
