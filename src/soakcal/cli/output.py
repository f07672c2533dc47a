"""Print for people, or as JSON for programs."""

import json
import unicodedata
from collections.abc import Iterable, Sequence

import click


def print_json(data: object) -> None:
    """In ASCII, so that no console's code page can garble it."""
    from soakcal.core.files import json_bytes

    encoded = json_bytes(data)
    click.echo(encoded if encoded.isascii() else json.dumps(json.loads(encoded)) + "\n", nl=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is aligned left and the others right. A heading may have two lines."""
    depth = max(heading.count("\n") for heading in header) + 1
    headings = zip(*([*heading.split("\n"), ""][:depth] for heading in header), strict=True)
    lines = [[printable(cell) for cell in line] for line in (*headings, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    text = []
    for line in lines:
        pads = [" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [
            line[0] + pads[0],
            *(pad + cell for pad, cell in zip(pads[1:], line[1:], strict=True)),
        ]
        text.append("  ".join(cells).rstrip())
    click.echo("\n".join(text))


def print_notes(label: str, notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"{label}: {printable(note)}")


def printable(text: str) -> str:
    """Users' text, with anything that would steer a terminal spelled out."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
