"""Check a bench's instruments and wiring."""

from collections.abc import Callable, Iterator

from soakcal.api import PathName
from soakcal.api.rigs import open_rig
from soakcal.bench.check import Finding, check_bench
from soakcal.bench.lock import hold_bench
from soakcal.bench.safe import left_safe
from soakcal.bench.session import Session, StoppedError
from soakcal.bench.shunt import calibrate_shunts, shunted_bridges
from soakcal.config import Campaign, load_campaign
from soakcal.config.shipped import is_shipped
from soakcal.core.errors import BenchError, InputError


def check(
    campaign: PathName,
    *,
    simulate: bool = False,
    shunt: bool = False,
    trace: Callable[[str], None] | None = None,
) -> list[Finding]:
    """Identify the instruments, apply a small stimulus, and leave the source vented or unloaded.

    With `shunt`, the operator is then led through a shunt calibration of each bridge. `trace` is
    given every message to and from an instrument.
    """
    resolved = load_campaign(campaign)
    if shunt and not shunted_bridges(resolved):
        raise InputError(
            f"{campaign}: no bridge has a shunt. Add one to the bench file, as in "
            "`bridge: {resistance: 350 ohm, shunt: 100 kohm}`"
        )
    findings = list(_stand_ins(resolved)) if simulate else []
    with hold_bench(resolved, simulate), open_rig(resolved, simulate, trace=trace) as rig:
        session = Session(resolved, rig, lambda kind, **fields: None)
        try:
            with left_safe(session, chamber=False):
                findings += [_identify(session, name) for name in rig.instruments]
                if all(finding.ok for finding in findings):
                    findings += [*_chamber_limits(session), *check_bench(session)]
                if shunt and all(finding.ok for finding in findings):
                    findings += calibrate_shunts(session)
        except BenchError as error:
            findings.append(Finding("bench", False, " ".join(str(error).split())))
    return findings


def _identify(session: Session, name: str) -> Finding:
    try:
        return Finding(name, True, session.connect_one(name))
    except StoppedError:
        raise
    except BenchError as error:
        return Finding(name, False, str(error))


def _chamber_limits(session: Session) -> Iterator[Finding]:
    low_c, high_c = session.rig.chamber.limits_c
    if beyond := [c for c in session.campaign.temperatures if not low_c <= c <= high_c]:
        message = f"its controller takes only {low_c:g} to {high_c:g} °C, not {beyond[0]:g} °C"
        yield Finding("chamber", False, message)


def _stand_ins(campaign: Campaign) -> Iterator[Finding]:
    for name, settings in campaign.bench.instruments.items():
        if settings.link_kind != "none" and not is_shipped(settings.profile):
            message = "a stand-in served this profile of your own, so its commands went unchecked"
            yield Finding(f"{name} profile {settings.profile.name}", True, message, warning=True)
