"""The user's own uncertainty figures, and how units are judged and verified."""

from soakcal.config.fields import Percent, Section


class BenchUncertainty(Section):
    """The bench file's `uncertainty` section. Figures are expanded, with k = 2."""

    reference: Percent | None = None


class VerifySettings(Section):
    """The campaign's `verify` section."""

    after_run: bool = False
