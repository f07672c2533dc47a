"""Least squares by QR, refined until the coefficients are those of exact arithmetic.

An ill-conditioned matrix is first multiplied, in extra precision, by the inverse of its own R.
That gives the same model in nearly orthogonal columns, on which doubles are enough.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from soakcal.core.arrays import Floats
from soakcal.regression.doubled import Doubled, power_of_two_above, stack

_EPSILON = 2.0**-52
_WELL_CONDITIONED = 1e5
# The part of a column that earlier ones leave unexplained: below the first it may be only the
# data's rounding, and below the second it is lost in our own.
_SUSPECT = 1e-11
_LOST = 1e-25


class SingularError(Exception):
    def __init__(self, column: int, partners: list[int]) -> None:
        """The first column that earlier ones explain, and those that do."""
        self.column, self.partners = column, partners


@dataclass(frozen=True)
class Solution:
    scale: Floats
    """Powers of two that bring each column to a size near 1."""
    basis: Doubled
    """Turns scaled rows of the design into rows of `q`."""
    scaled_coefficients: Doubled
    q: Floats
    """Orthonormal columns that span the weighted design."""
    r: Floats
    """Of the scaled design, in plain doubles."""
    residuals: Floats
    """Weighted, so that all have one variance."""

    @property
    def coefficients(self) -> Floats:
        return self.scaled_coefficients.high * self.scale

    @property
    def contrasts(self) -> Floats:
        """Each coefficient as a combination of the coefficients of `q`."""
        return self.basis.high * self.scale[:, None]

    @property
    def condition(self) -> float:
        """Of the design, with its columns brought to one length."""
        return float((np.linalg.norm(self.r, axis=0) @ np.abs(self.basis.high)).max())

    def values_at(self, design: Sequence[Doubled]) -> Floats:
        return self._times(design, self.scaled_coefficients)

    def contrasts_at(self, design: Sequence[Doubled]) -> Floats:
        return self._times(design, self.basis)

    def _times(self, design: Sequence[Doubled], right: Doubled) -> Floats:
        blocks = (stack(design, rows, self.scale) for rows in _row_blocks(design))
        return np.concatenate([(block @ right).high for block in blocks])


def _row_blocks(design: Sequence[Doubled]) -> list[slice]:
    """Pieces of a tall matrix that fit the processor's cache."""
    step = max(65_536 // len(design), 4 * len(design))
    return [slice(start, start + step) for start in range(0, len(design[0].high), step)]


def triangle(blocks: Iterable[Floats]) -> Floats:
    """The square R of the QR factorization of blocks of rows."""
    stacked = np.concatenate([np.linalg.qr(block, mode="r") for block in blocks])
    r = np.asarray(np.linalg.qr(stacked, mode="r"))
    return np.pad(r, ((0, r.shape[1] - len(r)), (0, 0)))


def solve(
    design: Sequence[Doubled], response: Doubled, jiggled: Callable[[], Sequence[Doubled]]
) -> Solution:
    """`jiggled` gives the design's columns again, from data whose last digits are changed."""
    largest = [max(column.high.max(), -column.high.min()) for column in design]
    scale, size, pieces = (
        1 / power_of_two_above(np.array(largest)),
        len(design),
        _row_blocks(design),
    )
    transform: Doubled | None = None

    def blocks(columns: Sequence[Doubled] = design) -> Iterator[Doubled]:
        scaled = (stack(columns, rows, scale) for rows in pieces)
        return scaled if transform is None else (block @ transform for block in scaled)

    def factorize() -> tuple[Floats, Floats]:
        pairs = zip(blocks(), pieces, strict=True)
        r = triangle(np.vstack([x.high.T, response.high[rows]]).T for x, rows in pairs)
        return r[:size, :size], r[:size, size]

    first, projected = factorize()
    r, lengths = first, np.linalg.norm(first, axis=0)
    if not lengths.all():
        raise SingularError(int(lengths.argmin()), [])
    inverse, condition = _invert(r)
    if condition > _WELL_CONDITIONED:
        for _ in range(4):
            transform = Doubled(inverse) if transform is None else transform @ Doubled(inverse)
            r, projected = factorize()
            inverse, condition = _invert(r)
            unexplained = 1 / np.abs(transform.high.diagonal() * inverse.diagonal() * lengths)
            if condition <= 100 or unexplained.min() < _LOST:
                break
        assert transform is not None
        aliased = unexplained < _LOST
        if unexplained.min() < _SUSPECT:
            pairs = zip(blocks(), blocks(jiggled()), strict=True)
            moved = sum((((a - b).high @ inverse) ** 2).sum(axis=0) for a, b in pairs)
            aliased |= (unexplained < _SUSPECT) & (moved > 1)
        if aliased.any():
            column = int(aliased.argmax())
            shares = np.abs(transform.high @ inverse[:, column]) * lengths
            partners = np.flatnonzero(shares[:column] > 1e-9 * shares[column])
            raise SingularError(column, partners.tolist())

    coefficients = Doubled(inverse @ projected)
    residuals = np.empty(len(response.high))
    q = np.empty((len(residuals), size), order="F")
    for _ in range(3):
        gradients = []
        for block, rows in zip(blocks(), pieces, strict=True):
            left = response[rows] - block @ coefficients
            gradients.append(block.T @ left)
            residuals[rows] = left.high
            np.matmul(inverse.T, block.high.T, out=q[rows].T)
        shift = inverse.T @ reduce(Doubled.__add__, gradients).high
        step = inverse @ shift
        coefficients += Doubled(step)
        # The step is itself wrong by about condition * epsilon of its size.
        if np.abs(step).max() * condition <= np.abs(coefficients.high).min():
            break
    residuals -= q @ shift
    if np.abs(residuals).max() <= _LOST * np.abs(response.high).max():
        residuals[:] = 0
    basis = Doubled(inverse)
    if transform is not None:
        basis, coefficients = transform @ basis, transform @ coefficients
    return Solution(scale, basis, coefficients, q, first, residuals)


def _invert(r: Floats) -> tuple[Floats, float]:
    """The inverse of R, kept finite where R is singular, and its condition number."""
    lengths = np.linalg.norm(r, axis=0)
    lengths[lengths == 0] = _EPSILON
    unit = r / lengths
    np.fill_diagonal(unit, np.where(np.abs(unit.diagonal()) < _EPSILON, _EPSILON, unit.diagonal()))
    inverse = np.linalg.inv(unit)
    return inverse / lengths[:, None], float(np.abs(inverse).sum(axis=0).max())
