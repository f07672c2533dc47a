"""SCPI as instruments parse it: short and long forms, joined commands, an error queue."""

import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache

from soakcal.simulator.device import LineDevice

Handler = Callable[[list[str]], str | None]
_ARGUMENT = re.compile(r"""(?:\([^)]*\)|"[^"]*"|'[^']*'|[^,])+""")
_COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|[^;])+""")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


class ScpiError(Exception):
    def __init__(self, code: int, text: str) -> None:
        self.code, self.text = code, text


class ScpiDevice(LineDevice):
    """Headers are written as in manuals: `[SENSe]:VOLTage[:DC]:NPLC?`, with # for a suffix 1."""

    queue_depth = 10

    def __init__(self, commands: Mapping[str, Handler]) -> None:
        self.errors: list[tuple[int, str]] = []
        self._commands = {"*CLS": lambda _: self.errors.clear(), **commands}
        self._found: dict[str, str] = {}

    def answer(self, line: str) -> str | None:
        replies = []
        for header, arguments in _parse(line):
            try:
                spelling = self._find(header)
                reply = self._commands[spelling](list(arguments))
            except ScpiError as error:
                self.queue(error.code, error.text)
                break
            except IndexError:
                self.queue(-109, "Missing parameter")
                break
            if reply is not None:
                replies.append(self.dress(spelling, reply))
        return ";".join(replies) if replies else None

    def dress(self, spelling: str, reply: str) -> str:
        """A reply as it goes on the wire."""
        return reply

    def queue(self, code: int, text: str) -> None:
        if len(self.errors) < self.queue_depth:
            self.errors.append((code, text))
        else:
            self.errors[-1] = (-350, "Queue overflow")

    def _find(self, header: str) -> str:
        if header not in self._found:
            spelling = next((s for s in self._commands if _pattern(s).fullmatch(header)), None)
            if spelling is None:
                raise ScpiError(-113, "Undefined header")
            self._found[header] = spelling
        return self._found[header]


@lru_cache(maxsize=256)
def _parse(line: str) -> list[tuple[str, list[str]]]:
    """Each command's full header and arguments. One without a colon stays in its branch."""
    commands, branch = [], ""
    for command in filter(None, map(str.strip, _COMMAND.findall(line))):
        header, *rest = command.split(maxsplit=1)
        if not header.startswith("*"):
            header = header if header.startswith(":") else f"{branch}:{header}"
            branch = header.rpartition(":")[0]
        commands.append((header, [each.strip() for each in _ARGUMENT.findall("".join(rest))]))
    return commands


def spelled(spelling: str, text: str) -> bool:
    """Whether the text is the short or the long form of a word such as `VOLTage[:DC]`."""
    return bool(_pattern(spelling).fullmatch(f":{text}"))


@cache
def _pattern(spelling: str) -> re.Pattern[str]:
    if spelling.startswith("*"):
        return re.compile(re.escape(spelling), re.IGNORECASE)
    nodes = re.findall(r"(\[?):?([A-Z0-9]+)([a-z]*)(#?)", spelling)
    pattern = "".join(
        f"(?::{short}(?:{rest})?{'1?' if suffix else ''}){'?' if optional else ''}"
        for optional, short, rest, suffix in nodes
    )
    return re.compile(pattern + (r"\?" if spelling.endswith("?") else ""), re.IGNORECASE)


def to_number(text: str) -> float:
    if not _NUMBER.fullmatch(text):
        raise ScpiError(-104, "Data type error")
    return float(text)


def to_switch(text: str) -> bool:
    if text.upper() not in ("0", "1", "ON", "OFF"):
        raise ScpiError(-224, "Illegal parameter value")
    return text.upper() in ("1", "ON")


def only_one(arguments: list[str]) -> str:
    if len(arguments) > 1:
        raise ScpiError(-108, "Parameter not allowed")
    return arguments[0]


def between(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not low <= to_number(text) <= high:
            raise ScpiError(-222, "Data out of range")
        return to_number(text)

    return parse


def one_of(*spellings: str) -> Callable[[str], str]:
    """Takes a word in its short or its long form, and gives the short one."""

    def parse(text: str) -> str:
        spelling = next((each for each in spellings if spelled(each, text)), None)
        if spelling is None:
            raise ScpiError(-224, "Illegal parameter value")
        return re.sub(r"[a-z]|\[.*", "", spelling)

    return parse


def accepting(parse: Callable[[str], object]) -> Handler:
    """A command whose one argument is checked, and has no effect here."""

    def handle(arguments: list[str]) -> None:
        parse(only_one(arguments))

    return handle


def unquoted(text: str) -> str:
    if len(text) < 2 or text[0] != text[-1] or text[0] not in "'\"":
        raise ScpiError(-151, "Invalid string data")
    return text[1:-1]
