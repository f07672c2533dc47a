from pathlib import Path

import click

from soakcal.cli import options
from soakcal.cli.output import print_json, print_notes


@click.command("check")
@options.campaign_argument
@options.simulate_option
@options.json_option
def command(campaign: Path, simulate: bool, as_json: bool) -> None:
    """Identify the instruments and check the wiring."""
    from soakcal.api.check import check

    findings = check(campaign, simulate=simulate)
    ok = all(finding.ok for finding in findings)
    if as_json:
        print_json({"ok": ok, "simulated": simulate, "findings": findings})
    else:
        for each in findings:
            print_notes("ok" if each.ok else "FAILED", [f"{each.subject}: {each.message}"])
    raise SystemExit(0 if ok else 3)
