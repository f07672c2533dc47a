"""The points of a run folder, as a lot to fit and as `points.csv`."""

import csv
import io
from dataclasses import replace
from pathlib import Path

from soakcal.config import Campaign
from soakcal.core.files import spreadsheet_text, write_whole
from soakcal.core.points import Lot
from soakcal.journal import read_history
from soakcal.journal.points import points_of


def lot_of_run(folder: Path) -> Lot:
    history = read_history(folder)
    campaign = Campaign.model_validate(history.campaign)
    units = points_of(history, campaign.unit_specs())
    if len(set(campaign.temperatures)) == 1:
        units = tuple(replace(points, temperature=None) for points in units)
    return Lot(
        campaign.name,
        units,
        (folder.resolve().name,),
        history.simulated,
        campaign.reference_temperature,
        campaign=history.campaign,
    )


def write_points(lot: Lot, folder: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["unit", *lot.units[0].columns(), "simulated"])
    for points in lot.units:
        rows = zip(*(column.tolist() for column in points.columns().values()), strict=True)
        writer.writerows(
            [spreadsheet_text(points.unit.serial), *row, lot.simulated] for row in rows
        )
    write_whole(folder / "points.csv", text.getvalue())
