"""The values of a formula's variables, such as `x`, `log(y)` or `I(1/T)`."""

import operator
from collections.abc import Callable, Mapping

import numpy as np

from soakcal.core.arrays import Floats, Ints
from soakcal.core.errors import InputError, suggest
from soakcal.regression.doubled import Doubled
from soakcal.regression.syntax import Node, number_text

Columns = Mapping[str, np.ndarray]
Rounding = Callable[[Floats], Floats]
"""Applied to every value that is known only to a double's precision."""

_FACTOR_CALLS = ("factor", "as.factor")
_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "log": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
}
_OPERATORS: dict[str, Callable[[Doubled, Doubled], Doubled]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


def is_factor_call(node: Node) -> bool:
    return node.kind == "call" and node.head in _FACTOR_CALLS


def check_arithmetic(variable: Node) -> None:
    for node in variable.walk():
        if node.kind == "binary" and node.head in "~:":
            raise InputError(f"'{node.head}' has no meaning inside {variable.text}")
        if is_factor_call(node):
            raise InputError(f"{variable.text} must be a number, so it cannot use {node.text}")
        if node.kind == "call" and node.head not in ("I", *_FUNCTIONS):
            raise InputError(
                f"formulas have no function '{node.head}'. "
                f"{suggest(node.head, ['I', 'factor', *_FUNCTIONS])} "
                f"If {node.text} is a column's name, put it in backticks."
            )
    if not variable.columns:
        raise InputError(f"{variable.text} uses no column of the data")


def evaluate(node: Node, data: Columns, rounding: Rounding = np.asarray) -> Doubled:
    """Sums, products and whole powers keep extra precision. What cannot be computed is NaN."""
    if node.kind == "number":
        return Doubled(np.array(float(node.head)))
    if node.kind == "name":
        return Doubled(rounding(data[node.head]))
    parts = [evaluate(part, data, rounding) for part in node.parts]
    first, last = parts[0], parts[-1]
    with np.errstate(all="ignore"):
        if node.head == "^":
            if last.high.ndim == 0 and last.high % 1 == 0 and abs(last.high) <= 64:
                return first ** int(last.high)
            return Doubled(rounding(first.high**last.high))
        if node.kind == "binary":
            return _OPERATORS[node.head](first, last)
        if node.head in _FUNCTIONS:
            return Doubled(rounding(_FUNCTIONS[node.head](first.high)))
    return -first if node.head == "-" else first


def jiggle(values: Floats) -> Floats:
    """Change the last three digits, and equal values alike."""
    scrambled = np.atleast_1d(values).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    noise: Floats = np.sin(scrambled.astype(float)).reshape(values.shape)
    return values * (1 + 2e-13 * noise)


def categories(values: np.ndarray) -> tuple[list[str], Ints]:
    """The distinct values as text, in R's order, and each row's position among them."""
    distinct, codes = np.unique(values, return_inverse=True)
    keys = [_level_key(value) for value in distinct.tolist()]
    position = {key: index for index, key in enumerate(sorted(set(keys)))}
    return [key[-1] for key in position], np.array([position[key] for key in keys])[codes]


def _level_key(value: str | float) -> tuple[float, str, str, str]:
    """`2`, `2.0` and 2 are one level. Numbers sort by size, and then text ignoring case."""
    text = str(value)
    try:
        number = float(text)
    except ValueError:
        number = np.inf
    # Serial numbers such as 007, 12E3 or one of 20 digits only look like numbers.
    is_serial = isinstance(value, str) and not _is_plain_decimal(text)
    if np.isfinite(number) and not is_serial:
        text = number_text(number)
        return float(text), "", "", text
    return np.inf, text.casefold(), text.swapcase(), text


def _is_plain_decimal(text: str) -> bool:
    whole, _, fraction = text.lstrip("+-").partition(".")
    digits = whole + fraction
    return digits.isdecimal() and len(digits) <= 15 and (whole == "0" or whole[:1] != "0")
