"""Measure fresh points, and judge them through the exported tables."""

from dataclasses import replace
from pathlib import Path

from soakcal.api import PathName
from soakcal.api.exclusions import read_exclusions
from soakcal.api.judge import assess_folder
from soakcal.api.lots import lot_of_run
from soakcal.api.measuring import measure_into
from soakcal.api.points_csv import write_rows
from soakcal.api.records import write_record
from soakcal.api.results import Results, noting, with_report
from soakcal.api.stored import load_calibration
from soakcal.api.table_folders import table_folder, table_folders, withheld_tables
from soakcal.api.verifications import (
    RECORD_NAME,
    VerificationRecord,
    fingerprint,
    is_finished,
    read_verifications,
    verification_folder,
    verification_folders,
)
from soakcal.assessment.coverage import without_reading
from soakcal.assessment.fresh_points import verification_soaks
from soakcal.bench.run import Listener
from soakcal.calibration.results import Calibration
from soakcal.config import Campaign, load_campaign
from soakcal.core.clock import RealClock
from soakcal.core.errors import InputError
from soakcal.exporter import Compensator, Export, read_tables
from soakcal.journal import FILE_NAME, read_events, read_history
from soakcal.scheduler import timed


def verify(
    folder: PathName,
    *,
    simulate: bool = False,
    target: str | None = None,
    campaign: PathName | None = None,
    listener: Listener | None = None,
) -> Results:
    """Resume the folder's unfinished verification, or else make a new one.

    `campaign` is the campaign file as it now stands, if the bench has changed since the run.
    """
    run = Path(folder)
    calibration = load_calibration(run)
    fitted = _fitted_campaign(calibration, run, simulate)
    tables = _exported(calibration, run, target)
    subfolder = _next_folder(run)
    current = _current_campaign(fitted, campaign, subfolder)
    soaks = verification_soaks(calibration, fitted, current.verify)
    measure_into(
        subfolder,
        current,
        lambda: timed(current, 0, soaks),
        simulate=simulate,
        listener=listener,
        simulated_age_s=_age_s(run, subfolder) if simulate else 0.0,
        left_out={i: "no table" for i, s in enumerate(fitted.units.serials) if s not in tables},
    )
    # Hours have passed, and the verdict is about the files as they are now.
    calibration = load_calibration(run)
    return _conclude(calibration, _exported(calibration, run, target), subfolder)


def _fitted_campaign(calibration: Calibration, run: Path, simulate: bool) -> Campaign:
    if not calibration.campaign:
        raise InputError(
            f"{run} was not fitted from one run, so there is no bench to verify it on."
        )
    if simulate and not calibration.simulated:
        raise InputError(f"{run} holds real measurements. A simulation cannot verify them.")
    was_simulated = calibration.simulated
    if (run / FILE_NAME).exists():
        was_simulated = next(read_events(run))["simulated"]
    if was_simulated and not simulate:
        raise InputError(f"{run} is a simulated run. Add --simulate.")
    return Campaign.model_validate(calibration.campaign)


def _exported(calibration: Calibration, run: Path, target: str | None) -> dict[str, Compensator]:
    place = table_folder(run, target)
    name = target or (place.name if place else "c-float")
    remedy = f"`soakcal export {run} --target {name} --out {run / 'tables' / name}` writes them."
    if place is None or place.name != name:
        raise InputError(f"{run / 'tables' / name} holds no tables to verify. {remedy}")
    found = read_tables(place) | withheld_tables(calibration, place, _unread(run))
    units = [unit for unit in calibration.units if unit.serial in found]
    if not units:
        raise InputError(f"{place} holds no table of any calibrated unit.")
    if any(found[unit.serial].identity != unit.identity for unit in units):
        raise InputError(f"{place} holds tables of an earlier calibration, not the new. {remedy}")
    return {unit.serial: found[unit.serial] for unit in units}


def _unread(run: Path) -> list[str]:
    """Units that missed readings when last verified. A loose wire must not fail them for good."""
    checks = read_verifications(run, read_exclusions(run)).values()
    latest = {s: check.points[s] for check in checks for s in check.record.fingerprints}
    return [serial for serial, points in latest.items() if without_reading(points).any()]


def _next_folder(run: Path) -> Path:
    folders = verification_folders(run)
    last = max(folders, default=0)
    resume = last and not is_finished(folders[last])
    return verification_folder(run, last if resume else last + 1)


def _current_campaign(fitted: Campaign, path: PathName | None, subfolder: Path) -> Campaign:
    if path is None:
        begun = (subfolder / FILE_NAME).exists() and next(read_events(subfolder), None)
        return Campaign.model_validate(begun["campaign"]) if begun else fitted
    current = load_campaign(path)
    fixed = ("units", "temperatures", "stimuli")
    if changed := [key for key in fixed if getattr(current, key) != getattr(fitted, key)]:
        raise InputError(f"{path}: `{changed[0]}` is not as it was in the run. Put it back.")
    return current


def _age_s(run: Path, subfolder: Path) -> float:
    """Simulated units go on drifting from where the run and earlier verifications left them."""
    earlier = [run, *(path for path in verification_folders(run).values() if path != subfolder)]
    return sum(read_history(path).elapsed_s for path in earlier if (path / FILE_NAME).exists())


def _conclude(calibration: Calibration, tables: dict[str, Compensator], subfolder: Path) -> Results:
    units = {unit.serial: unit for unit in calibration.units if unit.serial in tables}
    lot, unwritten = lot_of_run(subfolder), list[str]()
    record = VerificationRecord(
        RealClock().utc().isoformat(timespec="seconds"),
        next(iter(tables.values())).target,
        {serial: fingerprint(unit, tables[serial]) for serial, unit in units.items()},
        lot.simulated,
    )
    write_record(subfolder / RECORD_NAME, record)
    compensated = {
        serial: tables[serial].apply(points.output, units[serial].temperatures_of(points))
        for points in lot.units
        if (serial := points.unit.serial) in units
    }
    extra = {
        name: {serial: answer[i] for serial, answer in compensated.items()}
        for i, name in enumerate(("compensated", "flags"))
    }
    with noting(unwritten):
        write_rows(subfolder, lot.units, lot.simulated, extra)
    exports = _settle_tables(calibration, subfolder.parent, unwritten)
    return replace(with_report(calibration, subfolder.parent, unwritten), exports=exports)


def _settle_tables(calibration: Calibration, run: Path, unwritten: list[str]) -> tuple[Export, ...]:
    """Take failed units' tables back, and return those of units that have passed after all."""
    judged = assess_folder(calibration, run, brief=True)
    passed = {u.serial for u in judged.units if u.verification and u.verdict.outcome != "fail"}
    exports = []
    for each in table_folders(run):
        with noting(unwritten):
            exports.append(each.rewrite(calibration, judged.failed, passed))
    return tuple(filter(None, exports))
