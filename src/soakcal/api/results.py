"""Everything that follows from a run's journal."""

from dataclasses import dataclass
from pathlib import Path

from soakcal.api.export import export_settings
from soakcal.api.judge import assess_folder, refused_units
from soakcal.api.lots import lot_of_run, write_points
from soakcal.api.report import save_report
from soakcal.api.stored import save_calibration
from soakcal.assessment import Assessment
from soakcal.calibration.fit import calibrate
from soakcal.calibration.results import Calibration
from soakcal.exporter import Export, export_tables


@dataclass(frozen=True)
class Results:
    folder: Path
    calibration: Calibration
    assessment: Assessment
    exports: tuple[Export, ...]

    @property
    def ok(self) -> bool:
        """Whether every unit was fitted, failed no judgement and has its tables."""
        skipped = any(export.skipped for export in self.exports)
        return not (self.calibration.unfitted or self.assessment.failed or skipped)


def write_results(folder: Path) -> Results:
    lot = lot_of_run(folder)
    write_points(lot, folder)
    calibration = calibrate(lot)
    save_calibration(calibration, folder)
    settings, refused = export_settings(calibration), refused_units(calibration, folder)
    exports = tuple(
        export_tables(calibration, target, settings, folder / "tables" / target, refused)
        for target in settings.targets
    )
    assessment = assess_folder(calibration, folder)
    save_report(calibration, assessment, folder)
    return Results(folder, calibration, assessment, exports)
