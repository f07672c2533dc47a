"""Write one target's files for a whole calibration."""

import csv
import io
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import jinja2

from soakcal.calibration.results import Calibration
from soakcal.config.export import ExportSettings, Target
from soakcal.core.files import json_bytes, spreadsheet_text, write_whole
from soakcal.exporter.rows import Rows, smallest_rows


@dataclass(frozen=True)
class ExportedUnit:
    serial: str
    symbol: str
    bytes: int
    max_error: float
    """Table against model, in percent of span."""
    table: Rows


@dataclass(frozen=True)
class Export:
    target: str
    simulated: bool
    units: tuple[ExportedUnit, ...]
    skipped: dict[str, str]
    """Why each unit that has no table was skipped, by serial number."""


def export_tables(
    calibration: Calibration,
    target: Target,
    settings: ExportSettings,
    out: Path,
    refused: Mapping[str, str],
) -> Export:
    """`refused` gives the reason for each unit that must not get a table."""
    units = []
    skipped = {each.points.unit.serial: each.reason for each in calibration.unfitted} | dict(
        refused
    )
    for number, unit in enumerate(calibration.units, start=1):
        if unit.serial in skipped:
            continue
        budget = settings.max_error or (unit.spec.tolerance_percent or 0.1) / 10
        if found := smallest_rows(unit, budget):
            table, error = found
            size = 32 + 4 * sum(map(len, table.coefficients))
            units.append(ExportedUnit(unit.serial, f"soakcal_unit_{number}", size, error, table))
        else:
            skipped[unit.serial] = f"no table meets the budget of {budget:g} % of span"
    export = Export(target, calibration.simulated, tuple(units), skipped)
    for name, text in (_csv_files if target == "csv" else _c_files)(export).items():
        write_whole(out / name, text)
    write_whole(out / "manifest.json", json_bytes(asdict(export), indent=1))
    return export


def _c_files(export: Export) -> dict[str, str]:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("soakcal.exporter"))
    names = ("soakcal.h", "soakcal.c")
    return {name: templates.get_template(f"{name}.j2").render(export=export) for name in names}


def _csv_files(export: Export) -> dict[str, str]:
    text = io.StringIO()
    writer = csv.writer(text)
    for unit in export.units:
        writer.writerows([spreadsheet_text(unit.serial), *row] for row in unit.table.coefficients)
    return {"tables.csv": text.getvalue()}
