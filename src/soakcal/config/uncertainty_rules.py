"""Refuse uncertainty figures and verification points that do not fit the campaign."""

from soakcal.config.campaign import Campaign
from soakcal.config.document import Document
from soakcal.core.units import kind_of


def check_uncertainty(campaign: Campaign, document: Document, bench_document: Document) -> None:
    _check_figures(campaign, bench_document)
    unit, wanted = campaign.stimulus_unit, campaign.verify
    for index, stimulus in enumerate(wanted.stimuli or ()):
        if stimulus.kind != kind_of(unit):
            raise document.error(["verify", "stimuli", index], f"write it in {unit}")
    for key, values, tested, name in (
        ("temperatures", wanted.temperatures or (), campaign.temperatures, "degC"),
        ("stimuli", [s.to(unit) for s in wanted.stimuli or ()], campaign.stimulus_points, unit),
    ):
        for index, value in enumerate(values):
            if not min(tested) <= value <= max(tested):
                raise document.error(
                    ["verify", key, index],
                    f"{value:g} {name} is outside what the campaign calibrates. "
                    f"Write a value from {min(tested):g} to {max(tested):g} {name}",
                )


def _check_figures(campaign: Campaign, bench_document: Document) -> None:
    bench, output = campaign.bench, campaign.output_unit
    slots = bench.slots[: len(campaign.units.serials)]
    in_volts = (kind_of(output) == "current" and all(slot.resistor for slot in slots)) or (
        kind_of(output) == "bridge output" and bench.excitation
    )
    fitting = {
        "reference": [campaign.stimulus_unit],
        "daq": [output, "V"] if in_volts else [output],
        "resistor": ["ohm"],
        "excitation": ["V"],
        "probe": ["K"],
        "gradient": ["K"],
    }
    for name, units in fitting.items():
        figure = getattr(bench.uncertainty, name)
        if figure and figure.fixed and figure.fixed.kind not in map(kind_of, units):
            raise bench_document.error(
                ["uncertainty", name, "fixed"], f"write it in {' or '.join(units)}"
            )
