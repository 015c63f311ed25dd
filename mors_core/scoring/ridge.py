"""Choosing EASE's ridge from the training ratings, on a model small enough to fit many times."""

import numpy as np
from scipy.sparse import csr_array

from mors_core.records import Training
from mors_core.scoring.algebra import one_blas_thread

ITEMS = 400
USERS = 1_000
HIDDEN_SHARE = 0.2
# With fewer hidden ratings than this the choice would be noise, so Steck's for MovieLens stands.
FEWEST_HIDDEN, USUAL_RIDGE = 100, 500.0


def choose_ridge(training: Training) -> float:
    """The ridge at which EASE on the most rated items best predicts ratings hidden from it."""
    from scipy.optimize import minimize_scalar

    rng = np.random.default_rng([training.seed, 7])
    most_rated = np.argsort(-training.popularity, kind="stable")[:ITEMS]
    rated: csr_array = training.ratings.pattern().as_scipy()[:, most_rated]
    shown = rated.astype(np.float32)
    shown.data[rng.random(shown.nnz) < HIDDEN_SHARE] = 0
    judges = rng.permutation(np.flatnonzero(np.diff(rated.indptr)))[:USERS]
    history = shown[judges].toarray()
    hidden, unseen = rated[judges].toarray() > history, history == 0
    if hidden.sum() < FEWEST_HIDDEN:
        return USUAL_RIDGE

    def misfit(log_ridge: float) -> float:
        """Minus the cosine of scores and hidden ratings: free of scale, and smooth."""
        shrunk = 1 / (eigenvalues + np.float32(np.exp(log_ridge)))
        inverse = (vectors * shrunk) @ vectors.T
        scores = history @ (-inverse / inverse.diagonal()) * unseen
        return -float(scores[hidden].sum() / (np.linalg.norm(scores) or 1.0))

    with one_blas_thread():
        blocks = (shown[at : at + 4096].toarray() for at in range(0, shown.shape[0], 4096))
        eigenvalues, vectors = np.linalg.eigh(sum(block.T @ block for block in blocks))
        best = minimize_scalar(misfit, bounds=np.log([10, 1e5]), options={"xatol": 0.2})
    return float(f"{np.exp(best.x):.2g}")
