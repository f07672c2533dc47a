"""Temperature calibration of transmitters and strain bridges. See docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from soakcal.core.errors import BenchError, InputError, SoakcalError
from soakcal.core.version import __version__

if TYPE_CHECKING:
    from soakcal.api.apply import apply
    from soakcal.api.export import export
    from soakcal.api.fit import fit
    from soakcal.api.plan import plan
    from soakcal.api.regress import regress
    from soakcal.api.run import run
    from soakcal.api.stored import load_calibration

__all__ = [
    "BenchError",
    "InputError",
    "SoakcalError",
    "__version__",
    "apply",
    "export",
    "fit",
    "load_calibration",
    "plan",
    "regress",
    "run",
]
_HOMES = {"load_calibration": "api.stored"}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'soakcal' has no attribute '{name}'")
    return getattr(import_module(f"soakcal.{_HOMES.get(name, f'api.{name}')}"), name)
