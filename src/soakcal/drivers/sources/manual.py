"""A stimulus that the operator applies."""

from soakcal.config.sources import ManualSourceProfile
from soakcal.core.operator import Prompts, Request
from soakcal.drivers.roles import SourceState


class ManualSource:
    def __init__(self, profile: ManualSourceProfile, operator: Prompts, unit: str) -> None:
        self._profile = profile
        self._operator = operator
        self._unit = unit
        self._state = SourceState(0.0, ready=True)

    def connect(self) -> str:
        return self._profile.description

    def close(self) -> None:
        """There is no link to close."""

    def set(self, stimulus: float) -> None:
        if self._state != SourceState(stimulus, ready=True):
            self._state = SourceState(stimulus, ready=False)
            text = self._profile.prompt.replace("{stimulus}", f"{stimulus:g} {self._unit}")
            self._operator.ask(Request(text, "stimulus", stimulus))

    def release(self) -> None:
        self.set(0.0)

    def hold(self) -> bool:
        return False

    def read(self) -> SourceState:
        if not self._state.ready and self._operator.answer("stimulus") is not None:
            self._state = SourceState(self._state.value, ready=True)
        return self._state
