"""Numbers and units as the pages print them."""

import math
import re
from datetime import UTC, datetime

from soakcal.core.estimate import Estimate, round_to_uncertainty
from soakcal.core.units import symbol


def with_minus(text: str) -> str:
    return re.sub(r"(?<!e)-", "−", text)


def significant(value: float | None, figures: int = 2) -> str:
    """Trailing zeros stay, as they count."""
    if value is None or not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    place = int(f"{value:.{figures - 1}e}".partition("e")[2]) - figures + 1
    if not -9 < place < 7:
        return with_minus(f"{value:.{figures - 1}e}")
    return with_minus(f"{round(value, -place):.{max(-place, 0)}f}")


def rounded(value: float | None, uncertainty: float | None) -> str:
    """To the place of the uncertainty's second figure, or to six figures without one."""
    if value is None or not math.isfinite(value):
        return "–"
    if uncertainty and math.isfinite(uncertainty):
        return with_minus(round_to_uncertainty(value, abs(uncertainty))[0])
    return plain(value)


def plain(value: float | None, style: str = ".6g") -> str:
    if value is None or not math.isfinite(value):
        return "–"
    return with_minus(format(value, f"z{style}"))


def estimate(value: Estimate | None) -> str:
    """With its 95 % half-width where it has one, and otherwise rounded to its standard error."""
    if value is None:
        return "–"
    return with_minus(str(value)) if value.ci95 else rounded(value.estimate, value.se)


def interval(value: Estimate) -> str:
    if value.ci95 is None:
        return "no interval"
    return " to ".join(rounded(limit, value.ci95[1] - value.estimate) for limit in value.ci95)


def standard_error(value: Estimate) -> str:
    return ("≥ " if value.se_is_lower_bound else "") + significant(value.se)


def labelled(quantity: str, unit: str) -> str:
    """A heading, for data that may have no unit."""
    return f"{quantity}, {symbol(unit)}" if unit else quantity


def measured(number: str, unit: str) -> str:
    return f"{number} {symbol(unit)}" if unit else number


def per(top: str, *bottom: str) -> str:
    return " per ".join(symbol(unit) for unit in (top, *bottom))


def stamp(utc: str) -> str:
    return f"{datetime.fromisoformat(utc).astimezone(UTC):%Y-%m-%d %H:%M}"
