"""What the report shows of a run, from its journal."""

from dataclasses import dataclass
from pathlib import Path

from soakcal.journal import History, read_events
from soakcal.report.timeline import Timeline


@dataclass(frozen=True)
class RunRecord:
    history: History
    timeline: Timeline
    last_utc: str
    incidents: list

    @property
    def bench(self) -> str:
        return str(self.history.campaign["bench"]["name"])


def read_record(folder: Path) -> RunRecord:
    events = read_events(folder)
    event = next(events)
    history, timeline = History.begin(event), Timeline()
    for event in events:
        history.apply(event)
        timeline.add(event)
    return RunRecord(history, timeline, event["utc"], [])
