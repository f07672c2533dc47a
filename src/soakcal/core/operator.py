"""The person at the bench, for steps done by hand."""

from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Request:
    text: str
    sets: Literal["temperature", "stimulus", "nothing"]
    value: float = 0.0
    """In °C, or in the campaign's stimulus unit."""


class Operator(Protocol):
    """Asking never blocks, so that logging and interlocks go on during the wait."""

    def ask(self, request: Request) -> None: ...

    def answer(self) -> str | None:
        """What was typed since the last request, or None while there is nothing."""
