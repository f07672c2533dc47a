from pathlib import Path
from typing import Any

import click

from soakcal.cli import options
from soakcal.cli.output import print_json


@click.command("fit")
@click.argument("data", metavar="RUN_OR_FILE...", type=options.PATH, nargs=-1, required=True)
@options.out_option
@click.option("--stimulus", metavar="COL", help="The applied pressure or load.")
@click.option(
    "--output", metavar="COL", multiple=True, help="The reading; repeat it for a column per unit."
)
@click.option("--temperature", metavar="COL", help="Without it, a plain span calibration.")
@click.option("--unit", metavar="COL", help="Serial numbers.")
@click.option("--soak", metavar="COL", help="Without it, soaks are inferred from temperature.")
@click.option("--time", metavar="COL", help="Timestamps or seconds, to allow for drift.")
@click.option("--reference-temperature", type=float, help="In the temperature column's unit.")
@click.option("--model", metavar="FORMULA", help='Terms in S and T, such as "S*T + I(S^2)".')
@options.json_option
def command(data: tuple[Path, ...], out: Path, as_json: bool, **choices: Any) -> None:
    """Calibrate from run folders or data files."""
    from soakcal.api.fit import fit
    from soakcal.calibration.store import to_json

    calibration = fit(data, out, **choices)
    if as_json:
        print_json(to_json(calibration))
    else:
        from soakcal.cli.summary import print_calibration

        print_calibration(calibration)
    raise SystemExit(1 if calibration.unfitted else 0)
