from pathlib import Path

import click

from soakcal.cli import options


@click.command("run")
@options.campaign_argument
@options.out_option
@options.simulate_option
@options.seed_option
@options.json_option
def command(campaign: Path, out: Path, simulate: bool, seed: int | None, as_json: bool) -> None:
    """Run, fit, export and report. The same command again resumes."""
    from soakcal.api.run import run
    from soakcal.cli.progress import show_progress
    from soakcal.cli.results import finish

    finish(run(campaign, out, simulate=simulate, seed=seed, listener=show_progress), as_json)
