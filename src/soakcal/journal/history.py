"""Where a run stands, replayed from its events."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from soakcal.core.errors import InputError
from soakcal.core.schedule import Schedule
from soakcal.journal.incidents import Incident, incident_of
from soakcal.journal.lines import FILE_NAME, Event, Reader


@dataclass
class History:
    start: Event
    schedule: Schedule
    campaign: dict[str, Any]
    """As last resumed, so with the newest addresses."""
    keeps_points: bool = True
    """A run in progress only counts its points, so that its memory stays flat."""
    events: int = 1
    elapsed_s: float = 0.0
    simulated: bool = False
    """By `--simulate`, or because an instrument said so."""
    identities: dict[str, str] = field(default_factory=dict)
    attempts: dict[int, int] = field(default_factory=dict)
    """The latest attempt at each soak that was started."""
    done: set[int] = field(default_factory=set)
    points: list[Event] = field(default_factory=list)
    steps_done: dict[int, int] = field(default_factory=dict)
    """In the latest attempt at each soak."""
    soak: int | None = None
    """The soak started last."""
    soak_started_s: float = 0.0
    settled_s: float = 0.0
    spent_s: dict[int, float] = field(default_factory=dict)
    """How long each finished soak took."""
    sample: Event | None = None
    """The latest one."""
    waiting_for: str = ""
    bad_units: dict[int, str] = field(default_factory=dict)
    dropouts: list[Event] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    paused: bool = False
    stopped: Event | None = None
    safe: bool = False
    complete: bool = False

    @classmethod
    def begin(cls, start: Event, keeps_points: bool = True) -> "History":
        schedule = Schedule.from_json(start["schedule"])
        return cls(start, schedule, start["campaign"], keeps_points, simulated=start["simulated"])

    @property
    def points_done(self) -> int:
        return sum(self.steps_done.values())

    def counts(self, point: Event) -> bool:
        """Whether the point belongs to the attempt that finished its soak."""
        return point["soak"] in self.done and point["attempt"] == self.attempts[point["soak"]]

    def apply(self, event: Event) -> None:
        self.events += 1
        self.elapsed_s = event["t"]
        match event["event"]:
            case "sample":
                self.sample, self.waiting_for = event, event["waiting_for"]
                return
            case "point":
                self.steps_done[event["soak"]] += 1
                self.waiting_for = ""
                if self.keeps_points:
                    self.points.append(event)
            case "redo":
                self.steps_done[event["soak"]] -= 1
                del self.points[-1:]
            case "soak_start":
                self.soak, self.soak_started_s = event["soak"], event["t"]
                self.attempts[event["soak"]] = event["attempt"]
                self.steps_done[event["soak"]] = 0
            case "settled":
                self.settled_s = event["t"]
            case "soak_done":
                self.done.add(event["soak"])
                self.spent_s[event["soak"]] = event["t"] - self.soak_started_s
            case "unit_out":
                self.bad_units[event["unit"]] = event["reason"]
                self.dropouts.append(event)
            case "unit_back":
                self.bad_units.pop(event["unit"], None)
            case _:
                self._change_state(event)
        if incident := incident_of(event, self.campaign["units"]["serials"]):
            self.incidents.append(incident)

    def _change_state(self, event: Event) -> None:
        match event["event"]:
            case "resumed":
                self.campaign, self.stopped = event["campaign"], None
                self.safe = self.paused = False
            case "connected":
                self.identities = event["identities"]
                self.simulated |= any("SIMULATED" in each for each in self.identities.values())
            case "prompt":
                self.waiting_for = f"the operator: {event['text']}"
            case "answer":
                self.waiting_for = ""
            case "paused" | "continued":
                self.paused = event["event"] == "paused"
                self.waiting_for = "`soakcal resume`" if self.paused else ""
            case "stopped":
                self.stopped, self.paused = event, False
            case "safe":
                self.safe = event["confirmed"]
            case "complete":
                self.complete = True


class Follower:
    """Keeps a history up to date with a journal that may still be growing."""

    def __init__(self, folder: Path, keeps_points: bool = True) -> None:
        self.reader = Reader(folder)
        self.history: History | None = None
        """None until the journal has its first whole line."""
        self._keeps_points = keeps_points

    def read(self) -> Iterator[Event]:
        """The events written since the last call, each already applied to the history."""
        for event in self.reader.read():
            try:
                if self.history:
                    self.history.apply(event)
                else:
                    self.history = History.begin(event, self._keeps_points)
            except (LookupError, TypeError) as error:
                raise self.reader.damaged(self.reader.events, f"{error} is amiss") from None
            yield event

    def catch_up(self) -> History | None:
        for _ in self.read():
            pass
        return self.history


def read_history(folder: Path, keeps_points: bool = True) -> History:
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder}: not a run folder, as it has no {FILE_NAME}")
    history = Follower(folder, keeps_points).catch_up()
    if history is None:
        raise InputError(f"{folder}: the run has recorded nothing yet")
    return history
