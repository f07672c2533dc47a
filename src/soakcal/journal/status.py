"""A run's state, progress and time left."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from soakcal.core.clock import RealClock
from soakcal.journal.history import History

State = Literal["running", "interrupted", "complete"]


@dataclass(frozen=True)
class Status:
    state: State
    safe: bool
    """Whether the safe state was confirmed, with nothing done to the bench since."""
    points_done: int
    points_planned: int
    name: str = ""
    simulated: bool = False
    paused: bool = False
    soaks_done: int = 0
    soaks_planned: int = 0
    soak: int | None = None
    """The position in the schedule of the soak started last."""
    temperature_c: float | None = None
    steps_done: int = 0
    steps_planned: int = 0
    waiting_for: str = ""
    elapsed_s: float = 0.0
    left_s: float = 0.0
    reading_age_s: float | None = None
    """Of the last stored reading, by the calendar."""
    stop_reason: str | None = None
    bad_units: dict[str, str] | None = None
    """Why each is left out, by serial number."""


def status_of(history: History, running: bool) -> Status:
    """Ask `is_running` before reading the history, or a run that just ended looks killed."""
    state: State = "complete" if history.complete else "running" if running else "interrupted"
    soaks, index = history.schedule.soaks, history.soak
    serials = history.campaign["units"]["serials"]
    return Status(
        state,
        history.safe,
        history.points_done,
        history.schedule.points_planned,
        name=history.campaign["name"],
        simulated=history.simulated,
        paused=history.paused and state == "running",
        soaks_done=len(history.done),
        soaks_planned=len(soaks),
        soak=index,
        temperature_c=None if index is None else soaks[index].temperature_c,
        steps_done=0 if index is None else history.steps_done[index],
        steps_planned=0 if index is None else len(soaks[index].steps),
        waiting_for=history.waiting_for if state == "running" else "",
        elapsed_s=history.elapsed_s,
        left_s=_left_s(history, running),
        reading_age_s=_age_s(history.sample["utc"]) if history.sample else None,
        stop_reason=history.stopped["reason"] if history.stopped else None,
        bad_units={serials[unit]: reason for unit, reason in history.bad_units.items()},
    )


def _left_s(history: History, running: bool) -> float:
    """The plan for what remains, at the pace that the finished soaks kept against their plan."""
    schedule, spent_s = history.schedule, history.spent_s
    each_s = schedule.duration_s / len(schedule.soaks)
    # One soak at the planned pace is counted in, so that a quick first soak cannot sway it far.
    pace = (each_s + sum(spent_s.values())) / (1 + len(spent_s))
    left_s = pace * (len(schedule.soaks) - len(history.done))
    if running and history.soak is not None and history.soak not in history.done:
        steps = len(schedule.soaks[history.soak].steps)
        share_left = 0.3 * (1 - history.steps_done[history.soak] / steps)
        left_s -= min(history.elapsed_s - history.soak_started_s, pace * (1 - share_left))
    return left_s


def _age_s(utc: str) -> float:
    return max((RealClock().utc() - datetime.fromisoformat(utc)).total_seconds(), 0.0)
