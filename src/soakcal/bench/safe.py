"""Leave the bench safe."""

from functools import partial

from soakcal.config import Campaign
from soakcal.core.errors import BenchError
from soakcal.drivers.rig import Rig

_VENT_TIMEOUT_S = 120.0


def make_safe(campaign: Campaign, rig: Rig) -> list[str]:
    """Vent or unload, then head for ambient. Returns what could not be confirmed."""
    problems = []
    for action in (partial(_release, rig), partial(rig.chamber.set, campaign.safety.ambient)):
        try:
            action()
        except BenchError as error:
            problems.append(str(error))
    return problems


def _release(rig: Rig) -> None:
    rig.source.release()
    deadline_s = rig.clock.now() + _VENT_TIMEOUT_S
    while not rig.source.read().ready:
        if rig.clock.now() > deadline_s:
            raise BenchError("the source did not confirm that it is vented or unloaded")
        rig.clock.sleep(1)
