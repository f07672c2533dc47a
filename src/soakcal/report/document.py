"""`report.html`: one file that works offline."""

from pathlib import Path

import jinja2

from soakcal.assessment import Assessment
from soakcal.calibration.results import Calibration


def render_report(calibration: Calibration, assessment: Assessment, run: Path | None) -> str:
    """`run` is the folder with the journal, where there is one."""
    templates = jinja2.Environment(loader=jinja2.PackageLoader("soakcal.report"), autoescape=True)
    units = list(zip(calibration.units, assessment.units, strict=True))
    return templates.get_template("report.html.j2").render(calibration=calibration, units=units)
