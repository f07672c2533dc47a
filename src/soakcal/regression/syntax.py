"""R's expression syntax, read into a tree. Nothing here runs as code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from soakcal.core.errors import InputError

_LONGEST = 20_000
_DEEPEST = 300
_PLAIN_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<name>`[^`]+`|{_PLAIN_NAME})|(?P<sign>\*\*|\S)"
)
_BINDING = {"~": 1, "+": 2, "-": 2, "*": 3, "/": 3, ":": 4, "^": 6}
_UNARY_BINDING = 5
# Word and PDF viewers put these where people typed the plain signs.
_SAME_SIGN = {"**": "^", "−": "-", "–": "-", "×": "*"}


@dataclass(frozen=True)
class Node:
    """Two nodes are equal when R would print them alike."""

    text: str
    kind: Literal["number", "name", "call", "brackets", "unary", "binary"] = field(compare=False)
    head: str = field(compare=False)
    """The number, column, function or operator."""
    parts: tuple["Node", ...] = field(default=(), compare=False)
    depth: int = field(default=0, compare=False)

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(node.head for node in self.walk() if node.kind == "name"))


def column_node(name: str) -> Node:
    return Node(name if re.fullmatch(_PLAIN_NAME, name) else f"`{name}`", "name", name)


def parse(text: str) -> Node:
    if len(text) > _LONGEST:
        raise InputError(f"the formula is longer than the limit of {_LONGEST} characters")
    parser = _Parser(text)
    try:
        node = parser.expression()
    except RecursionError:
        raise InputError("the formula's brackets are nested too deeply") from None
    parser.expect("", "an operator such as +")
    return node


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = _TOKEN.finditer(text)
        self._advance()

    def _advance(self) -> None:
        match = next(self._tokens, None)
        self._kind = match and match.lastgroup
        self._word = _SAME_SIGN.get(match[0], match[0]) if match else ""
        self._position = match.start() if match else len(self._text)

    def expect(self, word: str, wanted: str) -> None:
        if self._word != word:
            raise self._unexpected(wanted)
        self._advance()

    def _unexpected(self, wanted: str) -> InputError:
        found = f"'{self._word}' at character {self._position + 1}" if self._word else "its end"
        hint = ""
        if self._word == "|":
            hint = " For a random effect, name its column with --group."
        elif self._word == "=":
            hint = " Write ~ between the response and the terms."
        elif self._word not in ("", ")", *_BINDING):
            hint = " Put a column name with spaces or signs in backticks, as in `Load (kg)`."
        return InputError(
            f"cannot read the formula '{self._text[:200]}': expected {wanted}, not {found}.{hint}"
        )

    def expression(self, weakest: int = 0) -> Node:
        left = self._operand()
        while _BINDING.get(self._word, 0) > weakest:
            sign = self._word
            self._advance()
            right = self.expression(_BINDING[sign] - (sign == "^"))
            gap = "" if sign in "/:^" else " "
            depth = max(left.depth, right.depth) + 1
            if depth > _DEEPEST:
                raise InputError(f"the formula has more than the limit of {_DEEPEST} operators")
            text = f"{left.text}{gap}{sign}{gap}{right.text}"
            left = Node(text, "binary", sign, (left, right), depth)
        return left

    def _operand(self) -> Node:
        kind, word = self._kind, self._word
        if kind not in ("number", "name") and word not in ("(", "+", "-"):
            raise self._unexpected("a column name")
        self._advance()
        if kind == "number":
            return Node(number_text(float(word)), "number", word)
        if word in ("+", "-"):
            inner = self.expression(_UNARY_BINDING)
            return Node(word + inner.text, "unary", word, (inner,), inner.depth + 1)
        if word == "(":
            inner = self._up_to_bracket()
            return Node(f"({inner.text})", "brackets", word, (inner,), inner.depth + 1)
        if self._word != "(":
            return column_node(word.strip("`"))
        if word == "poly":
            raise InputError("write a polynomial out, as in x + I(x^2) + I(x^3), instead of poly()")
        self._advance()
        inner = self._up_to_bracket()
        return Node(f"{word}({inner.text})", "call", word, (inner,), inner.depth + 1)

    def _up_to_bracket(self) -> Node:
        inner = self.expression()
        self.expect(")", "')'")
        return inner


def number_text(value: float) -> str:
    """As R prints it: 15 digits at most, and an exponent only where that is shorter."""
    mantissa, _, exponent = f"{value + 0.0:.14e}".partition("e")
    if not exponent:
        return mantissa
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(len(mantissa.partition(".")[2]) - int(exponent), 0)
    return min(f"{value + 0.0:.{decimals}f}", f"{mantissa}e{exponent}", key=len)
