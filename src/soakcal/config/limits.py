"""Refuse a campaign whose set points pass a unit's or an instrument's limit."""

from soakcal.config.campaign import Campaign
from soakcal.config.document import Document, Key
from soakcal.config.raw_input import raw_input
from soakcal.core.errors import InputError, suggest
from soakcal.core.units import Quantity, kind_of

_STIMULI = ("pressure", "force", "mass", "strain")
_OUTPUTS = ("current", "voltage", "bridge output", "strain")


def check_limits(campaign: Campaign, document: Document, bench_document: Document) -> None:
    _check_serials(campaign, document)
    _check_kinds(campaign, document, bench_document)
    _check_simulation(campaign, document)
    try:
        raw_input(campaign.output_unit, campaign.export)
    except InputError as error:
        raise document.error(["export"], str(error)) from None
    temperatures: dict[Key, float] = {
        ("temperatures", index): value for index, value in enumerate(campaign.temperatures)
    }
    temperatures["safety", "ambient"] = campaign.safety.ambient
    _check_within(document, temperatures, campaign.temperature_ratings, "degC")
    source_range = campaign.bench.source.range
    stimulus_ratings = {
        "units": campaign.stimulus_rating,
        "source": campaign.in_stimulus_unit(source_range) if source_range else None,
    }
    stimuli: dict[Key, float] = {
        ("stimuli", index): value for index, value in enumerate(campaign.stimulus_points)
    }
    _check_within(document, stimuli, stimulus_ratings, campaign.stimulus_unit)


def _check_serials(campaign: Campaign, document: Document) -> None:
    serials, slots = campaign.units.serials, campaign.bench.slots
    for index, serial in enumerate(serials):
        if serial in serials[:index]:
            raise document.error(
                ["units", "serials", index], f"'{serial}' is listed twice. Give each unit its own"
            )
    if len(serials) > len(slots):
        raise document.error(
            ["units", "serials"],
            f"{len(serials)} units, but the bench has {len(slots)} slots. "
            "Remove units, or add slots to the bench file",
        )


def _check_simulation(campaign: Campaign, document: Document) -> None:
    serials = campaign.units.serials
    for serial in campaign.simulation.units:
        if serial not in serials:
            problem = f"there is no unit '{serial}'. {suggest(serial, serials)}"
            raise document.error(["simulation", "units", serial], problem)
    for index, fault in enumerate(campaign.simulation.faults):
        if wrong := fault.wrong_target(serials, campaign.bench.instruments):
            raise document.error(["simulation", "faults", index, "on"], wrong)


def _check_kinds(campaign: Campaign, document: Document, bench_document: Document) -> None:
    unit, units = campaign.stimulus_unit, campaign.units
    if kind_of(unit) not in _STIMULI:
        raise document.error(["units", "range"], f"write a {', or a '.join(_STIMULI)}, not {unit}")
    if kind_of(campaign.output_unit) not in _OUTPUTS:
        raise document.error(
            ["units", "output"], f"write it in mA, V, mV or mV/V, not {campaign.output_unit}"
        )
    places: list[tuple[Document, Key, tuple[Quantity, ...] | None]] = [
        (document, ("stimuli",), campaign.stimuli),
        (document, ("units", "rated_stimulus"), units.rated_stimulus),
        (bench_document, ("source", "range"), campaign.bench.source.range),
    ]
    for place, key, quantities in places:
        for index, quantity in enumerate(quantities or ()):
            if quantity.kind != kind_of(unit):
                raise place.error(
                    (*key, index),
                    f"{quantity} is not a {kind_of(unit)}, as the units' range is. "
                    f"Write it in {unit}",
                )


def _check_within(
    document: Document,
    set_points: dict[Key, float],
    ratings: dict[str, tuple[float, float] | None],
    unit: str,
) -> None:
    for owner, rating in ratings.items():
        if rating is None:
            continue
        low, high = rating
        rounding = 1e-9 * (high - low)
        for key, value in set_points.items():
            if not low - rounding <= value <= high + rounding:
                raise document.error(
                    key,
                    f"{value:g} {unit} is beyond the limit of the {owner}. "
                    f"Write a value from {low:g} to {high:g} {unit}",
                )
