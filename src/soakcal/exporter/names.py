"""Serial numbers as identifiers, file names and comments."""

import hashlib
import re

_PLAIN = re.compile(r"[A-Z0-9]+(-[A-Z0-9]+)*")
_LONGEST = 24
_UNSAFE = re.compile(r"[^A-Za-z0-9 .,:_+=%#/()-]")


def name_of(serial: str) -> str:
    """Valid in C, Lua, Structured Text and any file system, whether or not case matters.

    It depends on the serial alone, so a name never passes to another unit when a lot changes.
    A plain serial keeps its spelling. Any other gains a digest, after a prefix of its own.
    """
    if len(serial) <= _LONGEST and _PLAIN.fullmatch(serial):
        return "unit_" + serial.replace("-", "_")
    words = re.findall(r"[A-Za-z0-9]+", serial[:_LONGEST])
    digest = hashlib.sha256(serial.encode(errors="surrogatepass")).hexdigest()[:16]
    return "_".join(["unitx", *words, digest])


def inert(text: str) -> str:
    """Printable ASCII that can end no comment or string in any target's language."""
    return _UNSAFE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)
