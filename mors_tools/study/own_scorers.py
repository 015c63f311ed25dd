"""A model from any library as a scorer, with what it returns checked."""

from copy import deepcopy

import numpy as np
from numpy.typing import ArrayLike

from mors_core.compiled import Floats, Ints
from mors_core.errors import MorsError
from mors_core.records import Training
from mors_core.scoring.model import Model
from mors_core.scoring.scorer import Scorer
from mors_tools.files.masks import masked


def _checked(
    name: str, result: ArrayLike, users: int, items: int, min_score: float | None
) -> Floats:
    """A copy of the scores, with NaN for every way of saying "never show this"."""
    wanted = f"an array of numbers with a row for each user and {items:,} columns, one per item"
    try:
        scores = np.asarray(result)
    except (ValueError, TypeError, RuntimeError) as error:
        raise MorsError(f"{name} must return {wanted}. NumPy says: {error}") from None
    if scores.shape != (users, items) or scores.dtype.kind not in "biuf":
        found = f"{type(result).__name__} of shape {scores.shape} and type {scores.dtype}"
        hint = " Call .toarray() on it." if hasattr(result, "toarray") else ""
        raise MorsError(f"{name} must return {wanted}. For {users} it gave {found}.{hint}")
    scores = scores.astype(np.float64)
    if (scores > 1e150).any():
        raise MorsError(f"{name} gave a score of {np.nanmax(scores):g}. Scores must be finite.")
    is_mask = masked(scores.ravel(), np.arange(users).repeat(items), min_score)
    scores[is_mask.reshape(scores.shape) | np.isneginf(scores)] = np.nan
    return scores


def fit_checked(scorer: Scorer, training: Training, min_score: float | None) -> Model:
    # Other methods share these arrays, so the function gets copies that it may scribble on.
    name, score = scorer.name, scorer.fit(deepcopy(training))
    if isinstance(score, Model):
        return score
    if not callable(score):
        raise MorsError(
            f"{name}'s fit must return a function from users to their scores, "
            f"and it returned {type(score).__name__}."
        )

    def score_block(users: Ints) -> Floats:
        result = score(users.copy())
        return _checked(name, result, len(users), training.ratings.width, min_score)

    busiest = np.argsort(-training.ratings.lengths, kind="stable")[:2]
    if np.isnan(score_block(busiest)).all():
        raise MorsError(f"{name} gave no finite score even to the users with the most ratings.")
    return Model.of_blocks(score_block, thread_safe=False)
