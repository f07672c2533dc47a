"""Apply a stimulus, and wait until it has settled."""

from soakcal.bench.session import Session
from soakcal.core.errors import BenchError

_POLL_S = 3.0
_TIMEOUT_S = 600.0


def apply_stimulus(session: Session, stimulus: float) -> None:
    campaign = session.campaign
    label = f"{stimulus:g} {campaign.stimulus_unit}"
    session.waiting_for = f"the stimulus to settle at {label}"
    session.set_stimulus(stimulus)
    deadline_s = session.clock.now() + _TIMEOUT_S
    while not session.sample().source.ready:
        if session.clock.now() > deadline_s and not campaign.bench.source.by_hand:
            raise BenchError(f"the stimulus did not settle at {label}. Look for a leak.")
        session.wait(_POLL_S)
