"""A folder's verifications: each a subfolder with a journal and, once finished, a record."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from soakcal.api.exclusions import marked
from soakcal.assessment.results import Exclusion
from soakcal.calibration.results import UnitCalibration
from soakcal.config import Campaign
from soakcal.core.points import Points
from soakcal.exporter import Compensator

RECORD_NAME = "verification.json"


@dataclass(frozen=True)
class VerificationRecord:
    """What was verified."""

    utc: str
    target: str
    fingerprints: dict[str, str]
    simulated: bool


@dataclass(frozen=True)
class Verification:
    folder: Path
    record: VerificationRecord
    campaign: Campaign
    simulated: bool
    points: dict[str, Points]


def verification_folder(folder: Path, number: int) -> Path:
    return folder / f"verification-{number}"


def verification_folders(folder: Path | None) -> dict[int, Path]:
    """By number, in order, whether finished or not."""
    names = (path.name for path in folder.glob("verification-*") if path.is_dir()) if folder else ()
    found = (re.fullmatch(r"verification-([1-9][0-9]*)", name) for name in names)
    numbers = sorted(int(match[1]) for match in found if match)
    return {number: verification_folder(folder, number) for number in numbers if folder}


def is_finished(subfolder: Path) -> bool:
    return (subfolder / RECORD_NAME).exists()


def read_verifications(
    folder: Path | None, exclusions: Sequence[Exclusion]
) -> dict[int, Verification]:
    """The finished ones, by number."""
    folders = verification_folders(folder).items()
    return {n: _read(path, n, exclusions) for n, path in folders if is_finished(path)}


def fingerprint(unit: UnitCalibration, table: Compensator) -> str:
    """Changes with the fitted points, the model's terms, or anything that the table answers."""
    raw = unit.points.used().output
    grid = np.meshgrid(
        np.linspace(raw.min(), raw.max(), 65), np.linspace(*unit.region.temperature_range, 65)
    )
    values, _ = table.apply(grid[0].ravel(), grid[1].ravel())
    digest = hashlib.sha256(f"{unit.identity} {unit.surface.powers} {table.target}".encode())
    digest.update(np.asarray(values, "<f4").tobytes())
    return digest.hexdigest()[:16]


def _read(subfolder: Path, number: int, exclusions: Sequence[Exclusion]) -> Verification:
    from soakcal.api.lots import lot_of_run
    from soakcal.api.records import read_record

    lot = lot_of_run(subfolder)
    return Verification(
        subfolder,
        read_record(subfolder / RECORD_NAME, VerificationRecord),
        Campaign.model_validate(lot.campaign),
        lot.simulated,
        {points.unit.serial: points for points in marked(lot.units, exclusions, number)},
    )
