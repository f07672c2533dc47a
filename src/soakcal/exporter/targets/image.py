"""An EEPROM image per unit, as raw bytes, Intel HEX or S-records. The docs give the layout."""

import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from soakcal.core.errors import InputError
from soakcal.core.files import read_bytes
from soakcal.exporter.folder import MAX_BYTES
from soakcal.exporter.table import Table
from soakcal.exporter.targets.bundle import Bundle, Entry, Files, Manifest, Tables, read_text
from soakcal.exporter.targets.rendering import render
from soakcal.exporter.targets.source_code import evaluator_files

FORMATS = ("bin", "hex", "srec")
_MAGIC, _VERSION = b"SKCL", 1
_HEAD = "4s BBB 5B I I 8s 5f"
"""Magic; version, byte order, simulated; counts; length; text length; identity; limits."""
_HEAD_BYTES = struct.calcsize("<" + _HEAD)
_ORDERS = "<>"


def length(table: Table, texts: Sequence[str]) -> int:
    return _HEAD_BYTES + 4 * len(table.numbers()) + len(_text(texts)) + 4


def write(bundle: Bundle) -> Files:
    target, base = bundle.export.target, bundle.settings.base_address
    files: dict[str, str | bytes] = {}
    for entry in bundle.entries:
        data = _pack(entry, bundle.settings.byte_order == "big", bundle.export.simulated)
        if base + len(data) > 2**32:
            raise InputError(f"an image of {len(data)} bytes at {base:#x} passes the last address")
        files[f"{entry.about.name}.{target}"] = _encode(data, target, base, entry.about.name)
    most = max((len(entry.table.numbers()) for entry in bundle.entries), default=1)
    loader = {f"soakcal_load.{end}": render(f"load.{end}", bundle, most=most) for end in "hc"}
    return files | evaluator_files(bundle, []) | loader


def read(folder: Path, manifest: Manifest) -> Tables:
    paths = (folder / f"{unit['name']}.{manifest['target']}" for unit in manifest["units"])
    return {
        path.stem: _unpack(_decode(path), path.name, unit["serial"])
        for path, unit in zip(paths, manifest["units"], strict=True)
    }


def _text(texts: Sequence[str]) -> bytes:
    """Each ends in a zero byte, and further zeros fill up the last word."""
    joined = "".join(text.replace("\0", "\\0") + "\0" for text in texts).encode()
    return joined + bytes(-len(joined) % 4)


def _pack(entry: Entry, big_endian: bool, simulated: bool) -> bytes:
    about, table, order = entry.about, entry.table, _ORDERS[big_endian]
    text = _text((about.serial, about.raw_unit, about.temperature_unit, about.value_unit))
    head = struct.pack(
        order + _HEAD,
        *(_MAGIC, _VERSION, big_endian, simulated, *table.counts(), about.bytes, len(text)),
        *(bytes.fromhex(about.identity), *table.limits()),
    )
    body = head + table.numbers().astype(order + "f4").tobytes() + text
    return body + struct.pack(order + "I", zlib.crc32(body))


def _unpack(data: bytes, name: str, serial: str) -> Table:
    order = _ORDERS[data[5:6] == b"\1"]
    if len(data) < _HEAD_BYTES or data[-4:] != struct.pack(order + "I", zlib.crc32(data[:-4])):
        raise ValueError(f"{name} fails its CRC")
    head = struct.unpack_from(order + _HEAD, data)
    if head[:2] != (_MAGIC, _VERSION):
        raise ValueError(f"{name} is no image of version {_VERSION}")
    text_start = len(data) - 4 - head[10]
    if not data.startswith(_text([serial]).rstrip(b"\0") + b"\0", text_start):
        raise ValueError(f"{name} is the image of another unit")
    numbers = np.frombuffer(data[_HEAD_BYTES:text_start], order + "f4")
    return Table.from_numbers(head[4:9], np.array(head[12:]), numbers)


def _encode(data: bytes, target: str, base: int, name: str) -> str | bytes:
    if target == "bin":
        return data
    import bincopy

    records = bincopy.BinFile()
    records.add_binary(data, address=base)
    if target == "hex":
        return str(records.as_ihex(16))
    # Programmers expect a header and an end record, which bincopy writes only for these.
    records.header, records.execution_start_address = name, base
    return str(records.as_srec(16))


def _decode(path: Path) -> bytes:
    if path.suffix == ".bin":
        return read_bytes(path, MAX_BYTES)
    import bincopy

    records = bincopy.BinFile()
    try:
        (records.add_ihex if path.suffix == ".hex" else records.add_srec)(read_text(path))
    except bincopy.Error as error:
        raise ValueError(f"{path.name}: {error}") from None
    return b"".join(bytes(segment.data) for segment in records.segments)
