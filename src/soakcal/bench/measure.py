"""Take one point: several readings of every unit and reference."""

from dataclasses import dataclass

import numpy as np

from soakcal.bench.session import Session
from soakcal.core.points import OK


@dataclass(frozen=True)
class Measurement:
    """The journal's `point` event holds these fields."""

    stimulus: float
    temperature: float
    outputs: list[float]
    scatter: list[float]
    count: list[int]
    status: list[str]


def measure(session: Session) -> Measurement:
    session.waiting_for = "readings"
    samples = [session.sample() for _ in range(session.campaign.measure.readings)]
    has_probe = session.campaign.bench.probes.unit is not None
    outputs = np.array([sample.outputs for sample in samples])
    return Measurement(
        stimulus=float(np.mean([sample.stimulus for sample in samples])),
        temperature=float(np.mean([s.probe_c if has_probe else s.air_c for s in samples])),
        outputs=outputs.mean(axis=0).tolist(),
        scatter=outputs.std(axis=0, ddof=1).tolist(),
        count=[len(samples)] * outputs.shape[1],
        status=[
            next((status for status in statuses if status != OK), OK)
            for statuses in zip(*(sample.status for sample in samples), strict=True)
        ],
    )
