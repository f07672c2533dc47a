"""The points of a run folder or of a calibration, as a lot to fit."""

from dataclasses import replace
from pathlib import Path

from soakcal.api.exclusions import without_excluded
from soakcal.calibration.results import Calibration
from soakcal.config import Campaign
from soakcal.core.points import Lot, Points
from soakcal.journal import read_history
from soakcal.journal.points import points_of


def lot_of_run(folder: Path) -> Lot:
    history = read_history(folder)
    campaign = Campaign.model_validate(history.campaign)
    units = points_of(history, campaign.unit_specs())
    if len(set(campaign.temperatures)) == 1:
        units = tuple(replace(points, temperature=None) for points in units)
    name, done, planned = folder.resolve().name, len(history.done), len(history.schedule.soaks)
    unfinished = (
        f"The run in {name} is unfinished: only {done} of its {planned} soaks are fitted. "
        "The same `soakcal run` command resumes it."
    )
    lot = Lot(
        campaign.name,
        units,
        (name,),
        history.simulated,
        campaign.reference_temperature,
        (unfinished,) if done < planned else (),
        history.campaign,
        finished=done == planned,
    )
    return without_excluded(lot, folder)


def points_in(calibration: Calibration) -> tuple[Points, ...]:
    """Of fitted and unfitted units alike, in the order of the slots where there were any."""
    serials = (calibration.campaign or {}).get("units", {}).get("serials", ())
    slots = {serial: slot for slot, serial in enumerate(serials)}
    units = [u.points for u in calibration.units] + [u.points for u in calibration.unfitted]
    return tuple(sorted(units, key=lambda points: slots.get(points.unit.serial, len(slots))))


def lot_of_calibration(calibration: Calibration) -> Lot:
    return Lot(
        calibration.name,
        points_in(calibration),
        calibration.sources,
        calibration.simulated,
        next((unit.surface.reference_temperature for unit in calibration.units), None),
        calibration.notes,
        calibration.campaign,
        logs=calibration.logs,
        columns=calibration.columns,
        finished=calibration.finished,
    )
