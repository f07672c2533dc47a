"""What went other than planned, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from soakcal.core.units import format_duration
from soakcal.journal.lines import Event


@dataclass(frozen=True)
class Incident:
    t: float
    utc: str
    kind: str
    text: str


def incident_of(event: Event, serials: Sequence[str]) -> Incident | None:
    text = _describe(event, serials)
    return Incident(event["t"], event["utc"], event["event"], text) if text else None


def _describe(event: Event, serials: Sequence[str]) -> str | None:
    match event:
        case {"event": "link_fault", "error": error}:
            return f"Link fault: {error}"
        case {"event": "reconnected", "instrument": name, "tries": tries, "gap_s": gap_s}:
            return f"{name} was set up again after {format_duration(gap_s)}, on try {tries}"
        case {"event": "soak_abandoned", "soak": soak, "reason": reason}:
            return f"Soak {soak + 1} starts again, as {reason}"
        case {"event": "unit_out", "unit": unit, "reason": reason}:
            return f"Unit {serials[unit]} is left out: {reason}"
        case {"event": "unit_back", "unit": unit}:
            return f"Unit {serials[unit]} reads well again, and takes part from this soak on"
        case {"event": "redo", "soak": soak, "step": step}:
            return f"The operator asked for step {step + 1} of soak {soak + 1} again"
        case {"event": "warning", "text": text}:
            return str(text)
        case {"event": "probe_doubted", "reason": reason}:
            return f"The unit probe is in doubt: {reason}"
        case {"event": "paused"}:
            return "Paused"
        case {"event": "continued"}:
            return "Went on after the pause"
        case {"event": "stopped", "reason": reason}:
            return f"Stopped: {reason}"
        case {"event": "safe", "confirmed": False, "problems": problems}:
            return "The safe state was NOT confirmed: " + "; ".join(problems)
        case {"event": "resumed", "was_safe": was_safe, "changes": changes}:
            after = "Resumed" if was_safe else "Resumed, with the bench not known to be safe"
            return "; ".join([after, *changes])
    return None
