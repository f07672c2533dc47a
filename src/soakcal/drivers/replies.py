"""Checks that every driver makes on what an instrument says."""

import math
import re

from soakcal.core.errors import BenchError, LinkError

_OVERLOAD = 9e37


def number(name: str, text: str) -> float:
    """A reading. The overload code becomes infinity."""
    try:
        value = float(text)
    except ValueError:
        raise LinkError(f"{name} sent {text!r} where a number was due") from None
    return math.copysign(math.inf, value) if abs(value) >= _OVERLOAD else value


def expect_identity(name: str, identity: str, pattern: str) -> str:
    if not re.search(pattern, identity):
        raise BenchError(
            f"{name} is the wrong instrument: it says {identity!r}, but its profile expects "
            f"{pattern!r}. Check its address and profile in the bench file."
        )
    return identity


def expect_set_point(name: str, sent: float, read_back: float, resolution: float) -> None:
    if not abs(read_back - sent) <= resolution:
        raise BenchError(f"{name} was set to {sent:g}, but reads back {read_back:g}")
