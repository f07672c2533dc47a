"""What a check of the bench found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    message: str
    unit: int | None = None
    """The position of the unit concerned, where the finding is about one unit alone."""
    warning: bool = False
    """Worth a look, but no reason not to run."""
    figures: dict[str, float] | None = None
