"""Short ways to make a method from a function, with no class to write."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mors_core.compiled import Floats, Ints
from mors_core.errors import MorsError
from mors_core.method import Method, Reranker
from mors_core.records import Candidates, Lists, Training
from mors_core.reranking.searches.exact import ExactShafiloo
from mors_core.scoring.scorer import Scorer
from mors_tools.study.methods import find_method
from mors_tools.study.settings import Settings


def _subclass(name: str, function: object, bases: tuple[type, ...], **members: Any) -> Method:
    if not isinstance(name, str) or not name.strip() or not callable(function):
        raise MorsError("Give a name and then a function, as in own_scorer('mine', fit).")
    return find_method(type("Own", bases, {"name": name, "__module__": __name__, **members}))


def _finite(values: ArrayLike, length: int, name: str, what: str) -> Floats:
    array = np.asarray(values)
    if array.shape != (length,) or array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise MorsError(f"{name} must return {length:,} finite numbers: one for each {what}.")
    return array.astype(np.float64)


def own_objective(name: str, item_values: Callable[[Training], ArrayLike]) -> Method:
    """A method that trades total score against the total of your own value for each item.

    Each user's front is found exactly, and `tail_weight` picks from it.

    Parameters
    ----------
    name
        Its label in tables.
    item_values
        Takes the training data, and returns a number for each item. Higher is better.

    Examples
    --------
    >>> import mors_core as mors
    >>> rare = mors.own_objective("rare", lambda training: -np.log1p(training.popularity))
    >>> table = mors.compare(mors.load(), ["cf-item", rare], protocol="held-out")
    >>> table["ag_items"].is_monotonic_increasing
    True
    """

    def tail_cost(self: Method, training: Training) -> Floats:
        return -_finite(item_values(training), training.ratings.width, name, "item")

    return _subclass(name, item_values, (ExactShafiloo,), tail_cost=tail_cost)


def own_reranker(
    name: str, function: Callable[[Candidates, Training, Settings], Lists | ArrayLike]
) -> Method:
    """A re-ranker from your own function.

    Parameters
    ----------
    name
        Its label in tables.
    function
        Takes `(candidates, training, settings)`. It returns a new value for each candidate, of
        which each user gets the k highest, or else `Lists` that it has built itself.

    Examples
    --------
    >>> import mors_core as mors
    >>> def discount(candidates, training, settings):
    ...     return candidates.scores - 0.3 * np.log1p(training.popularity[candidates.items])
    >>> mine = mors.own_reranker("discount", discount)
    >>> mors.compare(mors.load(), [mine], protocol="held-out")["method"].tolist()
    ['discount']
    """

    def rerank(settings: Settings, candidates: Candidates, training: Training) -> Lists:
        result = function(candidates, training, settings)
        if isinstance(result, Lists):
            return result
        values = _finite(result, len(candidates.items), name, "candidate")
        return Lists.best_by(candidates, values, settings.k)

    return _subclass(name, function, (Reranker, Settings), rerank=rerank)


def own_scorer(name: str, fit: Callable[[Training], Callable[[Ints], ArrayLike]]) -> Method:
    """A scorer from your own model. It can be one of the methods, or the `base`.

    Items that a user has seen are left out for you, and so is any that scores NaN, -inf or a mask
    such as -1e9. The parameter `min_score` says outright which scores are masks.

    Parameters
    ----------
    name
        Its label in tables.
    fit
        Takes the training data, and returns a function from an array of user numbers to their
        scores: a row for each of them, and a column for every item. Higher is better. It is called
        for each seed, and again on a part of the training data to learn chances. Seed your model
        with `training.seed`. Its results are never cached.

    Examples
    --------
    >>> import mors_core as mors
    >>> def fit(training):
    ...     rated = training.ratings.pattern().as_scipy()
    ...     together = (rated.T @ rated).toarray()
    ...     return lambda users: rated[users] @ together
    >>> mine = mors.own_scorer("together", fit)
    >>> table = mors.compare(mors.load(), [mine, "cpfair"], protocol="all-items", base=mine)
    >>> table["method"].tolist()
    ['together', 'cpfair']
    """
    return _subclass(name, fit, (Scorer,), fit=lambda self, training: fit(training))
