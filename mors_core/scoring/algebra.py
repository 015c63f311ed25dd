"""XᵀX and its inverse, on all cores, with the same result for any number of them.

LAPACK's own threads change the last bits of an inverse, and it ignores Ctrl-C for up to a minute.
So the work is cut into fixed blocks, and each block is one single-threaded product.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache, partial

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

from mors_core.compiled import Floats, in_blocks, kernel
from mors_core.records import Sparse
from mors_core.scoring.model import Matrix

BLOCK = 256
# Past this size, single precision halves the wait. Below it, double precision keeps ties exact.
LARGE = 2_000


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them is slow, so it is done again only when more modules have been imported."""
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """While this lasts, matrix products start no threads of their own."""
    return _libraries(len(sys.modules)).limit(limits=1, user_api="blas")


def _for_blocks(work: Callable[[slice], None], size: int) -> None:
    for _ in in_blocks(lambda rows: work(slice(rows[0], rows[-1] + 1)), np.arange(size), BLOCK, ""):
        pass


@kernel
def _add_products(first: int, last: int, columns: Sparse, rows: Sparse, lower: Matrix) -> None:
    for column in range(first, last):
        sums = lower[column]
        for entry in range(columns.starts[column], columns.starts[column + 1]):
            row, value = columns.columns[entry], columns.values[entry]
            span = slice(rows.starts[row], rows.starts[row + 1])
            others, values = rows.columns[span], rows.values[span]
            for at in range(len(others)):
                if others[at] > column:
                    break
                sums[others[at]] += value * values[at]


def _sweep(lower: Matrix, pivot: slice) -> None:
    """One step of Gauss-Jordan elimination on a symmetric matrix, kept as its lower blocks."""
    column = np.vstack([lower[pivot, : pivot.start].T, lower[pivot.start :, pivot]])
    inverse = np.linalg.inv(column[pivot])
    scaled = np.empty_like(column)

    def eliminate(rows: slice) -> None:
        scaled[rows] = column[rows] @ inverse
        lower[rows, : rows.stop] -= scaled[rows] @ column[: rows.stop].T

    _for_blocks(eliminate, len(lower))
    lower[pivot, : pivot.start] = scaled[: pivot.start].T
    lower[pivot.start :, pivot] = scaled[pivot.start :]
    lower[pivot, pivot] = -inverse


def inverse_of_gram(matrix: csr_array, ridge: float | Floats) -> Matrix:
    """(XᵀX + ridge · I)⁻¹ for a sparse X, in the memory of the result alone."""
    size, rows = matrix.shape[1], Sparse.from_scipy(matrix.sorted_indices())
    # The condition number is at most this, and single precision has seven digits to lose.
    condition = (matrix.power(2).sum(axis=0) / ridge).sum()
    single = size > LARGE and condition < 1e4
    result: Matrix = np.zeros((size, size), "float32" if single else "float64")
    add = partial(_add_products, columns=rows.transposed(), rows=rows, lower=result)
    _for_blocks(lambda block: add(block.start, block.stop), size)
    result[np.diag_indices(size)] += ridge
    pivots = [slice(first, first + BLOCK) for first in range(0, size, BLOCK)]
    for pivot in pivots:
        result[pivot, pivot] += np.tril(result[pivot, pivot], -1).T
    with one_blas_thread():
        for pivot in pivots:
            _sweep(result, pivot)
    for pivot in pivots:
        result[pivot, : pivot.stop] *= -1
        result[: pivot.start, pivot] = result[pivot, : pivot.start].T
    return result
