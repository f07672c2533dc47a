"""A table of readings, as the points of each unit."""

from dataclasses import dataclass

import numpy as np

from soakcal.core.points import OK, Points, UnitSpec
from soakcal.datafiles.table import Kind, Table


@dataclass(frozen=True)
class Roles:
    """Which column holds what."""

    stimulus: str
    outputs: tuple[str, ...]
    temperature: str | None = None
    unit: str | None = None
    soak: str | None = None
    time: str | None = None

    def wanted(self) -> dict[str, Kind]:
        kinds: list[tuple[str | None, Kind]] = [
            (self.unit, "text"),
            (self.soak, "text"),
            (self.time, "time"),
            *((name, "number") for name in (self.stimulus, *self.outputs, self.temperature)),
        ]
        return {name: kind for name, kind in kinds if name}


def units_of(table: Table, roles: Roles) -> tuple[Points, ...]:
    table = table.complete()
    columns = table.columns
    serials = columns[roles.unit] if roles.unit else np.array(table.parts)[table.part]
    everything = Points(
        UnitSpec(""),
        columns[roles.stimulus],
        columns[roles.outputs[0]],
        np.full(len(serials), OK),
        temperature=columns.get(roles.temperature or ""),
        time_s=columns.get(roles.time or ""),
        soak=np.unique(columns[roles.soak], return_inverse=True)[1] if roles.soak else None,
    )
    return tuple(
        Points(UnitSpec(serial), **everything.select(serials == serial).columns())
        for serial in dict.fromkeys(serials.tolist())
    )
