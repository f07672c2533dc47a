"""Ask the operator at the terminal, without ever waiting for it."""

import os
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

from soakcal.core.errors import BenchError
from soakcal.core.operator import Request

_LONGEST_ANSWER = 200
_AFTER_PROGRESS_S = 0.25
"""Progress lines that are on their way get out first, so that the prompt is the last line."""


class ConsoleOperator:
    """Threads do the printing and the reading: a click in a Windows console blocks both."""

    def __init__(self) -> None:
        self._lines: SimpleQueue[tuple[Request | None, str | None]] = SimpleQueue()
        """Each line, or None for the end of input, with the prompt that was showing then."""
        self._asked: Request | None = None
        self._shown: Request | None = None
        self._reader = threading.Lock()

    def ask(self, request: Request) -> None:
        self._asked = request
        timer = threading.Timer(_AFTER_PROGRESS_S, self._converse, [request])
        timer.daemon = True
        timer.start()

    def answer(self) -> str | None:
        while not self._lines.empty():
            shown, line = self._lines.get()
            if shown is None or shown is not self._asked:
                continue
            if line is None:
                # It stays the answer for as long as this request stands.
                self._lines.put((shown, line))
                raise BenchError(
                    "a step needs the operator, but standard input is closed. "
                    f"Start the command in a terminal. The step was: {shown.text}"
                )
            return line
        return None

    def _converse(self, request: Request) -> None:
        if request is not self._asked:
            return
        _discard_typed_ahead()
        self._shown = request
        with suppress(OSError, ValueError):
            if sys.stderr:
                print(f"\a>>> {request.text}", file=sys.stderr, flush=True)
        # The reader of a prompt that this one replaces may still be waiting. It then serves.
        with self._reader:
            if self._shown is request:
                line = _read_line()
                shown, self._shown = self._shown, None
                self._lines.put((shown, line))


def _discard_typed_ahead() -> None:
    """An Enter pressed twice must not confirm a step that has not been done."""
    with suppress(OSError, ValueError):
        if not (sys.stdin and sys.stdin.isatty()):
            return
        if sys.platform == "win32":
            import msvcrt

            while msvcrt.kbhit():
                msvcrt.getwch()
        else:
            import termios

            # A job in the background would be stopped for this.
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
            with suppress(termios.error):
                termios.tcflush(sys.stdin, termios.TCIFLUSH)
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _read_line() -> str | None:
    """None at the end of input. It bypasses sys.stdin, whose lock would hold up the exit."""
    if sys.platform != "win32":
        # A job in the background then gets an error, where it would be stopped with the heat on.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTIN])
    line = b""
    with suppress(OSError, ValueError):
        while sys.stdin and (byte := os.read(sys.stdin.fileno(), 1)):
            if byte == b"\n":
                encoding = os.device_encoding(sys.stdin.fileno()) or "utf-8"
                return line.decode(encoding, "replace").strip()
            line = (line + byte)[:_LONGEST_ANSWER]
    return None
