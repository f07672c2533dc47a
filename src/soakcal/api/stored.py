"""Save and load `calibration.json`."""

from pathlib import Path

from pydantic_core import from_json

from soakcal.api import PathName
from soakcal.calibration import store
from soakcal.calibration.results import Calibration
from soakcal.core.errors import InputError
from soakcal.core.files import json_bytes, read_bytes, write_whole

_MAX_BYTES = 2**31


def save_calibration(calibration: Calibration, folder: Path) -> Path:
    path = folder / store.FILE_NAME
    write_whole(path, json_bytes(store.to_json(calibration)))
    return path


def load_calibration(path: PathName) -> Calibration:
    """Read a `calibration.json`, or the one in a folder."""
    file = Path(path)
    if file.is_dir():
        file /= store.FILE_NAME
        if not file.exists():
            raise InputError(f"{path} has no {store.FILE_NAME}. `soakcal fit` writes one.")
    try:
        data = from_json(read_bytes(file, _MAX_BYTES).removeprefix(b"\xef\xbb\xbf"))
        if data["format"] > store.FORMAT:
            raise InputError(f"{file} has format {data['format']}. Upgrade soakcal to read it.")
        return store.from_json(data)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{file}: not a calibration as `soakcal fit` writes it: {cause}") from None
