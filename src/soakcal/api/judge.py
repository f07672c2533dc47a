"""Judge a calibration by what its folder holds."""

from pathlib import Path

from soakcal.assessment import Assessment, assess
from soakcal.calibration.results import Calibration
from soakcal.exporter import read_tables


def assess_folder(calibration: Calibration, folder: Path) -> Assessment:
    """Through the tables in the folder, where it has any."""
    manifests = sorted(folder.glob("tables/*/manifest.json"))
    return assess(calibration, read_tables(manifests[0].parent) if manifests else {})


def refused_units(calibration: Calibration, folder: Path | None) -> dict[str, str]:
    """Why each unit that failed its tolerance must not get a table."""
    return assess(calibration, {}).failed
