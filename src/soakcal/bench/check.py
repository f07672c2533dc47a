"""Catch in a minute what would waste a night."""

import math
from collections.abc import Iterator
from statistics import median

import numpy as np

from soakcal.bench.check_units import judge_at_rest, judge_response
from soakcal.bench.findings import Finding
from soakcal.bench.measure import Measurement, take_point
from soakcal.bench.session import Session
from soakcal.config import Campaign
from soakcal.core.points import OK
from soakcal.core.units import convert, kind_of
from soakcal.drivers.signals import Sample

__all__ = ["Finding", "check_bench"]

_READINGS = 5
_POLL_S = 1.0
_SETTLE_S = 90.0
# Shares of span.
_STEP, _LEAST_STEP, _AGREEMENT = 0.1, 0.02, 0.02
_AIR_AGREEMENT_K = 5.0
_LEAK_PAUSE_S, _LEAK_WATCH_S, _LEAK_LOOKS = 3.0, 10.0, 5
_ATMOSPHERE_PA = 101325.0


def check_bench(session: Session) -> list[Finding]:
    """The session must be connected. A small stimulus is applied, and released again."""
    sample = session.sample()
    if not all(each.ok for each in _references(session, sample)):
        sample = session.sample()
    findings = [*_certificates(session), *_references(session, sample)]
    if not all(each.ok for each in findings):
        # Nothing is applied while a reference is missing.
        return findings + judge_at_rest(session, sample.status)
    findings += _exercise(session, sample)
    session.release()
    return findings


def _certificates(session: Session) -> Iterator[Finding]:
    today = session.clock.utc().date()
    for name, certificate in session.campaign.bench.certificates.items():
        overdue = certificate.overdue(today)
        due = f"{'overdue since' if overdue else 'due'} {certificate.due}"
        message = ", ".join(filter(None, [certificate.number, due if certificate.due else ""]))
        subject = f"certificate of {name.replace('_', ' ')}"
        yield Finding(subject, True, message or "no due date", warning=overdue)


def _references(session: Session, sample: Sample) -> Iterator[Finding]:
    campaign, signals = session.campaign, session.rig.signals
    bench, controller_c = campaign.bench, sample.chamber.air_c
    if sample.chamber.alarm:
        yield Finding("chamber", False, f"alarm: {sample.chamber.alarm}")
    elif not bench.chamber.by_hand and not math.isfinite(controller_c):
        yield Finding("chamber", False, "its own sensor gives no temperature")
    if bench.excitation:
        yield _excitation(session, sample, bench.excitation.nominal)
    for role, reference in signals.references.items():
        subject = str(signals.wiring[role])
        value, status = reference.read(sample.raw, sample.excitation)
        if status != OK:
            yield Finding(
                subject, False, f"{status}. Check its wires, and its entry in the bench file"
            )
        elif role == "reference":
            yield Finding(subject, True, f"{value:.5g} {campaign.stimulus_unit}")
        elif role == "air_probe" and abs(value - controller_c) > _AIR_AGREEMENT_K:
            message = f"{value:.2f} °C, but the chamber says {controller_c:.1f} °C. Is it inside?"
            yield Finding(subject, True, message, warning=True)
        else:
            yield Finding(subject, True, f"{value:.2f} °C")


def _excitation(session: Session, sample: Sample, nominal: float) -> Finding:
    wired = session.rig.signals.wiring.get("excitation")
    if wired is None:
        message = f"not measured. Any departure from {nominal:g} V becomes an error in span"
        return Finding("excitation", True, message, warning=True)
    if math.isnan(sample.excitation):
        volts = sample.raw[wired.daq, wired.channel.number] * wired.input.divider
        return Finding(str(wired), False, f"{volts:.4g} V, not {nominal:g} V. Check the supply")
    return Finding(str(wired), True, f"{sample.excitation:.5g} V")


def _exercise(session: Session, at_rest: Sample) -> list[Finding]:
    # After an interruption the units' temperature may still be drifting, and that is no fault.
    brief = {"readings": _READINGS, "temperature_moves": math.inf}
    settings = session.campaign.measure.model_copy(update=brief)
    points = []
    for stimulus in _levels(session.campaign):
        if problem := _apply(session, stimulus):
            return [problem, *judge_at_rest(session, at_rest.status)]
        points.append(take_point(session, settings))
    first, second = points
    stimulus_finding = _stimulus(session.campaign, first, second)
    leak = _leak(session, second)
    if not stimulus_finding.ok:
        return [stimulus_finding, *leak, *judge_at_rest(session, at_rest.status)]
    return [stimulus_finding, *leak, *judge_response(session, first, second)]


def _levels(campaign: Campaign) -> tuple[float, float]:
    """The campaign's gentlest stimulus, and one a small step from it."""
    low, high = campaign.stimulus_range
    step = _STEP * (high - low)
    first = min(campaign.stimulus_points, key=lambda each: abs(each - _rest(campaign)))
    others = sorted(campaign.stimulus_points, key=lambda each: abs(each - first))
    second = next((each for each in others if abs(each - first) >= 0.999 * step), others[-1])
    # Only the campaign's own loads are known to exist as weights.
    if campaign.bench.source.by_hand or abs(second - first) < step:
        return first, second
    return first, first + math.copysign(step, second - first)


def _rest(campaign: Campaign) -> float:
    """What the reference reads when vented or unloaded."""
    absolute = campaign.bench.source.pressure_type == "absolute"
    return convert(_ATMOSPHERE_PA, "Pa", campaign.stimulus_unit) if absolute else 0.0


def _apply(session: Session, stimulus: float) -> Finding | None:
    campaign = session.campaign
    by_hand, unit = campaign.bench.source.by_hand, campaign.stimulus_unit
    low, high = campaign.stimulus_range
    session.waiting_for = f"the check's stimulus of {stimulus:g} {unit}"
    session.set_stimulus(stimulus)
    deadline_s = session.clock.now() + (math.inf if by_hand else _SETTLE_S)
    while True:
        session.wait(_POLL_S)
        sample = session.sample()
        if sample.source.ready:
            break
        if sample.time_s > deadline_s:
            message = (
                f"at {sample.source.value:.5g} {unit} after {_SETTLE_S:g} s, and not steady at "
                f"{stimulus:g} {unit}. Look for a leak, or a closed or weak supply"
            )
            return Finding("source", False, message)
    if not by_hand and abs(sample.stimulus - stimulus) > _AGREEMENT * (high - low):
        wired = session.rig.signals.wiring.get("reference", "source")
        message = (
            f"reads {sample.stimulus:.5g} {unit} while the source is set to {stimulus:g} {unit}. "
            "Check its range, output and certificate in the bench file"
        )
        return Finding(str(wired), False, message)
    return None


def _stimulus(campaign: Campaign, first: Measurement, second: Measurement) -> Finding:
    unit, (low, high) = campaign.stimulus_unit, campaign.stimulus_range
    moved = f"{first.stimulus:.5g} to {second.stimulus:.5g} {unit}"
    least = min(_LEAST_STEP * (high - low), float(np.ptp(campaign.stimulus_points)) / 2)
    if not abs(second.stimulus - first.stimulus) > least:
        return Finding("stimulus", False, f"the reference moved only from {moved}")
    if "reference disagrees" in first.status + second.status:
        message = f"the reference transducer went from {moved}, far from what was applied"
        return Finding("stimulus", False, message)
    if "reference moved" in first.status + second.status:
        message = (
            "too unsteady to take a point. Look for a leak, a swinging load or a noisy "
            "reference, or raise measure.stimulus_moves"
        )
        return Finding("stimulus", False, message)
    return Finding("stimulus", True, f"stepped from {moved}")


def _leak(session: Session, loaded: Measurement) -> list[Finding]:
    campaign = session.campaign
    bench, unit = campaign.bench, campaign.stimulus_unit
    trapped = loaded.stimulus - _rest(campaign)
    low, high = campaign.stimulus_range
    pressurized = kind_of(unit) == "pressure" and abs(trapped) >= _LEAST_STEP * (high - low)
    if not pressurized or not (bench.source.by_hand or session.hold()):
        return []
    session.waiting_for = "the leak test"
    session.wait(_LEAK_PAUSE_S)
    samples = [session.sample()]
    while len(samples) < _LEAK_LOOKS or samples[-1].time_s - samples[0].time_s < _LEAK_WATCH_S:
        session.wait(_POLL_S)
        samples.append(session.sample())
    # A hand pump reports only what was typed, so there the units themselves are the gauge.
    typed = bench.source.by_hand and not bench.reference
    pressures = [_by_units(session, each, loaded) if typed else each.stimulus for each in samples]
    if not all(map(math.isfinite, pressures)):
        return [Finding("leak test", True, "not done: nothing gave a reading", warning=True)]
    minutes = [(each.time_s - samples[0].time_s) / 60 for each in samples]
    line, covariance = np.polyfit(minutes, np.array(pressures) * (100 / trapped), 1, cov=True)
    loss, doubt = float(-line[0]), 3 * math.sqrt(covariance[0, 0])
    ok = loss - doubt <= campaign.measure.leak
    message = (
        f"loses {max(loss, 0):.2f} % a minute at {loaded.stimulus:.4g} {unit}, and the limit is "
        f"{campaign.measure.leak:g} %{'' if ok else '. There is a leak: check the fittings'}"
    )
    return [Finding("leak test", ok, message, figures={"percent_per_minute": loss})]


def _by_units(session: Session, sample: Sample, loaded: Measurement) -> float:
    changes = [now - then for now, then in zip(sample.outputs, loaded.outputs, strict=True)]
    known = [change for change in changes if math.isfinite(change)]
    return median(known) / session.rig.signals.responses.sensitivity if known else math.nan
