"""An operator who does as asked, and takes a little while over it."""

from soakcal.core.operator import Request
from soakcal.simulator.world import World

_HANDLING_S = 20.0


class SimulatedOperator:
    def __init__(self, world: World) -> None:
        self._world = world
        self._done_s: float | None = None

    def ask(self, request: Request) -> None:
        world = self._world
        world.catch_up()
        if request.sets == "stimulus":
            world.stimulus.drive(world.time_s, request.value)
        elif request.sets == "temperature":
            world.air.set_point_c = request.value
        self._done_s = world.clock.now() + _HANDLING_S

    def answer(self) -> str | None:
        if self._done_s is None or self._world.clock.now() < self._done_s:
            return None
        self._done_s = None
        return ""
