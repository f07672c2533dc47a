"""Where a run stands, replayed from its events."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from soakcal.core.errors import InputError
from soakcal.core.schedule import Schedule
from soakcal.journal.lines import FILE_NAME, Event, read_events


@dataclass
class History:
    start: Event
    schedule: Schedule
    events: int = 1
    elapsed_s: float = 0.0
    simulated: bool = False
    identities: dict[str, str] = field(default_factory=dict)
    attempts: dict[int, int] = field(default_factory=dict)
    """The latest attempt at each soak that was started."""
    done: set[int] = field(default_factory=set)
    points: list[Event] = field(default_factory=list)
    safe: bool = False
    complete: bool = False

    @classmethod
    def begin(cls, start: Event) -> "History":
        return cls(start, Schedule.from_json(start["schedule"]), simulated=start["simulated"])

    @property
    def campaign(self) -> dict[str, Any]:
        stored: dict[str, Any] = self.start["campaign"]
        return stored

    @property
    def points_done(self) -> int:
        return sum(point["attempt"] == self.attempts[point["soak"]] for point in self.points)

    def counts(self, point: Event) -> bool:
        """Whether the point belongs to the attempt that finished its soak."""
        return point["soak"] in self.done and point["attempt"] == self.attempts[point["soak"]]

    def apply(self, event: Event) -> None:
        self.events += 1
        self.elapsed_s = event["t"]
        match event["event"]:
            case "connected":
                self.identities = event["identities"]
                self.safe = False
            case "soak_start":
                self.attempts[event["soak"]] = event["attempt"]
            case "point":
                self.points.append(event)
            case "soak_done":
                self.done.add(event["soak"])
            case "safe":
                self.safe = event["confirmed"]
            case "complete":
                self.complete = True


def read_history(folder: Path) -> History:
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder}: not a run folder, as it has no {FILE_NAME}")
    events = read_events(folder)
    history = History.begin(next(events))
    for event in events:
        history.apply(event)
    return history
