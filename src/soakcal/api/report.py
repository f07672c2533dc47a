"""Write the report."""

from pathlib import Path

from soakcal.api import PathName
from soakcal.api.judge import assess_folder
from soakcal.api.stored import load_calibration
from soakcal.assessment import Assessment
from soakcal.calibration import store
from soakcal.calibration.results import Calibration
from soakcal.core.files import write_whole
from soakcal.journal import FILE_NAME
from soakcal.report.document import render_report


def write_report(folder: PathName) -> Path:
    """Write `report.html` for a folder that holds a calibration, or a run that has none yet."""
    folder = Path(folder)
    if (folder / FILE_NAME).exists() and not (folder / store.FILE_NAME).exists():
        from soakcal.api.lots import lot_of_run
        from soakcal.calibration.fit import calibrate

        calibration = calibrate(lot_of_run(folder))
    else:
        calibration = load_calibration(folder)
    return save_report(calibration, assess_folder(calibration, folder), folder)


def save_report(calibration: Calibration, assessment: Assessment, folder: Path) -> Path:
    path = folder / "report.html"
    write_whole(path, render_report(calibration, assessment, folder))
    return path
