"""`report.html`: one file that works offline."""

import hashlib
from pathlib import Path

from soakcal.assessment import Assessment
from soakcal.calibration.results import Calibration
from soakcal.journal import FILE_NAME
from soakcal.report.log_plots import log_plots, shared_logs
from soakcal.report.lot_page import LotPage
from soakcal.report.pages import render
from soakcal.report.run_record import read_record
from soakcal.report.unit_page import UnitPage, unused
from soakcal.report.unlike import FEWEST, unlike_the_rest

_RUN = "the run"


def render_report(calibration: Calibration, assessment: Assessment, folder: Path) -> str:
    """`folder` holds the journals of the run and its verifications, where there are any."""
    unlike = unlike_the_rest(calibration.units)
    pages = [
        UnitPage(number, unit, judged, unlike.get(unit.serial, []))
        for number, (unit, judged) in enumerate(
            zip(calibration.units, assessment.units, strict=True), start=1
        )
    ]
    every = [each.points for each in calibration.units] + [u.points for u in calibration.unfitted]
    specs = {points.unit.serial: points.unit for points in every}
    soaks = max((len(set(p.soak.tolist())) for p in every if p.soak is not None), default=0)
    lot = LotPage(pages, len(calibration.unfitted), soaks)
    # A file may have been fitted into a run's folder, and that run's record is not the file's.
    has_run = calibration.campaign and (folder / FILE_NAME).exists()
    folders = {_RUN: folder} if has_run else {}
    folders |= {v.folder.replace("-", " "): folder / v.folder for v in assessment.verifications}
    records = {name: read_record(each) for name, each in folders.items()}
    return render(
        "report.html.j2",
        calibration=calibration,
        assessment=assessment,
        identity=_identity(pages),
        lot=lot,
        specs=specs,
        run=records.get(_RUN),
        records=records,
        simulated=calibration.simulated or any(v.simulated for v in assessment.verifications),
        logs=[
            (lot.who(serials), log, log_plots(log, specs[serials[0]]))
            for log, serials in shared_logs(calibration.logs)
        ],
        fewest=FEWEST,
        unused=unused,
    )


def _identity(pages: list[UnitPage]) -> str:
    """It changes when any unit's points, equation or verdict do, so a reissue can be told."""
    facts = [
        (p.unit.serial, p.unit.identity, [term.digits for term in p.terms], p.judged.verdict)
        for p in pages
    ]
    digest = hashlib.sha256(repr(facts).encode()).hexdigest().upper()
    return "-".join(digest[start : start + 4] for start in (0, 4, 8))
