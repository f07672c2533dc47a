"""What the bench check says of each unit."""

import math
from collections.abc import Sequence

from soakcal.bench.findings import Finding
from soakcal.bench.measure import Measurement
from soakcal.bench.session import Session
from soakcal.core.noise import effective_bits, pooled_noise, snr_db
from soakcal.core.points import OK

# Shares of the nominal response.
_DEAD, _USABLE, _USUAL = 0.1, (0.5, 1.5), (0.9, 1.1)
_ADVICE = {
    "open loop": "No current flows: check the loop's supply and wires",
    "overload": "The signal is beyond the channel's range, or a wire is off",
    "reversed": "Swap its two signal wires",
    "failure low": "The transmitter reports a fault, with 3.6 mA or less",
    "failure high": "The transmitter reports a fault, with 21 mA or more, or the loop is shorted",
    "saturated low": "The loop is at its limit of 3.8 mA: check the unit's zero and range",
    "saturated high": "The loop is at its limit of 20.5 mA: check the unit's zero and range",
    "out of range": "Check its wires, units.output, measure.valid, and a bridge's `unloaded`",
    "no excitation": "Check the bridges' supply",
    "scattered": "Its readings disagree: look for a loose wire",
    "does not respond": "Check that it is connected to the stimulus, and wired to this channel",
}


def judge_at_rest(session: Session, status: Sequence[str]) -> list[Finding]:
    """The faults that show without a stimulus. Saturation may be right for a unit at rest."""
    return [
        _failed(session, unit, state)
        for unit, state in enumerate(status)
        if state != OK and not state.startswith("saturated")
    ]


def judge_response(session: Session, first: Measurement, second: Measurement) -> list[Finding]:
    return [_judge(session, unit, first, second) for unit in range(len(first.status))]


def _judge(session: Session, unit: int, first: Measurement, second: Measurement) -> Finding:
    campaign, signals = session.campaign, session.rig.signals
    if first.status[unit] != OK:
        return _failed(session, unit, first.status[unit], first)
    # A reversed bridge leaves the valid band when the step is large.
    output = _output(session, unit, second)
    expected = signals.responses.sensitivity * (second.stimulus - first.stimulus)
    response = (output - first.outputs[unit]) / expected
    if response <= -_DEAD and math.isfinite(response):
        return _failed(session, unit, "reversed")
    if second.status[unit] != OK:
        return _failed(session, unit, second.status[unit], second)
    if response < _DEAD:
        return _failed(session, unit, "does not respond")
    zero, full = campaign.output_range
    noise = pooled_noise(
        [first.scatter[unit], second.scatter[unit]], [first.count[unit], second.count[unit]]
    )
    figures = {
        "output": first.outputs[unit],
        "response": response,
        "noise": noise,
        "snr_db": snr_db(full - zero, noise),
        "effective_bits": effective_bits(full - zero, noise),
    }
    quality = "SNR {snr_db:.0f} dB, {effective_bits:.1f} effective bits".format_map(figures)
    message = (
        f"{first.outputs[unit]:.5g} {campaign.output_unit}, {100 * response:.0f} % of the nominal "
        f"response, {quality if noise > 0 else 'noise below the resolution'}"
    )
    ok, usual = (low <= response <= high for low, high in (_USABLE, _USUAL))
    if not usual:
        message += ". Check the unit's range, and the slot's entry in the bench file"
    if spikes := first.spikes[unit] + second.spikes[unit]:
        message += f". Spikes rejected: {spikes}"
    warning = ok and (not usual or spikes > 0)
    return Finding(str(signals.wiring[unit]), ok, message, unit, warning, figures)


def _output(session: Session, unit: int, point: Measurement) -> float:
    if point.status[unit] != "out of range":
        return point.outputs[unit]
    outside = (each for each in point.rejected if each["reason"] == "out of range")
    raw = next(each["raw"] for each in outside if each["unit"] == unit)
    return session.rig.signals.gauges[unit].output(raw, point.excitation)


def _failed(session: Session, unit: int, fault: str, point: Measurement | None = None) -> Finding:
    said = fault
    if point and fault == "out of range":
        said += f" at {_output(session, unit, point):.5g} {session.campaign.output_unit}"
    message = ". ".join(filter(None, [said, _ADVICE.get(fault)]))
    return Finding(str(session.rig.signals.wiring[unit]), False, message, unit)
