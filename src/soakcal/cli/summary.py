"""A calibration in the terminal."""

from typing import TYPE_CHECKING

import click

from soakcal.calibration.results import Calibration

if TYPE_CHECKING:
    from soakcal.assessment import Assessment


def print_calibration(calibration: Calibration, assessment: "Assessment | None" = None) -> None:
    overview = calibration.overview()
    if assessment:
        overview.header.extend(["Worst error\nbefore, %", "Worst error\nafter, %", "Verdict"])
        for row, each in zip(overview.rows, assessment.units, strict=True):
            row += [f"{each.worst_before:.3f}", f"{each.worst_after:.3f}", each.verdict.outcome]
    else:
        overview.header.extend(["Points", "Left-out soak\nrms error, %"])
        for row, unit in zip(overview.rows, calibration.units, strict=True):
            row += [str(unit.n), f"{unit.left_out.rms_percent:.3f}" if unit.left_out else "-"]
    click.echo(overview)
