from pathlib import Path

import click

from soakcal.cli import options
from soakcal.cli.output import print_json, print_table


@click.command("plan")
@options.campaign_argument
@options.seed_option
@options.json_option
def command(campaign: Path, seed: int | None, as_json: bool) -> None:
    """Show the run order, its duration and the design's quality."""
    from soakcal.api.plan import plan
    from soakcal.core.units import format_duration

    schedule = plan(campaign, seed)
    if as_json:
        print_json(schedule.to_json())
        return
    rows = [
        [
            f"{soak.temperature_c:g}",
            format_duration(soak.start_s),
            " ".join(f"{s.stimulus:g}" for s in soak.steps),
        ]
        for soak in schedule.soaks
    ]
    print_table(["°C", "Measuring starts", "Stimuli"], rows)
    click.echo(f"Seed {schedule.seed}, about {format_duration(schedule.duration_s)}")
