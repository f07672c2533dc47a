"""Ask the operator at the terminal, without ever waiting for it."""

import os
import signal
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from soakcal.core.errors import BenchError
from soakcal.core.operator import Request

_LONGEST_ANSWER = 200


class ConsoleOperator:
    """Threads do the printing and the reading: a click in a Windows console blocks both."""

    def __init__(self) -> None:
        self._lines: SimpleQueue[str | None] = SimpleQueue()
        self._reading = False
        self._asked = ""

    def ask(self, request: Request) -> None:
        self._asked = request.text
        if self._reading and not self._lines.empty():
            # That was the answer to a request which this one replaces.
            self._lines.get()
            self._reading = False
        _discard_typed_ahead()
        threading.Thread(target=_show, args=(request.text,), daemon=True).start()
        if not self._reading:
            self._reading = True
            threading.Thread(target=lambda: self._lines.put(_read_line()), daemon=True).start()

    def answer(self) -> str | None:
        if self._reading:
            try:
                line = self._lines.get_nowait()
            except Empty:
                return None
            self._reading = False
            if line is not None:
                return line
        raise BenchError(
            "a step needs the operator, but standard input is closed. "
            f"Start the command in a terminal. The step was: {self._asked}"
        )


def _show(text: str) -> None:
    with suppress(OSError, ValueError):
        print(f"\a>>> {text}", file=sys.stderr, flush=True)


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
