"""Put a bench in its safe state, as after a run was killed."""

from contextlib import closing, suppress
from pathlib import Path

from soakcal.api import PathName
from soakcal.api.rigs import open_rig
from soakcal.api.status import last_folder, live_folder
from soakcal.bench.lock import hold_bench, last_run
from soakcal.bench.logbook import Logbook
from soakcal.bench.safe import describe_safety, make_safe
from soakcal.bench.stopping import Requests
from soakcal.config import Campaign, load_campaign
from soakcal.core.clock import RealClock
from soakcal.core.errors import BenchError, InputError, SoakcalError
from soakcal.journal import Follower, read_history
from soakcal.journal.control import hold_folder


def safe(campaign: PathName, *, simulate: bool = False) -> None:
    """Vent or unload, and set ambient. `campaign` is a campaign file or a run folder.

    Raises BenchError unless both are confirmed.
    """
    folder: Path | None = Path(campaign)
    if folder and folder.is_dir():
        if live_folder(folder):
            raise InputError(f"{folder} is in use by a run. `soakcal stop` ends that run safely.")
        folder = last_folder(folder)
        history = read_history(folder, keeps_points=False)
        resolved = Campaign.model_validate(history.campaign)
        simulate = simulate or history.start["simulated"]
    else:
        resolved = load_campaign(campaign)
        folder = None if simulate else last_run(resolved)
    with hold_bench(resolved, simulate), Requests().catching_signals():
        with open_rig(resolved, simulate) as rig:
            problems = make_safe(resolved, rig)
        if folder and folder.is_dir():
            # The bench comes first: a damaged journal or a full disk must not look like a failure.
            with suppress(SoakcalError):
                _note(folder, resolved, simulate, problems)
    if problems:
        raise BenchError(describe_safety(problems))


def _note(folder: Path, campaign: Campaign, simulate: bool, problems: list[str]) -> None:
    """Tell the interrupted run, so that its status is true."""
    with hold_folder(folder):
        earlier = Follower(folder, keeps_points=False)
        history = earlier.catch_up()
        if not history or history.complete or history.start["simulated"] != simulate:
            return
        stored = history.campaign["bench"]
        if all(
            stored[name]["address"] == campaign.bench.instruments[name].address
            for name in ("chamber", "source")
        ):
            with closing(Logbook(earlier, RealClock())) as logbook:
                logbook.record("safe", confirmed=not problems, problems=problems)
