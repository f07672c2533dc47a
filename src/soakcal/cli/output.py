"""Print for people, or as JSON for programs."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from soakcal.core.overview import aligned, printable


def print_json(data: object) -> None:
    """In ASCII, so that no console's code page can garble it."""
    from soakcal.core.files import json_bytes

    encoded = json_bytes(data)
    click.echo(encoded if encoded.isascii() else json.dumps(json.loads(encoded)) + "\n", nl=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    click.echo(aligned(header, rows))


def print_notes(label: str, notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"{label}: {printable(note)}")


@contextmanager
def listener_optional() -> Iterator[None]:
    """A closed pipe or terminal must not change the exit status, now or as Python shuts down."""
    try:
        yield
    except OSError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere, stream.fileno())
