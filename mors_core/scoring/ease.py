"""EASE (Steck, 2019): a linear model of who rated what, fitted in closed form."""

import numpy as np
from scipy.sparse import csr_array

from mors_core import limits
from mors_core.compiled import Floats, Ints, in_blocks
from mors_core.errors import MorsError
from mors_core.method import Dial
from mors_core.parameters import parameter
from mors_core.records import Dataset, Training
from mors_core.scoring.algebra import BLOCK, LARGE, inverse_of_gram
from mors_core.scoring.model import BlockScorer, Matrix, Model
from mors_core.scoring.ridge import choose_ridge
from mors_core.scoring.scorer import Scorer


class Ease(Scorer):
    """A linear model of who rated what.

    X has a 1 wherever a user rated an item, and the scores are X·B.

    References
    ----------
    Steck (2019), Embarrassingly shallow autoencoders for sparse data.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Popular(), mors.Ease(ridge=100)]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["precision"].is_monotonic_increasing
    True
    """

    ridge: float | None = parameter(
        None,
        "Regularisation of ease and blend. Unset: the value that best predicts a hidden fifth of "
        "the training ratings.",
        ge=1,
        le=1e7,
    )
    ease_min_ratings: int = parameter(
        1, "Items with fewer training ratings stay out of ease and blend, and score 0.", ge=1
    )
    dial = Dial("ridge", 30, 10_000)

    def fit(self, training: Training) -> Model:
        rated = training.ratings.pattern().as_scipy()
        ridge = self.ridge or choose_ridge(training)
        return Model.of_blocks(fit_ease(rated, ridge, self.modelled_items(training)))

    def modelled_items(self, training: Training) -> Ints:
        items = np.flatnonzero(training.popularity >= self.ease_min_ratings)
        if not len(items):
            raise MorsError(f"No item has ease_min_ratings={self.ease_min_ratings}. Lower it.")
        return items

    def check(self, dataset: Dataset) -> None:
        """Refuse data with too many items, and too many users, for a matrix of either."""
        counts, most = dataset.ratings.column_counts(), limits.EASE_ITEMS
        items, users = int((counts >= self.ease_min_ratings).sum()), dataset.ratings.height
        if min(items, users) > most:
            raise MorsError(
                f"ease and blend need at most {most:,} items or at most {most:,} users, and there "
                f"are {items:,} and {users:,}. Leave the rarest items out with "
                f"-p ease_min_ratings={np.sort(counts)[-most - 1] + 1}, or use item-knn."
            )


def closed_form(x: csr_array, ridge: Floats) -> BlockScorer:
    """Column j of B is the ridge regression of item j's column of X on all the others."""
    p = inverse_of_gram(x, ridge)  # P = (XᵀX + λI)⁻¹
    b = np.divide(p, -np.diag(p), out=p)  # B_ij = -P_ij / P_jj
    np.fill_diagonal(b, 0)  # No item may predict itself.
    x = x.astype(b.dtype)
    return lambda users: x[users].tocsc() @ b


def _closed_form_by_users(x: csr_array, ridge: Floats) -> BlockScorer:
    """The same scores from a users × users inverse K, by the Woodbury identity."""
    k = inverse_of_gram(x.multiply(ridge**-0.5).T.tocsr(), 1.0)
    by_item = x.T.tocsr().astype(k.dtype)

    def leverage(items: Ints) -> Floats:
        return by_item[items].multiply(by_item[items] @ k).sum(axis=1)

    blocks = in_blocks(leverage, np.arange(x.shape[1]), BLOCK, "ease")
    diagonal = 1 - np.concatenate([part for _, part in blocks]) / ridge
    return lambda users: x[users].toarray() - (by_item @ k[users].T).T / diagonal


def fit_ease(x: csr_array, ridge: float | Floats, items: Ints) -> BlockScorer:
    """EASE on some columns of X, with one ridge or one for each item. Other items score 0."""
    users, size = x.shape[0], min(x.shape[0], len(items))
    limits.require_memory(8 * size**2, f"ease on {len(items):,} items", "Use item-knn.")
    solve = _closed_form_by_users if len(items) > max(users, LARGE) else closed_form
    score = solve(x[:, items], np.broadcast_to(ridge, x.shape[1])[items])

    def score_block(users: Ints) -> Matrix:
        # Single precision drops the last bits, which would part items that are really tied.
        scores = np.zeros((len(users), x.shape[1]), np.float32)
        scores[:, items] = score(users)
        return scores

    return score_block
