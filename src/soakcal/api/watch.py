"""Watch a run from a browser."""

from pathlib import Path

from soakcal.api import PathName
from soakcal.core.errors import InputError
from soakcal.journal import FILE_NAME
from soakcal.report.server import LiveServer


def live_server(folder: PathName, host: str = "127.0.0.1", port: int = 0) -> LiveServer:
    """A server that listens at its `url`, and answers once `serve_forever()` is called."""
    if not (Path(folder) / FILE_NAME).is_file():
        raise InputError(f"{folder}: not a run folder, as it has no {FILE_NAME}")
    if not host:
        raise InputError("--host is empty. Write 0.0.0.0 to let other computers see the page.")
    return LiveServer(Path(folder), host, port)
