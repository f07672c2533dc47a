"""The small JSON files in which a folder records exclusions and verifications."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter
from pydantic_core import from_json

from soakcal.core.errors import InputError
from soakcal.core.files import json_bytes, read_bytes, write_whole

FORMAT = 1
_MAX_BYTES = 2**28
Record = TypeVar("Record")


def write_record(path: Path, record: object) -> None:
    write_whole(path, json_bytes({"format": FORMAT, "record": record}, indent=1))


def read_record(path: Path, kind: type[Record]) -> Record:
    try:
        data = from_json(read_bytes(path, _MAX_BYTES).removeprefix(b"\xef\xbb\xbf"))
        if data["format"] > FORMAT:
            raise InputError(f"{path} has format {data['format']}. Upgrade soakcal to read it.")
        return TypeAdapter(kind).validate_python(data["record"])
    except (ValueError, LookupError, TypeError) as error:
        cause = " ".join(str(error).splitlines()[:3])
        raise InputError(f"{path}: damaged, or not as soakcal writes it: {cause}") from None
