"""What makes Eq. 2 quick. None of it changes a result.

Popular columns get their neighbours first. So with columns numbered from the rarest, a neighbour's
ratings need reading only as far as the last column that wants one.
"""

import numpy as np

from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.records import Sparse, entries
from mors_core.scoring.prefetch import prefetch
from mors_core.scoring.similarity import Similarity


def rarest_columns_first(ratings: Sparse) -> tuple[Sparse, Ints]:
    """The ratings with their columns renumbered, and each column's new number."""
    numbers = np.argsort(np.argsort(ratings.column_counts(), kind="stable")).astype(np.uint32)
    shape = (ratings.height, ratings.width)
    return Sparse.from_pairs(ratings.rows, numbers[ratings.columns], ratings.values, shape), numbers


def worth_reading(similarity: Similarity, columns: Ints) -> tuple[Sparse, Ints]:
    """The deviations, cut down to these columns if they are few, and their places in that table."""
    if 20 * len(columns) > similarity.deviations.width:
        return similarity.deviations, columns
    table = Sparse(*_transpose_rows(similarity.by_column, columns), len(columns))
    return table, np.arange(len(columns), dtype=columns.dtype)


@kernel
def _transpose_rows(table: Sparse, rows: Ints) -> tuple[Ints, Ints, Floats]:
    """SciPy's `table[rows].T`, which would hold the interpreter lock for longer than it works."""
    starts = np.zeros(table.width + 2, np.int64)
    for row in rows:
        for column in table.columns[table.starts[row] : table.starts[row + 1]]:
            starts[column + 2] += 1
    for column in range(2, len(starts)):
        starts[column] += starts[column - 1]
    columns, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1])
    free = starts[1:]  # Each column's next free place. It ends as the start of the next column.
    for number, row in enumerate(rows):
        for entry in entries(table, row):
            place = free[table.columns[entry]]
            columns[place], values[place] = number, table.values[entry]
            free[table.columns[entry]] += 1
    return starts[:-1], columns, values


@step
def ratings_of(table: Sparse, rows: Ints, rank: int) -> range:
    """Where one neighbour's ratings are."""
    # Neighbours lie scattered in memory, so send for the start of one that is soon to be read.
    start = table.starts[rows[min(rank + 4, len(rows) - 1)]]
    for offset in range(0, 32, 8):
        prefetch(table.values, start + offset)
        prefetch(table.columns, start + offset)
    return entries(table, rows[rank])


def most_similar_first(others: Ints, similarities: Floats) -> tuple[Ints, Floats]:
    """Those of positive similarity, in order. If two agree to 11 decimals, the lower id leads."""
    # NumPy sorts plain integers ten times as fast as it finds the order of floats.
    keys = _as_sort_keys(others, similarities)
    keys.sort()
    return _from_sort_keys(keys)


ID_BITS, GRID = 26, 2.0**36


@kernel
def _as_sort_keys(others: Ints, similarities: Floats) -> Ints:
    keys, count = np.empty(len(others), np.int64), 0
    for at in range(len(others)):
        level = int(similarities[at] * GRID + 0.5)
        keys[count] = (-level << ID_BITS) + others[at]
        count += level > 0
    return keys[:count]


@kernel
def _from_sort_keys(keys: Ints) -> tuple[Ints, Floats]:
    return keys & (2**ID_BITS - 1), -(keys >> ID_BITS) / GRID
