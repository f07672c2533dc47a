"""Tall problems are worked in blocks of rows that fit the cache, and on several cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_BLOCK_CELLS = 150_000


def single_threaded_blas(shape: tuple[int, int]) -> AbstractContextManager[object]:
    """BLAS's own threads spin at every small call: on a busy machine, twenty times slower."""
    if shape[0] * shape[1] < 5000:
        return nullcontext()
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit


def map_blocks(work: Callable[[slice], Result], shape: tuple[int, int]) -> list[Result]:
    """`work` on each block of rows, in order. The results do not depend on the number of cores."""
    rows, columns = shape
    step = max(_BLOCK_CELLS // columns, 4 * columns)
    return map_jobs(work, [slice(start, start + step) for start in range(0, rows, step)], shape)


def map_jobs(
    work: Callable[[Item], Result], items: Sequence[Item], shape: tuple[int, int]
) -> list[Result]:
    """In threads where the design is big enough to repay them: numpy releases Python's lock."""
    if shape[0] * shape[1] < 3 * _BLOCK_CELLS:
        return list(map(work, items))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(work, items))
