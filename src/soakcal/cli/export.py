from typing import Any

import click

from soakcal.cli import options
from soakcal.cli.output import print_json, print_notes, print_table


@click.command("export")
@click.argument("calibration", metavar="DIR", type=options.PATH)
@click.option("--target", type=click.Choice(["c-float", "csv"]), required=True)
@options.out_option
@click.option("--max-error", type=click.FloatRange(0, min_open=True), metavar="PERCENT_OF_SPAN")
@options.json_option
def command(as_json: bool, **choices: Any) -> None:
    """Write compensation tables."""
    from soakcal.api.export import export

    result = export(**choices)
    if as_json:
        print_json(result)
    else:
        rows = [[unit.serial, str(unit.bytes), f"{unit.max_error:.4f}"] for unit in result.units]
        print_table(["Unit", "Bytes", "Table error, %"], rows)
        print_notes("Skipped", (f"unit {serial}: {why}" for serial, why in result.skipped.items()))
    raise SystemExit(1 if result.skipped else 0)
