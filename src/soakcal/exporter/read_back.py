"""Read exported tables back from their files."""

import json
from pathlib import Path
from typing import Protocol

from soakcal.core.arrays import Floats, Ints
from soakcal.exporter.rows import Rows


class Compensator(Protocol):
    def apply(self, raw: Floats, temperature: Floats, /) -> tuple[Floats, Ints]:
        """Stimuli and flags in the target's arithmetic, from the calibration's own output unit."""


def read_tables(folder: Path) -> dict[str, Compensator]:
    """By serial number, from the folder of one target."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    return {unit["serial"]: Rows(**unit["table"]) for unit in manifest["units"]}
