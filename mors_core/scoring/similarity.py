"""Eq. 1: how alike two users are or, on the transposed ratings, two items."""

import numpy as np

from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.records import Sparse

PRODUCTS, OWN_SQUARES, OTHER_SQUARES, SHARED = range(4)


def centred(ratings: Sparse) -> Sparse:
    """Each rating minus the mean of its whole row."""
    deviations = ratings.values - ratings.row_means()[ratings.rows]
    # Rounding leaves 0.1, 0.1, 0.1 a hair off its mean, which Eq. 1 would blow up to ±1.
    deviations[np.abs(deviations) <= 1e-12 * np.abs(ratings.values)] = 0
    return ratings._replace(values=deviations)


@step
def add_shared_ratings(row: int, rows: Sparse, columns: Sparse, sums: Floats) -> int:
    """Eq. 1's sums between a row and each other row, over the columns that both have rated.

    `rows` holds the ratings less their row's mean, and `columns` the same table transposed.
    """
    visits = 0
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        own, column = rows.values[entry], rows.columns[entry]
        first, last = columns.starts[column], columns.starts[column + 1]
        others, theirs = columns.columns[first:last], columns.values[first:last]
        for at in range(len(others)):
            other, their = others[at], theirs[at]
            sums[other, PRODUCTS] += own * their
            sums[other, OWN_SQUARES] += own * own
            sums[other, OTHER_SQUARES] += their * their
            sums[other, SHARED] += 1
        visits += len(others)
    return visits


@step
def correlation(sums: Floats, other: int, shrinkage: float) -> float:
    """Eq. 1 from its sums, times n / (n + shrinkage) for n shared ratings."""
    norms = np.sqrt(sums[other, OWN_SQUARES] * sums[other, OTHER_SQUARES])
    trust = sums[other, SHARED] / (sums[other, SHARED] + shrinkage)
    return trust * sums[other, PRODUCTS] / norms if norms > 0 else 0.0


@kernel
def _similarities(
    row: int, rows: Sparse, columns: Sparse, shrinkage: float, sums: Floats
) -> tuple[Ints, Floats]:
    visits = add_shared_ratings(row, rows, columns, sums)
    others = np.empty(min(visits, len(sums)), np.int64)
    if visits >= len(sums):
        for other in range(len(sums)):
            others[other] = other
    else:
        # In very sparse data, retracing the walk is quicker than looking at every row.
        visits = 0
        for column in rows.columns[rows.starts[row] : rows.starts[row + 1]]:
            for rater in columns.columns[columns.starts[column] : columns.starts[column + 1]]:
                others[visits] = rater
                visits += 1
    values = np.empty(len(others))
    found = 0
    for at in range(len(others)):
        other = others[at]
        others[found], values[found] = other, correlation(sums, other, shrinkage)
        for part in range(4):  # ready for the next row
            sums[other, part] = 0
        found += (values[found] != 0) & (other != row)
    return others[:found], values[:found]


class Similarity:
    """Eq. 1 between one row of a ratings table and all the others."""

    def __init__(self, ratings: Sparse, shrinkage: float = 0.0) -> None:
        self.deviations = centred(ratings)
        self.by_column = self.deviations.transposed()
        self._shrinkage = float(shrinkage)
        self._spare_sums: list[Floats] = []

    def to(self, row: int) -> tuple[Ints, Floats]:
        """The other rows whose similarity to this one is not 0, and those similarities."""
        try:
            sums = self._spare_sums.pop()
        except IndexError:
            sums = np.zeros((self.deviations.height, 4))
        found = _similarities(int(row), self.deviations, self.by_column, self._shrinkage, sums)
        self._spare_sums.append(sums)
        return found
