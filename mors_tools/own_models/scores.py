"""A model's scores, from a table or a matrix, as the candidates that a re-ranker chooses from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mors_core import limits
from mors_core.compiled import Floats
from mors_core.errors import MorsError
from mors_core.records import Dataset, Sparse
from mors_tools.files.building import one_value_each, pair_keys
from mors_tools.files.cells import Table
from mors_tools.files.columns import PAIR, SCORES, Reading
from mors_tools.files.tables import Source, read_table


def _is_matrix(scores: pd.DataFrame, reading: Reading) -> bool:
    reading, is_numeric = reading.of(SCORES), all(map(pd.api.types.is_numeric_dtype, scores.dtypes))
    if not is_numeric or reading.recognised(map(str, scores)) or {*PAIR} & {*reading.columns}:
        return False
    unnamed = [*map(str, scores)] == [*map(str, range(scores.shape[1]))]
    if unnamed and 3 <= scores.shape[1] <= 5 and (scores.iloc[:, :2] % 1 == 0).all(axis=None):
        raise MorsError(
            "The scores frame has no column names, so it could be a long table or a matrix. Name "
            "a long table's columns user, item and score. Give a matrix as an array, with users= "
            "and items=."
        )
    return True


def _as_rows(matrix: pd.DataFrame) -> pd.DataFrame:
    if matrix.index.has_duplicates or matrix.columns.has_duplicates:
        raise MorsError("The matrix of scores has a user or an item twice. Give each id once.")
    limits.require_memory(100 * matrix.size, "This matrix", "Give a long table of the best scores.")
    values = matrix.to_numpy(np.float64, na_value=np.nan)
    rows, columns = np.nonzero(~np.isnan(values))
    user = pd.Categorical.from_codes(rows, matrix.index)
    item = pd.Categorical.from_codes(columns, matrix.columns)
    return pd.DataFrame({"user": user, "item": item, "score": values[rows, columns]})


def read_scores(
    scores: Source | Floats,
    users: Sequence[Any] | None,
    items: Sequence[Any] | None,
    reading: Reading,
) -> Table:
    """One model's scores as a long table."""
    if isinstance(scores, np.ndarray):
        if users is None or items is None or scores.shape != (len(users), len(items)):
            raise MorsError("A matrix needs users= and items=, an id for each row and column.")
        scores = _as_rows(pd.DataFrame(scores, pd.Index(users), pd.Index(items), copy=False))
    elif isinstance(scores, pd.DataFrame) and _is_matrix(scores, reading):
        scores = _as_rows(scores)
    table = read_table(scores, SCORES, reading)
    if "method" in table and len(table.text("method").categories) > 1:
        raise MorsError(f"{table.name} holds the scores of several methods. Keep the rows of one.")
    return table


def scores_by_user(
    table: Table, dataset: Dataset, duplicates: str | None
) -> tuple[Sparse, Sequence[str]]:
    """Each user's scores in the order that breaks ties, by rank and then id; and notices."""
    shape = (len(dataset.users), len(dataset.catalogue.items))
    given = pair_keys(table, dataset.users, dataset.catalogue.items)
    keys, values, _ = one_value_each(table, given, table.numbers("score"), None, duplicates)
    scores = Sparse.from_keys(keys, values, shape)
    table = table.noting(len(given) - len(keys), "rows that repeat a user and item are merged")
    if "rank" not in table:
        return scores, table.notices
    ranks = pd.Series(table.numbers("rank")).groupby(given).min().to_numpy()
    order = np.lexsort((-values, ranks, scores.rows))
    scores = scores._replace(columns=scores.columns[order], values=values[order])
    rising = (np.diff(scores.values) > 0) & (np.diff(scores.rows) == 0)
    what = "for some users rank and score disagree. A higher score wins, and rank only breaks ties"
    return scores, table.noting(len(np.unique(scores.rows[1:][rising])), what).notices
