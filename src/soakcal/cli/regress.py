from pathlib import Path
from typing import Literal

import click

from soakcal.cli import options
from soakcal.cli.output import print_json, print_table


@click.command("regress")
@click.argument("file", type=options.PATH)
@click.argument("formula")
@options.decimal_option
@options.sheet_option
@options.json_option
def command(
    file: Path,
    formula: str,
    decimal: Literal["point", "comma"] | None,
    sheet: str | None,
    as_json: bool,
) -> None:
    """Fit any multiple regression, in R's formula notation."""
    from soakcal.api.regress import regress
    from soakcal.datafiles.table import ReadOptions

    result = regress(file, formula, reading=ReadOptions(decimal=decimal, sheet=sheet))
    if as_json:
        print_json(result.to_json())
        return
    rows = [
        [t.name, f"{t.value.estimate:.7g}", f"{t.value.se:.6g}", f"{t.p:.2g}"] for t in result.terms
    ]
    print_table(["Term", "Estimate", "SE", "p"], rows)
    click.echo(f"n = {result.n}, s = {result.residual_sd:.6g}, adjusted R² = {result.r2_adj:.6f}")
