"""The parts wired together: one module per thing that a user asks for."""

from os import PathLike

PathName = str | PathLike[str]
