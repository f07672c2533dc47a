"""Write a run's events: to the journal first, then to its history and to whoever listens."""

from collections.abc import Callable
from typing import Any

from soakcal.bench.resuming import allowed_changes
from soakcal.config import Campaign
from soakcal.core.clock import Clock
from soakcal.core.schedule import Schedule
from soakcal.core.version import __version__
from soakcal.journal import FORMAT, Event, Follower, History, Journal

Listener = Callable[[Event, History], None]
"""Called in the run's own thread, so it must not wait. If it raises, the run stops safely."""


class Logbook:
    def __init__(self, earlier: Follower, clock: Clock, listener: Listener | None = None) -> None:
        self._history = earlier.catch_up()
        reader, elapsed_s = earlier.reader, self._history.elapsed_s if self._history else 0.0
        self._journal = Journal(reader.path.parent, clock, reader.events, elapsed_s, reader.size)
        self._listener = listener

    def begin(self, campaign: Campaign, schedule: Schedule, simulated: bool) -> History:
        """From this event on, the bench no longer counts as safe."""
        common: Event = {"version": __version__, "campaign": campaign.model_dump(mode="json")}
        if self._history:
            changes = allowed_changes(self._history, campaign)
            self.record("resumed", was_safe=self._history.safe, changes=changes, **common)
        else:
            start = self._journal.append(
                "start", format=FORMAT, simulated=simulated, **common, schedule=schedule.to_json()
            )
            self._history = History.begin(start, keeps_points=False)
        return self._history

    def record(self, kind: str, **fields: Any) -> None:
        if self._history is None:
            # The start could not be written, and no other event may come first.
            return
        event = self._journal.append(kind, **fields)
        self._history.apply(event)
        if self._listener:
            self._listener(event, self._history)
        if kind == "sample":
            self.check_space()

    def check_space(self) -> None:
        self._journal.check_space()

    def close(self) -> None:
        self._journal.close()
