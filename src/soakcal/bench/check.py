"""Catch in a minute what would waste a night."""

import math
from dataclasses import dataclass

from soakcal.bench.session import Session
from soakcal.core.points import OK


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    message: str
    unit: int | None = None
    """The position of the unit concerned, where the finding is about one unit alone."""


def check_bench(session: Session) -> list[Finding]:
    """The session must be connected."""
    campaign = session.campaign
    sample = session.sample()
    findings = []
    for index, (serial, status) in enumerate(
        zip(campaign.units.serials, sample.status, strict=True)
    ):
        daq, channel = campaign.bench.terminal(campaign.bench.slots[index])
        reading = f"{sample.outputs[index]:.5g} {campaign.output_unit}" if status == OK else status
        subject = f"unit {serial} on {daq} channel {channel}"
        findings.append(Finding(subject, status == OK, reading, index))
    if campaign.bench.probes.unit:
        findings.append(
            Finding("unit probe", math.isfinite(sample.probe_c), f"{sample.probe_c:.2f} °C")
        )
    return findings
