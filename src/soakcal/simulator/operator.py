"""An operator who does as asked, and takes a little while over it."""

from soakcal.config.sources import ManualSourceProfile
from soakcal.core.operator import Request
from soakcal.core.units import kind_of
from soakcal.simulator.world import World

_HANDLING_S = 20.0
_PUMPING_ERROR = 0.003


class SimulatedOperator:
    def __init__(self, world: World) -> None:
        self._world = world
        self._aim = world.random("operator")
        self._done_s: float | None = None
        self._typed = ""

    def ask(self, request: Request) -> None:
        world = self._world
        world.catch_up()
        self._typed = ""
        if request.sets == "stimulus":
            world.stimulus.drive(world.time_s, self._applied(request.value))
        elif request.sets == "temperature":
            world.air.set_point_c = request.value
        elif request.sets == "shunt":
            world.shunted_slot = int(request.value)
        self._done_s = world.clock.now() + _HANDLING_S

    def answer(self) -> str | None:
        if self._done_s is None or self._world.clock.now() < self._done_s:
            return None
        self._done_s = None
        if self._typed:
            # The pump is let go, so that only a leak can change the pressure.
            self._world.catch_up()
            self._world.stimulus.hold(self._world.time_s)
        return self._typed

    def _applied(self, asked: float) -> float:
        campaign = self._world.campaign
        source, kind = campaign.bench.source, kind_of(campaign.stimulus_unit)
        if asked == self._world.stimulus.rest or kind not in ("force", "pressure"):
            return asked
        if isinstance(source.profile, ManualSourceProfile) and source.profile.weights:
            mass = asked / source.marked_gravity
            displaced = source.air_density * mass / source.weight_density
            return (mass - displaced) * (source.gravity or source.marked_gravity)
        # A pump stops a little short, and the operator types what the gauge shows.
        self._typed = f"{asked * (1 - self._aim.uniform(0, _PUMPING_ERROR)):.7g}"
        return float(self._typed)
