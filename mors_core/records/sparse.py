"""The sparse table that holds ratings, providers and genres alike."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mors_core.compiled import Bools, Floats, Ints, step


def starts_of(lengths: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def to_keys(rows: Ints, columns: Ints, width: int) -> Ints:
    """One number for each (row, column) pair, which sorts as the pairs do."""
    return rows.astype(np.int64) * width + columns


class Sparse(NamedTuple):
    """Compressed rows, with columns in rising order. A stored 0 is a value, not a gap.

    Row `r` is `columns[starts[r]:starts[r + 1]]`, with `values` alongside. It is a named tuple
    because kernels can take one as it is.
    """

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    @classmethod
    def from_pairs(
        cls, rows: Ints, columns: Ints, values: Floats, shape: tuple[int, int]
    ) -> "Sparse":
        """Build from distinct (row, column) pairs in any order."""
        return cls.from_scipy(csr_array((values, (rows, columns)), shape=shape))

    @classmethod
    def from_keys(cls, keys: Ints, values: Floats, shape: tuple[int, int]) -> "Sparse":
        """Build from distinct pairs that `to_keys` has numbered, in rising order."""
        starts = starts_of(np.bincount(keys // shape[1], minlength=shape[0]))
        return cls(starts, (keys % shape[1]).astype(np.uint32), values, shape[1])

    @classmethod
    def shares(cls, rows: Ints, columns: Ints, shape: tuple[int, int]) -> "Sparse":
        """Build so that the distinct columns of each row share a total of 1 equally."""
        table = cls.from_pairs(rows, columns, np.ones(len(rows)), shape)
        return table._replace(values=1 / table.lengths[table.rows])

    @classmethod
    def from_scipy(cls, matrix: csr_array) -> "Sparse":
        """Build from a SciPy array in CSR form."""
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.uint32),
            matrix.data.astype(np.float64, copy=False),
            int(matrix.shape[1]),
        )

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def rows(self) -> Ints:
        """The row of each stored value."""
        return np.repeat(np.arange(self.height, dtype=np.int32), self.lengths)

    def span(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row + 1])

    def column_counts(self) -> Ints:
        return np.bincount(self.columns, minlength=self.width)

    def row_means(self) -> Floats:
        """The mean of each row. An empty row gets the mean of the whole table."""
        totals = np.bincount(self.rows, self.values, self.height)
        overall = self.values.mean() if len(self.values) else 0.0
        return np.where(self.lengths > 0, totals / np.maximum(self.lengths, 1), overall)

    def as_scipy(self) -> csr_array:
        parts = (self.values, self.columns.view(np.int32), self.starts)
        return csr_array(parts, shape=(self.height, self.width))

    def transposed(self) -> "Sparse":
        return self.from_scipy(self.as_scipy().T.tocsr())

    def where(self, keep: Bools) -> "Sparse":
        """The same shape with only some of the stored values."""
        starts = starts_of(np.bincount(self.rows[keep], minlength=self.height))
        return Sparse(starts, self.columns[keep], self.values[keep], self.width)

    def pattern(self) -> "Sparse":
        """The same pairs, with every value 1."""
        return self._replace(values=np.ones(len(self.values)))

    def holds(self, rows: Ints, columns: Ints) -> Bools:
        """Whether each (row, column) pair is stored."""
        stored = to_keys(self.rows, self.columns, self.width)
        asked = to_keys(rows, columns, self.width)
        if not len(stored):
            return np.zeros(asked.shape, bool)
        return stored[np.searchsorted(stored, asked).clip(max=len(stored) - 1)] == asked

    def spread(self, per_row: Floats | Ints | Bools) -> Floats:
        """For each column, the sum of its values, each weighted by its row's amount."""
        weights = self.values * np.repeat(per_row, self.lengths)
        return np.bincount(self.columns, weights, self.width).astype(np.float64)


@step
def entries(table: Sparse, row: int) -> range:
    """Where a row's columns and values are."""
    # An unsigned index spares every look-up the test for a negative one.
    return range(np.uint64(table.starts[row]), np.uint64(table.starts[row + 1]))
