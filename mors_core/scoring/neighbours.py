"""Eq. 2: predict a rating from the most similar users (or items) that have one.

The code speaks of rows and columns. For `cf-user` they are users and items, as in the paper, and
for `cf-item` they are items and users.
"""

from collections.abc import Callable

import numpy as np

from mors_core.compiled import Floats, Ints, kernel
from mors_core.errors import MorsError
from mors_core.method import Dial
from mors_core.parameters import parameter
from mors_core.records import Dataset, Sparse, Training
from mors_core.scoring.model import Model
from mors_core.scoring.neighbours_speed import (
    most_similar_first,
    rarest_columns_first,
    ratings_of,
    worth_reading,
)
from mors_core.scoring.scorer import Scorer
from mors_core.scoring.similarity import Similarity


class Neighbours(Scorer):
    """What the two scorers of Eq. 1-2 share."""

    neighbours: int | None = parameter(
        None,
        "Neighbours in Eq. 2. Unset: 10 under held-out, 40 under all-items.",
        ge=1,
        le=10**6,
        by_protocol={"held-out": 10, "all-items": 40},
    )
    shrinkage: float | None = parameter(
        None,
        "A similarity from n shared ratings is multiplied by n / (n + shrinkage). "
        "Unset: 0 under held-out, 100 under all-items.",
        ge=0,
        by_protocol={"held-out": 0.0, "all-items": 100.0},
    )
    damping: float | None = parameter(
        None,
        "Eq. 2 gets a further neighbour of this similarity, who predicts the user's mean. "
        "Unset: 0 under held-out, 20 under all-items.",
        ge=0,
        by_protocol={"held-out": 0.0, "all-items": 20.0},
    )
    min_support: int = parameter(
        0, "cf-user and cf-item give the lowest rating to items with fewer training ratings.", ge=0
    )
    dial = Dial("neighbours", 5, 200)

    def predictor(self, ratings: Sparse) -> Callable[..., Floats]:
        """Eq. 2, as a function that predicts one row's ratings in some columns."""
        means, damping = ratings.row_means(), self.damping or 0.0
        neighbours = self.neighbours or ratings.height
        ratings, renumbered = rarest_columns_first(ratings)
        similarity = Similarity(ratings, self.shrinkage or 0.0)

        def predict(row: int, columns: Ints, user_mean: float | Floats) -> Floats:
            others, similarities = most_similar_first(*similarity.to(row))
            deviations, asked = worth_reading(similarity, renumbered[columns])
            numerator, denominator = neighbour_sums(
                others, similarities, deviations, asked, neighbours
            )
            if damping:  # One more neighbour, who says that the user will give their usual rating.
                numerator += damping * (user_mean - means[row])
                denominator += damping
            return means[row] + numerator / np.where(denominator > 0, denominator, 1)

        return predict

    def check(self, dataset: Dataset) -> None:
        if not dataset.has_ratings:
            raise MorsError(
                f"cf-item and cf-user cannot work on {dataset.name}: Eq. 1 compares ratings with "
                "their mean, and here all are the same, so every similarity is 0. Use ease."
            )


class CfUser(Neighbours):
    """User-based neighbours (Eq. 1-2).

    A rating is predicted from the most similar users who have rated the item.

    References
    ----------
    Shafiloo and Stefanidis (2024), Eq. 1-2.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Random(), mors.CfUser(neighbours=20)]
    >>> table = mors.compare(mors.load(), methods, protocol="held-out")
    >>> table["precision"].is_monotonic_increasing
    True
    """

    def fit(self, training: Training) -> Model:
        predict, user_means = self.predictor(training.ratings), training.ratings.row_means()
        supported, lowest = training.popularity >= self.min_support, training.ratings.values.min()

        def score(user: int, items: Ints) -> Floats:
            return np.where(supported[items], predict(user, items, user_means[user]), lowest)

        return Model(score)


class CfItem(Neighbours):
    """Item-based neighbours (Eq. 1-2).

    The same equations as `CfUser`, with users and items exchanged.

    References
    ----------
    Shafiloo and Stefanidis (2024), Eq. 1-2.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Random(), mors.CfItem()]
    >>> table = mors.compare(mors.load(), methods, protocol="held-out")
    >>> table["precision"].is_monotonic_increasing
    True
    """

    def fit(self, training: Training) -> Model:
        predict, user_means = self.predictor(training.by_item), training.ratings.row_means()
        supported, lowest = training.popularity >= self.min_support, training.ratings.values.min()

        def score(item: int, users: Ints) -> Floats:
            return np.where(supported[item], predict(item, users, user_means[users]), lowest)

        return Model(score, by_item=True)


@kernel
def neighbour_sums(
    others: Ints, similarities: Floats, deviations: Sparse, columns: Ints, neighbours: int
) -> tuple[Floats, Floats]:
    """Eq. 2's two sums for each column, over the first few of `others` with a rating there."""
    numerator, denominator = np.zeros(deviations.width), np.zeros(deviations.width)
    wanted = np.zeros(deviations.width, np.int32)  # how many more neighbours each column needs
    for column in columns:
        wanted[column] = neighbours
    last = deviations.width - 1  # no column after this one needs any
    for rank in range(len(others)):
        while last >= 0 and wanted[last] <= 0:
            last -= 1
        for entry in ratings_of(deviations, others, rank):
            column = deviations.columns[entry]
            if column > last:
                break
            weight = similarities[rank] * (wanted[column] > 0)
            numerator[column] += weight * deviations.values[entry]
            denominator[column] += weight
            wanted[column] -= 1
    return numerator[columns], denominator[columns]
