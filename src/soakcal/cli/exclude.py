from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from soakcal.cli import options
from soakcal.cli.output import print_notes

if TYPE_CHECKING:
    from soakcal.assessment.results import Exclusion

_NUMBER = click.IntRange(0)
_MOST_SHOWN = 10


@click.command("exclude")
@options.folder_argument
@click.option("--reason", required=True, help="Why. It is recorded, and printed in the report.")
@click.option("--unit", metavar="SERIAL", multiple=True, help="Without it, every unit.")
@click.option("--soak", metavar="N", type=_NUMBER, help="From 0, as in points.csv.")
@click.option("--step", metavar="N", type=_NUMBER, help="Within that soak, from 0.")
@click.option("--point", metavar="N", type=_NUMBER, help="Among a unit's points, from 0.")
@click.option("--verification", metavar="N", type=_NUMBER, help="Of DIR/verification-N instead.")
@click.option("--undo", metavar="N", type=_NUMBER, help="Take back exclusion N.")
@options.json_option
def command(folder: Path, reason: str, as_json: bool, **choices: Any) -> None:
    """Leave points out, with a reason, and compute the results again."""
    from soakcal.api.exclude import exclude
    from soakcal.cli.results import finish

    results = exclude(folder, reason, **choices)
    if not as_json:
        if choices["undo"] is None:
            _print(results.assessment.exclusions[-1])
        else:
            click.echo(f"Exclusion {choices['undo']} is taken back, and stays on record.")
    finish(results, as_json)


def _print(exclusion: "Exclusion") -> None:
    points = exclusion.points
    names = ("point", "soak", "step", "stimulus", "temperature", "output")
    for point in points[:_MOST_SHOWN]:
        known = (f"{n} {value:.6g}" for n in names if (value := getattr(point, n)) is not None)
        print_notes("Excluded", [f"unit {point.serial}, {', '.join(known)}"])
    click.echo(
        f"Recorded {len(points)} in all. `--undo {exclusion.number}` takes this exclusion back."
    )
