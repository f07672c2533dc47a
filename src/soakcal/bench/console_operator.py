"""Ask the operator at the terminal, without ever waiting for it."""

import sys
import threading
from queue import Empty, SimpleQueue

from soakcal.core.operator import Request


class ConsoleOperator:
    def __init__(self) -> None:
        self._answers: SimpleQueue[str] = SimpleQueue()

    def ask(self, request: Request) -> None:
        threading.Thread(target=self._converse, args=(request,), daemon=True).start()

    def answer(self) -> str | None:
        try:
            return self._answers.get_nowait()
        except Empty:
            return None

    def _converse(self, request: Request) -> None:
        print(request.text, file=sys.stderr, flush=True)
        if line := sys.stdin.readline():
            self._answers.put(line.strip())
