"""What the report shows of a run, from its journal."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from soakcal.config import Campaign
from soakcal.core.errors import InputError
from soakcal.journal import Follower, History
from soakcal.report.timeline import Timeline


@dataclass(frozen=True)
class RunRecord:
    history: History
    timeline: Timeline
    last_utc: str
    spikes: int
    """Readings that were rejected, over all units."""
    retakes: int

    @cached_property
    def campaign(self) -> Campaign:
        return Campaign.model_validate(self.history.campaign)

    @property
    def overdue(self) -> list[str]:
        """The references whose certificate had run out by the end of the run."""
        ended = datetime.fromisoformat(self.last_utc).date()
        certificates = self.campaign.bench.certificates
        return [name for name, certificate in certificates.items() if certificate.overdue(ended)]


def read_record(folder: Path) -> RunRecord:
    follower, timeline = Follower(folder, keeps_points=False), Timeline()
    last_utc, counts = "", Counter[str]()
    for event in follower.read():
        timeline.add(event)
        last_utc = event["utc"]
        if event["event"] == "point":
            counts.update(spikes=sum(event.get("spikes", ())), retakes=event.get("retakes", 0))
    if follower.history is None:
        raise InputError(f"{folder}: the run has recorded nothing yet")
    return RunRecord(follower.history, timeline, last_utc, counts["spikes"], counts["retakes"])
