"""Users' data, from files or from memory, as one kind of table."""

from collections.abc import Mapping
from pathlib import Path

from soakcal.api import PathName
from soakcal.datafiles.read import read_table
from soakcal.datafiles.table import Kind, ReadOptions, Table

Data = PathName


def table_of(data: Data, wanted: Mapping[str, Kind], options: ReadOptions | None = None) -> Table:
    return read_table([Path(data)], wanted, options or ReadOptions())
