"""R's model formulas, expanded into terms in R's order."""

from collections.abc import Iterable
from dataclasses import dataclass

from soakcal.core.errors import InputError
from soakcal.regression.syntax import Node, parse
from soakcal.regression.variables import check_arithmetic, is_factor_call

MOST_COEFFICIENTS = 1000
_Terms = list[frozenset[Node]]


@dataclass(frozen=True)
class Formula:
    text: str
    response: Node
    terms: tuple[tuple[Node, ...], ...]
    """Each term is the product of its variables."""
    intercept: bool

    @property
    def variables(self) -> list[Node]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.variables for name in each.columns))

    @property
    def columns(self) -> list[str]:
        """The names of the data's columns that the formula needs."""
        return list(dict.fromkeys([*self.response.columns, *self.predictors]))


def parse_formula(text: str) -> Formula:
    tree = None if text.lstrip().startswith("~") else parse(text)
    if tree is None or (tree.kind, tree.head) != ("binary", "~"):
        raise InputError(f"the formula '{text[:200]}' needs a response and ~, as in y ~ a + b")
    response, right = tree.parts
    check_arithmetic(response)
    expansion = _Expansion()
    terms = sorted(expansion.terms(right), key=len)
    if not terms and not expansion.intercept:
        raise InputError(f"the formula '{tree.text}' leaves no term to fit")
    if frozenset([response]) in terms:
        raise InputError(f"{response.text} is the response, so it cannot also be a term")
    ordered = (tuple(each for each in expansion.variables if each in term) for term in terms)
    return Formula(tree.text, response, tuple(ordered), expansion.intercept)


class _Expansion:
    def __init__(self) -> None:
        self.variables: dict[Node, None] = {}
        self.intercept = True
        self._adding = True

    def terms(self, node: Node) -> _Terms:
        if node.kind == "number":
            if node.text not in ("0", "1"):
                raise InputError(
                    f"{node.text} is not a term. Put arithmetic inside I(), as in I(x - 20), "
                    "and a column name that starts with a digit in backticks."
                )
            self.intercept = (node.text == "1") == self._adding
            return []
        if node.kind in ("name", "call"):
            return self._variable(node)
        if node.head in "+-":
            left = self.terms(node.parts[0]) if node.kind == "binary" else []
            if node.head == "+":
                return _distinct(left + self.terms(node.parts[-1]))
            self._adding = not self._adding
            removed = self.terms(node.parts[-1])
            self._adding = not self._adding
            return [term for term in left if term not in removed]
        if node.kind == "brackets":
            return self.terms(node.parts[0])
        if node.head == "~":
            raise InputError("a formula has only one ~")
        if node.head == "/":
            raise InputError(
                f"R does not read {node.text} as a division. Write I({node.text}) to divide, "
                "or a + a:b to nest b in a."
            )
        return self._power(node) if node.head == "^" else self._product(node)

    def _variable(self, node: Node) -> _Terms:
        if node.text == ".":
            raise InputError("name the predictors instead of '.', as in y ~ a + b")
        check_arithmetic(node.parts[0] if is_factor_call(node) else node)
        self.variables[node] = None
        return [frozenset([node])]

    def _product(self, node: Node) -> _Terms:
        if any(part.kind == "number" for part in node.parts):
            raise _needs_i(node)
        left, right = map(self.terms, node.parts)
        if not left or not right or (left == right and len(left) == 1):
            raise _needs_i(node)
        crossed = _crossed(left, right)
        return _distinct(left + right + crossed) if node.head == "*" else crossed

    def _power(self, node: Node) -> _Terms:
        base, power = node.parts
        if not power.text.isdecimal() or any(
            part.kind == "number" for inner in base.parts for part in inner.parts
        ):
            raise _needs_i(node)
        terms = result = self.terms(base)
        if len(terms) < 2 or int(power.text) < 1:
            raise _needs_i(node)
        for _ in range(min(int(power.text), len(terms) + 1) - 1):
            result = _crossed(terms, result)
        return result


def _needs_i(node: Node) -> InputError:
    text = node.text.replace(":", " * ")
    return InputError(
        f"in a formula, {node.text} crosses terms and does no arithmetic, so R would silently fit "
        f"something else. Write I({text})."
    )


def _crossed(left: _Terms, right: _Terms) -> _Terms:
    return _distinct(a | b for a in left for b in right)


def _distinct(terms: Iterable[frozenset[Node]]) -> _Terms:
    seen: dict[frozenset[Node], None] = {}
    for term in terms:
        seen[term] = None
        if len(seen) > MOST_COEFFICIENTS:
            raise InputError(f"the formula has more than the limit of {MOST_COEFFICIENTS} terms")
    return list(seen)
