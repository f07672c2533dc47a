"""Everything that follows from a run's journal."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from soakcal.api.judge import assess_folder, refused_units
from soakcal.api.lots import lot_of_run
from soakcal.api.points_csv import write_points
from soakcal.api.report import save_report
from soakcal.api.stored import load_calibration, save_calibration
from soakcal.assessment import Assessment
from soakcal.calibration.fit import calibrate
from soakcal.calibration.results import Calibration
from soakcal.config.export import ExportSettings
from soakcal.core.errors import InputError
from soakcal.exporter import Export, export_tables


@dataclass(frozen=True)
class Results:
    folder: Path
    calibration: Calibration
    assessment: Assessment
    exports: tuple[Export, ...] = ()
    """Those that this call wrote."""
    unwritten: tuple[str, ...] = ()
    """Why each file that could not be written was not."""

    @property
    def ok(self) -> bool:
        """Whether every unit was fitted, failed no judgement and has its tables, all written."""
        skipped = any(export.skipped for export in self.exports)
        return not (
            self.calibration.unfitted or self.assessment.failed or skipped or self.unwritten
        )


def write_results(folder: Path) -> Results:
    """Fit the run, with any model and reference temperature that it was last fitted with."""
    lot, model = lot_of_run(folder), None
    with suppress(InputError):
        earlier = load_calibration(folder)
        if earlier.units and earlier.campaign == lot.campaign:
            reference = earlier.units[0].surface.reference_temperature
            lot, model = replace(lot, reference_temperature=reference), earlier.model
    return publish(calibrate(lot, model), folder)


def publish(calibration: Calibration, folder: Path, *, tables: bool = True) -> Results:
    """Write each result, whatever becomes of the others."""
    unwritten: list[str] = []
    with noting(unwritten):
        save_calibration(calibration, folder)
    with noting(unwritten):
        write_points(calibration, folder)
    exports = []
    if tables:
        settings, refused = (
            ExportSettings.of(calibration.campaign),
            refused_units(calibration, folder),
        )
        for target in settings.targets:
            with noting(unwritten):
                out = folder / "tables" / target
                exports.append(export_tables(calibration, target, settings, out, refused))
    return replace(with_report(calibration, folder, unwritten), exports=tuple(exports))


def with_report(calibration: Calibration, folder: Path, unwritten: list[str]) -> Results:
    """Judge the folder as it now stands, and write its report."""
    assessment = assess_folder(calibration, folder)
    with noting(unwritten):
        save_report(calibration, assessment, folder)
    return Results(folder, calibration, assessment, unwritten=tuple(unwritten))


@contextmanager
def noting(unwritten: list[str]) -> Iterator[None]:
    """On Windows, a file that Excel has open cannot be replaced."""
    try:
        yield
    except InputError as error:
        unwritten.append(str(error))
