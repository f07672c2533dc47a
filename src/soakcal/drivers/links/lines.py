"""Commands and replies as lines of text."""

import re

from soakcal.config.bench import InstrumentSettings
from soakcal.drivers.links.base import Link, Wire

_UNIT_SIGNS = "°µ²³±".encode("latin-1")


class LineLink(Link):
    def __init__(self, name: str, settings: InstrumentSettings, wire: Wire) -> None:
        super().__init__(name, settings, wire)
        terminator = settings.reply_terminator or settings.profile.reply_terminator
        # Whether a line ends in CR, LF or both is often a setting on the instrument's panel.
        self._ending = re.compile(
            re.escape(terminator.encode("latin-1")) if terminator.strip("\r\n") else rb"[\r\n]"
        )

    def write(self, command: str) -> None:
        with self._attempting(f"cannot send {command}"):
            self._send((command + self._settings.profile.send_terminator).encode("latin-1"))

    def query(self, command: str) -> str:
        self.write(command)
        with self._attempting(f"no reply to {command}"):
            received, chunks = b"", self._chunks()
            while not (end := self._ending.search(received)):
                received = (received + next(chunks)).lstrip(b"\r\n")
        reply = received[: end.start()]
        with self._attempting(f"bad reply to {command}"):
            self._expect_nothing(received[end.end() :])
            if command.isascii() and _has_noise(reply):
                raise ValueError(f"garbled: {reply[:200]!r}")
            self._prove_in_step()
        return reply.decode("latin-1").strip("\r\n")


def _has_noise(reply: bytes) -> bool:
    """Noise on a line, like a wrong baud rate, gives bytes that no text holds."""
    strays = reply.decode("utf-8", "surrogateescape").encode("utf-8", "ignore") != reply
    return b"\0" in reply or (strays and not reply.translate(None, _UNIT_SIGNS).isascii())
