import atexit
from pathlib import Path

import click

from soakcal.cli import options


@click.command("run")
@options.campaign_argument
@options.out_option
@options.simulate_option
@options.seed_option
@click.option("--record", is_flag=True, help="Keep the instruments' traffic for `soakcal replay`.")
@options.json_option
def command(
    campaign: Path, out: Path, simulate: bool, seed: int | None, record: bool, as_json: bool
) -> None:
    """Run, fit, export and report. The same command again resumes."""
    from soakcal.api.run import run
    from soakcal.bench.stopping import ignore_signals
    from soakcal.cli.progress import Progress
    from soakcal.cli.results import finish

    atexit.register(ignore_signals)
    with Progress() as progress:
        results = run(campaign, out, simulate=simulate, seed=seed, record=record, listener=progress)
    finish(results, as_json)
