"""All methods by name, the groups in which the book runs them, and calling one safely."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

import mors_core
from mors_core.errors import MorsError, unknown_name
from mors_core.method import Method, Reranker
from mors_core.parameters import Parameters
from mors_core.records import Candidates, Lists, Training
from mors_core.reranking.rivals.rival import Rival
from mors_core.scoring.scorer import Scorer

M = TypeVar("M", bound=Method)
Named: TypeAlias = str | Method | type[Method]

# In the manual's order.
BUILT_IN: tuple[type[Method], ...] = (
    mors_core.CfItem,
    mors_core.CfUser,
    mors_core.Ease,
    mors_core.Blend,
    mors_core.Als,
    mors_core.ItemKnn,
    mors_core.Popular,
    mors_core.Random,
    mors_core.Malekzadeh,
    mors_core.Wang,
    mors_core.Shafiloo,
    mors_core.ExactWang,
    mors_core.ExactShafiloo,
    mors_core.ProviderWelfare,
    mors_core.ProviderWelfareOnline,
    mors_core.Fairrec,
    mors_core.Cpfair,
    mors_core.Pmmf,
    mors_core.Elasticrank,
)
METHODS = {kind.name: kind for kind in BUILT_IN}
SCORERS = tuple(name for name, kind in METHODS.items() if issubclass(kind, Scorer))
BASELINES = ("cf-item", "cf-user")
SEARCHES = ("malekzadeh", "wang", "shafiloo")
YARDSTICKS = ("ease", "popular", "random")
RIVALS = tuple(name for name, kind in METHODS.items() if issubclass(kind, Rival))


def is_own(method: Method) -> bool:
    """Whether it is a user's. Its code is unknown to the cache, so its results are never stored."""
    return type(method) not in METHODS.values()


def find_method(method: Named) -> Method:
    """A method from its name, its class or itself."""
    if isinstance(method, type) and issubclass(method, Scorer | Reranker):
        method = method()
    if isinstance(method, Scorer | Reranker):
        if is_own(method) and method.name in METHODS:
            raise MorsError(f"{method.name!r} is a built-in method. Give yours another name.")
        return method
    if not isinstance(method, str):
        raise MorsError(
            "A method is a name, or a subclass of Scorer or Reranker. Wrap a function in "
            "own_reranker, own_objective or own_scorer."
        )
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    return METHODS[method]()


def configured(method: M, settings: Parameters) -> M:
    """The method with those of a run's settings that it declares, unless it was given its own."""
    shared = {
        name: value for name, value in settings.given.items() if name in type(method).model_fields
    }
    return type(method)(**dict(method) | shared | method.given)


def freed(method: M, names: Any) -> M:
    """The method without its own values for some parameters, so that a run can set them."""
    return method.model_construct(method.model_fields_set - set(names), **dict(method))


def lists_from(method: Reranker, candidates: Candidates, training: Training) -> Lists:
    """A re-ranker's lists. What a user's own returns is checked."""
    if not is_own(method):
        return method.rerank(candidates, training)
    # Other methods share these arrays, so it gets copies that it may scribble on.
    copied = replace(
        deepcopy(replace(candidates, validation=None)), validation=candidates.validation
    )
    lists = method.rerank(copied, deepcopy(training))
    if isinstance(lists, Lists) and lists.items.shape == (len(candidates.means), method.k):
        # Only its choice of items and their order are taken: the scores stay the base's.
        positions = candidates.positions(lists.items)
        chosen = positions[lists.filled]
        no_gaps = (lists.filled[:, 1:] <= lists.filled[:, :-1]).all()
        if no_gaps and (chosen >= 0).all() and len(np.unique(chosen)) == len(chosen):
            return replace(lists, scores=Lists.in_order(candidates, positions).scores)
    raise MorsError(
        f"{method.name} must return Lists that give each user up to k distinct items from their "
        "candidates."
    )
