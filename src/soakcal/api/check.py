"""Check a bench's instruments and wiring."""

from soakcal.api import PathName
from soakcal.api.rigs import open_rig
from soakcal.bench.check import Finding, check_bench
from soakcal.bench.session import Session
from soakcal.config import load_campaign


def check(campaign: PathName, *, simulate: bool = False) -> list[Finding]:
    resolved = load_campaign(campaign)
    with open_rig(resolved, simulate) as rig:
        session = Session(resolved, rig, lambda kind, **fields: fields)
        found = [Finding(name, True, identity) for name, identity in session.connect().items()]
        return found + check_bench(session)
