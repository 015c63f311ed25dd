"""Two scorers that know nothing of a user's taste, to measure the others against."""

import numpy as np

from mors_core.records import Training
from mors_core.scoring.model import Model
from mors_core.scoring.scorer import Scorer


class Popular(Scorer):
    """The most rated items.

    An item's score is its number of training ratings.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Random(), mors.Popular()]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["precision"].is_monotonic_increasing
    True
    """

    def fit(self, training: Training) -> Model:
        counts = training.popularity.astype(np.float64)
        return Model.of_blocks(lambda users: np.tile(counts, (len(users), 1)))


class Random(Scorer):
    """A random order.

    Scores are drawn afresh for each user.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Popular(), mors.Random()]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["ag_items"].is_monotonic_increasing
    True
    """

    def fit(self, training: Training) -> Model:
        # The 1 keeps this stream apart from the split's, which starts from the same seed.
        return Model(
            lambda user, items: np.random.default_rng([training.seed, 1, user]).random(len(items))
        )
