"""Refuse wiring that cannot measure the campaign's units."""

from soakcal.config.campaign import Campaign
from soakcal.config.document import Document, Key
from soakcal.config.wiring import Input
from soakcal.core.errors import suggest
from soakcal.core.units import kind_of


def check_wiring(campaign: Campaign, document: Document, bench_document: Document) -> None:
    bench = campaign.bench
    if kind_of(campaign.output_unit) == "bridge output" and not bench.excitation:
        raise document.error(
            ["units", "output"], f"mV/V needs an `excitation` section in {bench_document.path.name}"
        )
    inputs: dict[Key, Input | None] = {
        ("probes", "unit"): bench.probes.unit,
        ("probes", "air"): bench.probes.air,
        ("excitation",): bench.excitation,
        **{("slots", index): slot for index, slot in enumerate(bench.slots)},
    }
    taken = set()
    for key, wired in inputs.items():
        if wired is None:
            continue
        daq, channel = bench.terminal(wired)
        if daq not in bench.daqs:
            raise bench_document.error(key, f"there is no DAQ '{daq}'. {suggest(daq, bench.daqs)}")
        if (daq, channel) in taken:
            raise bench_document.error(key, f"channel {channel} is used twice. Choose a free one")
        taken.add((daq, channel))
