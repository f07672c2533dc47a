"""Run a campaign, or resume it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from soakcal.api import PathName
from soakcal.api.measuring import measure_into
from soakcal.api.plan import schedule_for
from soakcal.api.results import Results, write_results
from soakcal.api.verifications import is_finished, verification_folders
from soakcal.api.verify import verify
from soakcal.bench.run import Listener
from soakcal.config import load_campaign


def run(
    campaign: PathName,
    out: PathName,
    *,
    simulate: bool = False,
    seed: int | None = None,
    record: bool = False,
    listener: Listener | None = None,
) -> Results:
    """Measure, fit, export and report into `out`. The same call again resumes."""
    folder, resolved = Path(out), load_campaign(campaign)
    plan = partial(schedule_for, resolved, seed)
    measure_into(
        folder, resolved, plan, simulate=simulate, seed=seed, record=record, listener=listener
    )
    results = write_results(folder)
    verified = any(map(is_finished, verification_folders(folder).values()))
    has_tables = any(export.units for export in results.exports)
    if not resolved.verify.after_run or verified or not has_tables:
        return results
    checked = verify(folder, simulate=simulate, listener=listener)
    unwritten = tuple(dict.fromkeys(results.unwritten + checked.unwritten))
    return replace(checked, exports=checked.exports or results.exports, unwritten=unwritten)
