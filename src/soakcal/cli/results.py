"""How a run ended, in the terminal."""

import click

from soakcal.api.results import Results
from soakcal.calibration.store import to_json
from soakcal.cli.output import print_json, print_notes
from soakcal.cli.summary import print_calibration


def finish(results: Results, as_json: bool) -> None:
    """Print the results, and exit with the status that they call for."""
    if as_json:
        print_json(to_json(results.calibration) | {"ok": results.ok})
    else:
        print_calibration(results.calibration, results.assessment)
        for export in results.exports:
            skipped = (f"unit {serial}: {why}" for serial, why in export.skipped.items())
            print_notes(f"No {export.target} table", skipped)
        click.echo(f"Tables: {results.folder / 'tables'}\nReport: {results.folder / 'report.html'}")
    raise SystemExit(0 if results.ok else 1)
