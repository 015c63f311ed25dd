"""`blend` predicts what relevance asks: will the user rate this item, and above their mean?

Its constants were chosen on validation parts of MovieLens 1M and 100K.
"""

import numpy as np

from mors_core.compiled import Bools, Floats, Ints
from mors_core.parameters import parameter
from mors_core.records import Training
from mors_core.scoring.ease import Ease, fit_ease
from mors_core.scoring.model import BlockScorer, Model
from mors_core.scoring.ridge import choose_ridge
from mors_core.scoring.similarity import centred

# What a rating at or below the user's mean counts for, beside 1 for a rating above it.
DISLIKED = 0.35
# A bias is a mean over its ratings and this many more that are just average.
PRIOR_RATINGS = 5
# A ridge that suits ranking shrinks the predicted residuals too far, and this undoes it.
RESIDUAL_GAIN = 1.4


class Blend(Ease):
    """Linear models of what users choose and what they like.

    A score is interest + rating_weight · opinion.

    References
    ----------
    Steck (2019), for EASE. Steck (2020), for a ridge that grows with popularity.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.CfItem(), mors.Blend()]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["precision"].is_monotonic_increasing
    True
    """

    rating_weight: float | None = parameter(
        None,
        "Weight in blend of the rating that a user would give, beside whether they would choose "
        "the item. Unset: 1 under held-out, where they have chosen it, and 0 under all-items.",
        ge=0,
        le=100,
        by_protocol={"held-out": 1.0, "all-items": 0.0},
    )

    def fit(self, training: Training) -> Model:
        ratings, items = training.ratings, self.modelled_items(training)
        ridge = self.ridge or choose_ridge(training)
        deviations = centred(ratings).values
        interest = fit_interest(training, deviations > 0, ridge, items)
        if not self.rating_weight or not deviations.any():
            return Model.of_blocks(interest)
        opinion = fit_opinion(training, deviations / deviations.std(), ridge, items)
        weight = self.rating_weight
        return Model.of_blocks(lambda users: interest(users) + weight * opinion(users))


def fit_interest(training: Training, liked: Bools, ridge: float, items: Ints) -> BlockScorer:
    """EASE on what users liked, with less say for the heaviest users and the best-known items."""
    ratings = training.ratings
    history = np.maximum(ratings.lengths, 1)
    say = (history / history.mean()) ** -0.25
    x = ratings._replace(values=np.where(liked, 1, DISLIKED) * say[ratings.rows]).as_scipy()
    # A ridge that grows with an item's count acts as dropout does (Steck, 2020).
    score = fit_ease(x, ridge / 4 + x.power(2).sum(axis=0), items)
    return lambda users: score(users) / say[users, None]


def fit_opinion(training: Training, deviations: Floats, ridge: float, items: Ints) -> BlockScorer:
    """How far above their mean a user would rate an item: its bias, plus EASE on the rest."""
    ratings = training.ratings
    totals = np.bincount(ratings.columns, deviations, ratings.width)
    item_bias = totals / (training.popularity + PRIOR_RATINGS)
    residuals = deviations - item_bias[ratings.columns]
    totals = np.bincount(ratings.rows, residuals, ratings.height)
    residuals -= (totals / (ratings.lengths + PRIOR_RATINGS))[ratings.rows]
    score = fit_ease(ratings._replace(values=residuals).as_scipy(), ridge / 2, items)
    return lambda users: item_bias + RESIDUAL_GAIN * score(users)
