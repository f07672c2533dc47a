"""The ways that people stop or pause a run. They only set a flag: the run acts between steps."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType

from soakcal.journal.control import read_request

_STOPPING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
# Ctrl-Z, or using the terminal from the background, would freeze the run with the heat on.
_FREEZING = ("SIGTSTP", "SIGTTIN", "SIGTTOU")
_CONSOLE_EVENTS = {2: "the console was closed", 5: "the user logged off", 6: "Windows shut down"}
_CONSOLE_GRACE_S = 20.0


class Requests:
    def __init__(self, folder: Path | None = None) -> None:
        self.stop_reason: str | None = None
        self._folder = folder
        self._catching = False
        self._finished = threading.Event()

    def poll(self) -> str | None:
        """`stop`, `pause` or None."""
        request = read_request(self._folder) if self._folder else None
        if request == "stop":
            self._stop("`soakcal stop` was given")
        return "stop" if self.stop_reason else "pause" if request == "pause" else None

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Only the main thread can catch signals. Elsewhere, `soakcal stop` still works."""
        with ExitStack() as undo:
            if threading.current_thread() is threading.main_thread():
                for number in _signals(_STOPPING + _FREEZING):
                    undo.callback(signal.signal, number, signal.getsignal(number) or signal.SIG_DFL)
                undo.callback(setattr, self, "_catching", self._catching)
                self._catching = True
                self.reinstall()
            undo.enter_context(_console_handler(self.on_console_event))
            undo.callback(self._finished.set)
            self._finished.clear()
            yield

    def reinstall(self) -> None:
        """A vendor's VISA library may replace the handlers when it opens an instrument."""
        if not self._catching:
            return
        for number in _signals(_STOPPING):
            under_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                signal.signal(number, self._on_signal)
        for number in _signals(_FREEZING):
            signal.signal(number, signal.SIG_IGN)

    def on_console_event(self, event: int) -> bool:
        """Windows ends the process when this returns, so it waits for the safe state."""
        if event not in _CONSOLE_EVENTS:
            return False
        self._stop(_CONSOLE_EVENTS[event])
        self._finished.wait(_CONSOLE_GRACE_S)
        return True

    def _on_signal(self, number: int, _: FrameType | None) -> None:
        name = signal.Signals(number).name
        self._stop("Ctrl-C was pressed" if name == "SIGINT" else f"{name} was received")

    def _stop(self, reason: str) -> None:
        self.stop_reason = self.stop_reason or reason


def ignore_signals() -> None:
    """For a process that is ending, whose exit status one more signal would replace."""
    for number in _signals(_STOPPING):
        signal.signal(number, signal.SIG_IGN)


def _signals(names: tuple[str, ...]) -> list[signal.Signals]:
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


@contextmanager
def _console_handler(handle: Callable[[int], bool]) -> Iterator[None]:
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        handler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)(handle)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
    else:
        yield
