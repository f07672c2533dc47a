import io
import os
import sys
import time

import pytest

from soakcal.bench.console_operator import ConsoleOperator
from soakcal.core.errors import BenchError
from soakcal.core.operator import Request

REQUEST = Request("Load 5 N", "stimulus", 5)


def wait_for_answer(operator):
    while (answer := operator.answer()) is None:
        time.sleep(0.005)
    return answer


def test_lines_from_a_pipe_are_taken_one_for_each_request_until_it_closes(monkeypatch):
    near, far = os.pipe()
    with os.fdopen(near) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        operator = ConsoleOperator()
        operator.ask(REQUEST)
        assert operator.answer() is None
        os.write(far, b"5.01\r\n\n")
        os.close(far)
        assert wait_for_answer(operator) == "5.01"
        operator.ask(REQUEST)
        assert wait_for_answer(operator) == ""
        operator.ask(REQUEST)
        with pytest.raises(BenchError, match=r"standard input is closed.*Load 5 N"):
            wait_for_answer(operator)


def test_no_standard_input_at_all(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    operator = ConsoleOperator()
    operator.ask(REQUEST)
    with pytest.raises(BenchError):
        wait_for_answer(operator)


def test_an_enter_pressed_too_early_at_a_terminal_confirms_nothing(monkeypatch):
    select = pytest.importorskip("select")
    pytest.importorskip("termios")
    far, near = os.openpty()
    with os.fdopen(near) as stdin, os.fdopen(far, "wb", buffering=0) as keyboard:
        monkeypatch.setattr(sys, "stdin", stdin)
        keyboard.write(b"\n")
        select.select([near], [], [])
        operator = ConsoleOperator()
        monkeypatch.setattr(sys, "stderr", io.StringIO())
        operator.ask(REQUEST)
        while "Load 5 N" not in sys.stderr.getvalue():
            time.sleep(0.005)
        keyboard.write(b"5.02\n")
        assert wait_for_answer(operator) == "5.02"
