"""How a run, a verification or an exclusion ended, in the terminal."""

from typing import NoReturn

import click

from soakcal.api.results import Results
from soakcal.assessment.store import to_json as assessment_json
from soakcal.calibration.store import to_json
from soakcal.cli.output import listener_optional, print_json, print_notes
from soakcal.cli.summary import print_calibration
from soakcal.cli.verdicts import print_verdicts
from soakcal.core.errors import BenchError


def finish(results: Results, as_json: bool) -> NoReturn:
    """Print the results, and exit with the status that they call for."""
    with listener_optional():
        _tell(results, as_json)
    if results.unwritten:
        raise SystemExit(BenchError.exit_status)
    raise SystemExit(0 if results.ok else 1)


def _tell(results: Results, as_json: bool) -> None:
    if as_json:
        outcome = {"ok": results.ok, "unwritten": results.unwritten}
        print_json(
            to_json(results.calibration)
            | outcome
            | {"assessment": assessment_json(results.assessment)}
        )
    else:
        _print(results)
    for problem in results.unwritten:
        click.echo(f"Error: {problem}", err=True)
    if results.unwritten:
        click.echo(f"No measurement is lost. {_remedy(results)}", err=True)


def _print(results: Results) -> None:
    print_calibration(results.calibration, results.assessment)
    print_verdicts(results.assessment)
    told = {
        *results.assessment.failed,
        *(u.points.unit.serial for u in results.calibration.unfitted),
    }
    for export in results.exports:
        skipped = (f"unit {s}: {why}" for s, why in export.skipped.items() if s not in told)
        print_notes(f"No {export.target} table", skipped)
    print_notes("Note", dict.fromkeys(note for each in results.exports for note in each.notes))
    if any(export.units for export in results.exports):
        but = ", for the other units" if told else ""
        click.echo(f"Tables{but}: {results.folder / 'tables'}")
    click.echo(f"Report: {results.folder / 'report.html'}")


def _remedy(results: Results) -> str:
    if results.calibration.campaign:
        return "The `soakcal run` command of this folder writes its results again."
    return "The `soakcal fit` command of this folder writes its results again."
