"""The campaign's `export` section: which tables a run writes."""

from typing import Literal

from soakcal.config.fields import Percent, Section, Several

Target = Literal["c-float", "csv"]


class ExportSettings(Section):
    targets: Several[Target] = ("c-float", "csv")
    max_error: Percent | None = None
