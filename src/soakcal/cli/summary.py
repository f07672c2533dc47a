"""A calibration in the terminal."""

from collections import defaultdict

import click

from soakcal.assessment import Assessment
from soakcal.calibration.results import Calibration
from soakcal.cli.output import print_notes, print_table
from soakcal.core.units import symbol


def print_calibration(calibration: Calibration, assessment: Assessment | None = None) -> None:
    if calibration.simulated:
        click.echo("SIMULATED data")
    if calibration.units:
        _print_units(calibration, assessment)
    print_notes("Note", calibration.notes)
    warned = defaultdict(list)
    for unit in calibration.units:
        for warning in unit.warnings:
            warned[warning].append(unit.serial)
    for warning, serials in warned.items():
        whom = "" if len(serials) == len(calibration.units) else f" ({', '.join(serials)})"
        print_notes(f"Warning{whom}", [warning])
    unfitted = (f"unit {each.points.unit.serial}: {each.reason}" for each in calibration.unfitted)
    print_notes("Not fitted", unfitted)


def _print_units(calibration: Calibration, assessment: Assessment | None) -> None:
    spec = calibration.units[0].spec
    per = f"{spec.output_unit or 'output'} per {symbol(spec.stimulus_unit) or 'stimulus'}"
    degree = symbol(spec.temperature_unit) or "degree"
    header = ["Unit", f"Sensitivity\n{per}", f"Zero TC\n%FS/{degree}", f"Span TC\n%/{degree}"]
    rows = [
        [u.serial, str(u.sensitivity), str(u.zero_tc_percent or "-"), str(u.span_tc_percent or "-")]
        for u in calibration.units
    ]
    if assessment:
        header += ["Worst error\nbefore, %", "Worst error\nafter, %", "Verdict"]
        for row, each in zip(rows, assessment.units, strict=True):
            row += [f"{each.worst_before:.3f}", f"{each.worst_after:.3f}", each.verdict.outcome]
    print_table(header, rows)
