from pathlib import Path

import click

from soakcal.cli import options
from soakcal.cli.output import print_json


@click.command("report")
@options.folder_argument
@options.json_option
def command(folder: Path, as_json: bool) -> None:
    """Write report.html for a run, finished or not, or for a fit."""
    from soakcal.api.report import write_report

    path = write_report(folder)
    if as_json:
        print_json({"report": str(path)})
    else:
        click.echo(f"Report: {path}")
