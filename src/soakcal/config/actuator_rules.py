"""Refuse a chamber or a source whose settings do not suit its profile or the campaign."""

from soakcal.config.campaign import Campaign
from soakcal.config.chambers import EspecProfile, ModbusChamberProfile, SimServProfile
from soakcal.config.document import Document
from soakcal.config.sources import ManualSourceProfile, MensorProfile, PaceProfile
from soakcal.core.units import kind_of


def check_actuators(campaign: Campaign, bench_document: Document) -> None:
    _check_chamber(campaign, bench_document)
    _check_source(campaign, bench_document)


def _check_chamber(campaign: Campaign, document: Document) -> None:
    chamber = campaign.bench.chamber
    profile = chamber.profile
    if chamber.by_hand and not campaign.bench.probes.air:
        problem = "a chamber set by hand cannot be read. Add `air` under `probes`"
        raise document.error(["chamber", "profile"], problem)
    outputs = 99 if isinstance(profile, SimServProfile) else 0
    keys = 0
    if isinstance(profile, ModbusChamberProfile):
        outputs = len(profile.outputs.at) if profile.outputs else 0
        keys = len(profile.keys.at) if profile.keys else 0
        if chamber.link_kind == "visa":
            problem = "Modbus needs a serial port such as COM4, or tcp://HOST:502"
            raise document.error(["chamber", "address"], problem)
    for key, highest, fitted in (
        ("switch_on", max(chamber.switch_on, default=0), outputs),
        ("start_key", chamber.start_key or 0, keys),
        ("rs485", chamber.rs485, isinstance(profile, EspecProfile)),
    ):
        if highest > fitted:
            problem = f"has only {fitted}" if fitted else "has no use for it. Remove this line"
            raise document.error(["chamber", key], f"{profile.name} {problem}")


def _check_source(campaign: Campaign, document: Document) -> None:
    source, kind = campaign.bench.source, kind_of(campaign.stimulus_unit)
    profile = source.profile
    if kind != "pressure" and not source.by_hand:
        problem = f"{profile.name} makes pressure, but the units measure {kind}"
        raise document.error(["source", "profile"], problem)
    if source.channel and not isinstance(profile, PaceProfile | MensorProfile):
        raise document.error(["source", "channel"], f"{profile.name} has none. Remove this line")
    weights = isinstance(profile, ManualSourceProfile) and profile.weights
    if source.pressure_type == "absolute" and (weights or kind != "pressure"):
        problem = "only a pressure from a controller or a pump can be absolute"
        raise document.error(["source", "pressure_type"], problem)
    if weights and kind in ("force", "pressure") and source.gravity is None:
        problem = (
            "add the local gravity, as in `gravity: 9.8123 m/s2`. "
            "It changes what weights give by up to 0.3 %"
        )
        raise document.error(["source"], problem)
