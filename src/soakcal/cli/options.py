"""Arguments and options that several commands take."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)
FOLDER = click.Path(path_type=Path, file_okay=False)

campaign_argument = click.argument("campaign", type=PATH)
folder_argument = click.argument("folder", metavar="DIR", type=FOLDER)
out_option = click.option("--out", metavar="DIR", type=FOLDER, required=True, help="Write here.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
simulate_option = click.option("--simulate", is_flag=True, help="Use the simulated bench.")
seed_option = click.option("--seed", type=click.IntRange(0), help="Seed of the run order.")
decimal_option = click.option(
    "--decimal",
    type=click.Choice(["point", "comma"]),
    help="The decimal mark, where a file leaves it open.",
)
sheet_option = click.option("--sheet", metavar="NAME", help="Read only this sheet of a workbook.")
