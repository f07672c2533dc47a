"""Take a campaign's points into a folder's journal, from wherever that journal left off."""

from collections.abc import Callable
from pathlib import Path

from soakcal.api.rigs import open_rig
from soakcal.bench.run import Listener, perform
from soakcal.config import Campaign
from soakcal.core.schedule import Schedule
from soakcal.journal import FILE_NAME, History, read_history


def measure_into(
    folder: Path,
    campaign: Campaign,
    make_schedule: Callable[[], Schedule],
    *,
    simulate: bool,
    seed: int | None = None,
    record: bool = False,
    listener: Listener | None = None,
    simulated_age_s: float = 0.0,
) -> History:
    """`seed` is the one the user asked for. Simulated units start `simulated_age_s` old."""
    history = read_history(folder) if (folder / FILE_NAME).exists() else None
    if history and history.complete:
        return history
    schedule = history.schedule if history else make_schedule()
    elapsed_s = simulated_age_s + (history.elapsed_s if history else 0.0)
    with open_rig(campaign, simulate, elapsed_s) as rig:
        return perform(campaign, schedule, folder, rig, simulate, listener)
