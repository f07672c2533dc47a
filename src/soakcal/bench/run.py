"""Work through a schedule. A fresh run is a resume with an empty history."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from soakcal.bench.check import check_bench
from soakcal.bench.measure import measure
from soakcal.bench.safe import make_safe
from soakcal.bench.session import Session
from soakcal.bench.soak import Soaker
from soakcal.bench.stimulus import apply_stimulus
from soakcal.config import Campaign
from soakcal.core.errors import BenchError
from soakcal.core.schedule import Schedule, Soak
from soakcal.core.version import __version__
from soakcal.drivers.rig import Rig
from soakcal.journal import FILE_NAME, FORMAT, Event, History, Journal, read_history

Listener = Callable[[Event, History], None]


def perform(
    campaign: Campaign,
    schedule: Schedule,
    folder: Path,
    rig: Rig,
    simulated: bool,
    listener: Listener | None = None,
) -> History:
    """Run or resume the schedule into the folder's journal, and leave the bench safe."""
    earlier = read_history(folder) if (folder / FILE_NAME).exists() else None
    resume_at = (
        (earlier.events, earlier.elapsed_s, (folder / FILE_NAME).stat().st_size)
        if earlier
        else (0, 0.0, 0)
    )
    with closing(Journal(folder, rig.clock, *resume_at)) as journal:
        history = earlier or History.begin(
            journal.append(
                "start",
                format=FORMAT,
                version=__version__,
                simulated=simulated,
                campaign=campaign.model_dump(mode="json"),
                schedule=schedule.to_json(),
            )
        )

        def record(kind: str, **fields: Any) -> Event:
            event = journal.append(kind, **fields)
            history.apply(event)
            if listener:
                listener(event, history)
            return event

        _run_safely(Session(campaign, rig, record), history)
    return history


def _run_safely(session: Session, history: History) -> None:
    try:
        session.connect()
        failed = [f"{f.subject}: {f.message}" for f in check_bench(session) if not f.ok]
        if failed:
            raise BenchError("the bench failed its check:\n" + "\n".join(failed))
        soaker = Soaker(session)
        for index, soak in enumerate(history.schedule.soaks):
            if index not in history.done:
                _run_soak(session, soaker, soak, index, history.attempts.get(index, 0) + 1)
    except BaseException as error:
        session.record("stopped", reason=str(error) or type(error).__name__)
        raise
    finally:
        problems = make_safe(session.campaign, session.rig)
        session.record("safe", confirmed=not problems, problems=problems)
    session.record("complete")


def _run_soak(session: Session, soaker: Soaker, soak: Soak, index: int, attempt: int) -> None:
    place = {"soak": index, "attempt": attempt}
    session.record("soak_start", **place, temperature_c=soak.temperature_c)
    session.record("settled", **place, reason=soaker.settle(soak.temperature_c))
    for stimulus in soak.preload:
        apply_stimulus(session, stimulus)
    for position, step in enumerate(soak.steps):
        apply_stimulus(session, step.stimulus)
        session.record(
            "point",
            **place,
            step=position,
            planned_stimulus=step.stimulus,
            direction=step.direction,
            cycle=step.cycle,
            **asdict(measure(session)),
        )
    session.record("soak_done", **place)
