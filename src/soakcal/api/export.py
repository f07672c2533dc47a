"""Export compensation tables."""

from pathlib import Path

from soakcal.api import PathName
from soakcal.api.judge import refused_units
from soakcal.api.stored import load_calibration
from soakcal.calibration.results import Calibration
from soakcal.config.export import ExportSettings, Target
from soakcal.exporter import Export, export_tables


def export(
    calibration: Calibration | PathName,
    target: Target,
    out: PathName,
    *,
    max_error: float | None = None,
) -> Export:
    """Write a table per unit into `out`. `max_error` is in percent of span."""
    folder = None
    if not isinstance(calibration, Calibration):
        folder, calibration = Path(calibration), load_calibration(calibration)
    settings = export_settings(calibration)
    if max_error is not None:
        settings = settings.model_copy(update={"max_error": max_error})
    refused = refused_units(calibration, folder)
    return export_tables(calibration, target, settings, Path(out), refused)


def export_settings(calibration: Calibration) -> ExportSettings:
    return ExportSettings.model_validate((calibration.campaign or {}).get("export", {}))
