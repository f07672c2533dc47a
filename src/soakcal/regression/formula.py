"""R's model formulas, parsed and never run as code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from soakcal.core.arrays import Floats
from soakcal.core.errors import InputError

_NAME = r"`[^`]+`|[^\W\d][\w.]*"
_FACTOR = re.compile(rf"\s*(?:I\(\s*({_NAME})\s*\^\s*(\d+)\s*\)|({_NAME}))\s*")
Factor = tuple[str, int]


@dataclass(frozen=True)
class Formula:
    response: str
    terms: tuple[tuple[Factor, ...], ...]

    @property
    def columns(self) -> list[str]:
        """The names of the data's columns that the formula needs."""
        names = [self.response, *(name for term in self.terms for name, _ in term)]
        return list(dict.fromkeys(names))


@dataclass(frozen=True)
class Design:
    names: list[str]
    matrix: Floats


def parse_formula(text: str) -> Formula:
    response, tilde, right = text.partition("~")
    if not tilde:
        raise InputError(f"'{text}' needs a response and ~, as in y ~ a + b")
    terms: list[tuple[Factor, ...]] = []
    for part in right.split("+"):
        crossed = [[_factor(each) for each in group.split(":")] for group in part.split("*")]
        for size in range(1, len(crossed) + 1):
            terms += [tuple(f for g in groups for f in g) for groups in combinations(crossed, size)]
    return Formula(_factor(response)[0], tuple(sorted(dict.fromkeys(terms), key=len)))


def design_matrix(formula: Formula, data: Mapping[str, np.ndarray]) -> Design:
    names = ["(Intercept)"]
    columns = [np.ones(len(data[formula.response]))]
    for term in formula.terms:
        names.append(":".join(n if power == 1 else f"I({n}^{power})" for n, power in term))
        columns.append(np.prod([data[name] ** power for name, power in term], axis=0))
    return Design(names, np.column_stack(columns))


def _factor(text: str) -> Factor:
    match = _FACTOR.fullmatch(text)
    if not match:
        raise InputError(f"cannot read '{text.strip()}' in the formula")
    return (match[1] or match[3]).strip("`"), int(match[2] or 1)
