"""`als` and `item-knn`, fitted by the `implicit` library on who rated what."""

import warnings
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from mors_core import limits
from mors_core.compiled import Floats, Ints, kernel, threads
from mors_core.errors import MorsError
from mors_core.method import Dial
from mors_core.parameters import parameter
from mors_core.records import Sparse, Training
from mors_core.scoring.algebra import one_blas_thread
from mors_core.scoring.model import Model
from mors_core.scoring.scorer import Scorer


def _for_implicit(table: Sparse) -> csr_matrix:
    return csr_matrix((table.values, table.columns, table.starts), (table.height, table.width))


def _implicit() -> Any:
    """The library. In a notebook it would warn of a progress bar that we do not show."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")
        try:
            import implicit
        except ImportError:
            raise MorsError("als and item-knn need a library: pip install implicit") from None
    return implicit


class Als(Scorer):
    """Matrix factorisation of who rated what.

    A score is a user's factors times an item's. The `implicit` library fits them.

    References
    ----------
    Hu, Koren and Volinsky (2008), Collaborative filtering for implicit feedback datasets.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Popular(), mors.Als(als_factors=16)]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["precision"].is_monotonic_increasing
    True
    """

    als_factors: int = parameter(32, "Numbers that als keeps for a user or an item.", ge=1, le=1024)
    als_ridge: float = parameter(30.0, "Regularisation of als.", ge=1e-3, le=1e7)
    als_confidence: float = parameter(
        5.0, "Weight in als of a rated item, beside 1 for an unrated one.", ge=1, le=1e4
    )
    als_iterations: int = parameter(15, "Rounds in which als refits both sides.", ge=1, le=1000)
    dial = Dial("als_ridge", 1, 300)

    def fit(self, training: Training) -> Model:
        rated = _for_implicit(training.ratings.pattern())
        needed = 8 * sum(rated.shape) * self.als_factors
        limits.require_memory(needed, "als", "Lower als_factors.")
        # The limit reaches only the BLAS libraries that are loaded, and implicit may bring its own.
        implicit = _implicit()
        with one_blas_thread():
            model = implicit.cpu.als.AlternatingLeastSquares(
                factors=self.als_factors,
                regularization=self.als_ridge,
                alpha=self.als_confidence,
                iterations=self.als_iterations,
                num_threads=threads(),
                random_state=np.random.default_rng([training.seed, 8]),
            )
            model.fit(rated, show_progress=False)
        return Model.of_blocks(lambda users: model.user_factors[users] @ model.item_factors.T)


class ItemKnn(Scorer):
    """Items rated by the same users; suits a large catalogue.

    An item scores its cosines with those of its neighbours that the user rated. The `implicit`
    library finds them.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Popular(), mors.ItemKnn()]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["precision"].is_monotonic_increasing
    True
    """

    knn_neighbours: int = parameter(
        200, "Similar items that item-knn keeps for each item.", ge=1, le=10**5
    )
    dial = Dial("knn_neighbours", 10, 1000)

    def fit(self, training: Training) -> Model:
        ratings = training.ratings
        # implicit counts an item among its own neighbours.
        kept = min(self.knn_neighbours + 1, ratings.width)
        limits.require_memory(50 * kept * ratings.width, "item-knn", "Lower knn_neighbours.")
        # Two items in a short history have more in common than two in a long one.
        weighted = ratings._replace(values=1 / np.sqrt(ratings.lengths[ratings.rows]))
        model = _implicit().nearest_neighbours.CosineRecommender(K=kept, num_threads=threads())
        with warnings.catch_warnings():
            # It warns of a matrix that it made itself.
            warnings.filterwarnings("ignore", "Method expects CSR")
            model.fit(_for_implicit(weighted), show_progress=False)
        neighbour_of = Sparse.from_scipy(model.similarity.T.tocsr())
        return Model.of_blocks(lambda users: _add_similarities(users, ratings, neighbour_of))


@kernel
def _add_similarities(users: Ints, ratings: Sparse, neighbour_of: Sparse) -> Floats:
    scores = np.zeros((len(users), ratings.width))
    for row, user in enumerate(users):
        totals = scores[row]
        for rated in ratings.columns[ratings.starts[user] : ratings.starts[user + 1]]:
            span = slice(neighbour_of.starts[rated], neighbour_of.starts[rated + 1])
            items, similarities = neighbour_of.columns[span], neighbour_of.values[span]
            for at in range(len(items)):
                totals[items[at]] += similarities[at]
    return scores
