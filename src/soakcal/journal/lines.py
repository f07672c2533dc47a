"""Append events to JSON Lines, and read them back."""

import json
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from soakcal.core.clock import Clock
from soakcal.core.errors import InputError

FILE_NAME = "journal.jsonl"
FORMAT = 1

Event = dict[str, Any]


class Journal:
    """The one writer. `t` counts seconds of the run, and carries on across resumes."""

    def __init__(self, folder: Path, clock: Clock, events: int = 0, elapsed_s: float = 0.0) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = (folder / FILE_NAME).open("ab", buffering=0)
        self._clock = clock
        self._sequence = events
        self._origin = clock.now() - elapsed_s

    def append(self, kind: str, *, sync: bool = True, **fields: Any) -> Event:
        event = {
            "seq": self._sequence,
            "event": kind,
            "t": round(self._clock.now() - self._origin, 3),
            "utc": self._clock.utc().isoformat(timespec="milliseconds"),
            **_without_nan(fields),
        }
        self._file.write(json.dumps(event, separators=(",", ":")).encode() + b"\n")
        if sync:
            os.fsync(self._file.fileno())
        self._sequence += 1
        return event

    def close(self) -> None:
        self._file.close()


def read_events(folder: Path) -> Iterator[Event]:
    path = folder / FILE_NAME
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if not line.endswith(b"\n"):
                return
            try:
                yield json.loads(line)
            except ValueError:
                raise InputError(f"{path}, line {number}: the journal is damaged here") from None


def _without_nan(value: Any) -> Any:
    """JSON has no NaN: a missing reading is null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return value
