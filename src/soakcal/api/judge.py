"""Judge a calibration by all that its folder holds: tables, verifications and exclusions."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from soakcal.api.exclusions import holds, read_exclusions
from soakcal.api.lots import points_in
from soakcal.api.table_folders import table_folder, table_folders, withheld_tables
from soakcal.api.verifications import (
    Verification,
    fingerprint,
    is_finished,
    read_verifications,
    verification_folders,
)
from soakcal.assessment.assess import Evidence, assess_unit
from soakcal.assessment.coverage import excluded
from soakcal.assessment.results import Assessment, Exclusion, VerificationRun
from soakcal.calibration.results import Calibration, UnitCalibration
from soakcal.config import Campaign
from soakcal.config.export import ExportSettings
from soakcal.exporter import Compensator, best_target, build_tables, read_tables


def assess_folder(
    calibration: Calibration, folder: Path | None, *, brief: bool = False
) -> Assessment:
    """Through the folder's tables. `brief` leaves out what verdicts do not need."""
    return _assess(calibration, folder, brief, from_files=True)


def refused_units(calibration: Calibration, folder: Path | None) -> dict[str, str]:
    """Why each unit that fails its tolerance must not get a table."""
    judged = tuple(unit for unit in calibration.units if unit.spec.tolerance_percent)
    if not judged:
        return {}
    # The files are about to be replaced, so a stale or damaged one must not count.
    # And a table needs proof of its tolerance, even from a run that is too early to be judged.
    as_it_stands = replace(calibration, units=judged, finished=True)
    return _assess(as_it_stands, folder, True, from_files=False).failed


def _assess(
    calibration: Calibration, folder: Path | None, brief: bool, from_files: bool
) -> Assessment:
    campaign = Campaign.model_validate(calibration.campaign) if calibration.campaign else None
    exclusions = read_exclusions(folder)
    checks = list(read_verifications(folder, exclusions).values())
    target = checks[-1].record.target if checks else None
    place = table_folder(folder, target) if folder and from_files else None
    exported, warnings = _exported(calibration, place), []
    tables = exported | _unexported(calibration, place, exported, checks)
    units, counted, lapsed = [], {}, []
    for unit in calibration.units:
        table = tables.get(unit.serial)
        evidence, counted[unit.serial] = _evidence(unit, campaign, table, checks)
        evidence = replace(evidence, simulated=calibration.simulated, finished=calibration.finished)
        assessed = assess_unit(unit, evidence, brief)
        units.append(replace(assessed, exported=unit.serial in exported))
        if evidence.superseded and not evidence.verified:
            lapsed.append(unit.serial)
    runs = tuple(
        VerificationRun(
            check.folder.name,
            check.record.utc,
            check.simulated,
            tuple(serial for serial, folders in counted.items() if check.folder in folders),
        )
        for check in checks
    )
    if lapsed:
        warnings.append(
            f"The calibration or table of {_named(lapsed)} has changed since it was verified, so "
            "as-left figures are predicted again. Run `soakcal verify`."
        )
    warnings += [
        f"{path.name} is unfinished and does not count. `soakcal verify` resumes it."
        for path in verification_folders(folder).values()
        if not is_finished(path)
    ]
    if folder and from_files:
        warnings += _unsound_tables(calibration, folder, Assessment(tuple(units)).failed)
    return Assessment(tuple(units), tuple(warnings), _concerning(calibration, exclusions), runs)


def _exported(calibration: Calibration, place: Path | None) -> dict[str, Compensator]:
    found = read_tables(place) if place else {}
    mine = (unit for unit in calibration.units if unit.serial in found)
    return {u.serial: found[u.serial] for u in mine if found[u.serial].identity == u.identity}


def _unexported(
    calibration: Calibration,
    place: Path | None,
    exported: Collection[str],
    checks: Sequence[Verification],
) -> dict[str, Compensator]:
    """For a judged unit that has no table: the one it lost by failing, or the one it would get."""
    verified = {serial for check in checks for serial in check.record.fingerprints}
    tables = withheld_tables(calibration, place, verified) if place and verified else {}
    known = {*exported, *tables}
    lacking = [u for u in calibration.units if u.spec.tolerance_percent and u.serial not in known]
    if lacking:
        settings = ExportSettings.of(calibration.campaign)
        rest = replace(calibration, units=tuple(lacking))
        tables |= build_tables(rest, settings, best_target(settings.targets))
    return tables


def _unsound_tables(
    calibration: Calibration, folder: Path, failed: Collection[str]
) -> Iterator[str]:
    """Only one export is judged, but any of them may be the one that is flashed."""
    identities = {unit.serial: unit.identity for unit in calibration.units}
    for each in table_folders(folder):
        name, held = f"tables/{each.path.name}", each.identities
        if stale := [s for s in held if identities.get(s) != held[s]]:
            old = f"a table from an earlier calibration for {_named(stale)}"
            yield f"{name} holds {old}. Export again."
        if bad := [serial for serial in failed if serial in held]:
            yield f"{name} still holds a table for the failed {_named(bad)}. Export again."
        if changed := each.changed_files():
            yield f"{name} has changed since its export: {', '.join(changed[:8])}."


def _evidence(
    unit: UnitCalibration,
    campaign: Campaign | None,
    table: Compensator | None,
    checks: Sequence[Verification],
) -> tuple[Evidence, list[Path]]:
    """With the folders of the verifications that count for the unit."""
    serial, units = unit.serial, (unit.spec.stimulus_unit, unit.spec.output_unit)
    own = [
        check
        for check in checks
        if serial in check.record.fingerprints
        and (check.campaign.stimulus_unit, check.campaign.output_unit) == units
        and not excluded(check.points[serial]).all()
    ]
    now = fingerprint(unit, table) if own and table else None
    counting = [check for check in own if check.record.fingerprints[serial] == now]
    if campaign and counting:
        # The error was last measured on that bench, so its uncertainty is the one that counts.
        campaign = campaign.model_copy(update={"bench": counting[-1].campaign.bench})
    evidence = Evidence(
        campaign,
        table,
        tuple(check.points[serial] for check in counting),
        tuple(check.points[serial] for check in own if check.record.fingerprints[serial] != now),
    )
    return evidence, [check.folder for check in counting]


def _concerning(calibration: Calibration, exclusions: Sequence[Exclusion]) -> tuple[Exclusion, ...]:
    """A folder that was used again for other data keeps exclusions that are not about them."""
    points = {each.unit.serial: each for each in points_in(calibration)}
    return tuple(
        exclusion
        for exclusion in exclusions
        if exclusion.verification
        or any(p.serial in points and holds(points[p.serial], p) for p in exclusion.points)
    )


def _named(serials: Sequence[str]) -> str:
    more = f" and {len(serials) - 8} more" if len(serials) > 8 else ""
    return f"unit{'s' * (len(serials) > 1)} {', '.join(serials[:8])}{more}"
