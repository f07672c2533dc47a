"""What stands behind the verdicts, in the terminal."""

from collections.abc import Iterable

import click

from soakcal.assessment import Assessment
from soakcal.cli.output import print_notes


def print_verdicts(assessment: Assessment) -> None:
    units = assessment.units
    judged = [unit for unit in units if unit.verdict.outcome != "not judged"]
    verified = sum(unit.verification is not None for unit in units)
    if judged:
        passed = sum(unit.verdict.outcome == "pass" for unit in judged)
        sizes = sorted(unit.budget.expanded_percent for unit in judged if unit.budget)
        spread = " to ".join(dict.fromkeys(f"{size:.2g}" for size in (sizes[0], sizes[-1])))
        click.echo(f"{passed} of {len(judged)} judged units pass. Rule: {judged[0].verdict.rule}.")
        click.echo(f"Expanded uncertainty U: {spread} % of span.")
        if verified:
            click.echo(f"{verified} of {len(units)} units were measured anew through their tables.")
        else:
            click.echo("Errors after compensation are predicted until `soakcal verify` has run.")
    lacking = ((u.serial, ", ".join(u.verdict.leaves_out)) for u in judged if u.verdict.leaves_out)
    _print_grouped("The verdict leaves out", lacking, len(units))
    _print_grouped("Note", ((u.serial, note) for u in units for note in u.notes), len(units))
    print_notes("Warning", assessment.warnings)
    print_notes("Failed", (f"unit {serial}: {why}." for serial, why in assessment.failed.items()))


def _print_grouped(label: str, notes: Iterable[tuple[str, str]], units: int) -> None:
    serials: dict[str, list[str]] = {}
    for serial, note in notes:
        serials.setdefault(note, []).append(serial)
    for note, whom in serials.items():
        print_notes(label, [note if len(whom) == units else f"{', '.join(whom)}: {note}"])
