"""What holds for every scorer, and the models of other libraries."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

import mors_core as mors
from mors_core import MorsError, Settings
from mors_core.records.protocols import Request
from mors_core.scoring import algebra
from mors_core.scoring.streaming import score_pairs
from mors_tools.study import bases
from mors_tools.study.methods import METHODS, SCORERS, find_method
from mors_tools.study.own_scorers import fit_checked
from tests.helpers import random_ratings, sparse, training_of

RATINGS = random_ratings(np.random.default_rng(0), 30, 40, 0.3)
SEEN = ~np.isnan(RATINGS)
DATA = mors.generate(users=80, items=60, ratings=2000)


def candidates_of(method, ratings, protocol="all-items", pairs=None):
    training = training_of(ratings)
    request = Request(np.arange(len(ratings)), np.flatnonzero(training.popularity), pairs)
    return bases.score(find_method(method).under(protocol), training, request, Settings())


@pytest.mark.parametrize("method", [METHODS[name] for name in SCORERS], ids=SCORERS)
def test_threads_change_no_bit(method, monkeypatch):
    monkeypatch.setattr(algebra, "LARGE", 0)
    ratings, found = random_ratings(np.random.default_rng(1), 600, 300, 0.05), []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        with threadpool_limits(threads):
            found.append(candidates_of(method, ratings))
    assert np.array_equal(found[0].items, found[1].items)
    assert np.array_equal(found[0].scores, found[1].scores)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", [METHODS[name] for name in SCORERS], ids=SCORERS)
@pytest.mark.parametrize("equal", [False, True])
def test_users_and_items_without_ratings_get_finite_scores(method, equal):
    ratings = np.where(SEEN, 1.0, np.nan) if equal else RATINGS.copy()
    ratings[-1], ratings[:, -1] = np.nan, np.nan
    found = candidates_of(method, ratings, "held-out", sparse(np.ones_like(ratings)))
    assert len(found.scores) == ratings.size and np.isfinite(found.scores).all()


@pytest.mark.parametrize("neighbours", [4, 500])
def test_item_knn_sums_the_cosines_of_an_items_nearest(neighbours):
    weighted = SEEN / np.sqrt(SEEN.sum(axis=1, keepdims=True))
    weighted /= np.linalg.norm(weighted, axis=0)
    cosines = weighted.T @ weighted - np.eye(40)
    cosines *= np.argsort(np.argsort(-cosines)) < neighbours
    model = mors.ItemKnn(knn_neighbours=neighbours).fit(training_of(RATINGS))
    assert np.allclose(model.score_block(np.arange(30))[~SEEN], (SEEN @ cosines.T)[~SEEN])


def test_als_follows_the_seed_and_finds_two_tastes():
    same_taste = np.arange(30)[:, None] % 2 == np.arange(40) % 2
    seen = same_taste & (np.random.default_rng(0).random((30, 40)) < 0.7)
    training, settings = (
        training_of(np.where(seen, 1, np.nan)),
        mors.Als(als_ridge=5, als_factors=2),
    )
    first, again, other = (
        settings.fit(replace(training, seed=seed)).score_block(np.arange(30)) for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert first[same_taste & ~seen].min() > first[~same_taste].max()


@pytest.mark.parametrize("protocol", ["held-out", "all-items"])
def test_an_own_copy_of_popular_is_the_same_method_and_base(protocol):
    def fit(training):
        counts = training.popularity.copy()
        training.ratings.values[:] = 0
        return lambda users: np.broadcast_to(counts, (len(users), len(counts)))

    mine = mors.own_scorer("mine", fit)
    for ours, theirs in ((mine, "popular"), ("provider-welfare", "provider-welfare")):
        lists = mors.outcome(DATA, ours, protocol, k=3, base=mine).lists()
        assert lists.equals(mors.outcome(DATA, theirs, protocol, k=3, base="popular").lists())


@pytest.mark.parametrize("never", [np.nan, -np.inf, -999, -1e9])
@pytest.mark.parametrize("pairs", [None, sparse(np.where(SEEN, np.nan, 1))])
def test_masked_items_are_no_candidates(never, pairs):
    scores = np.random.default_rng(0).normal(size=SEEN.shape)
    scores[:, :5], scores[7] = never, never
    found = candidates_of(mors.own_scorer("m", lambda _: scores.__getitem__), RATINGS, pairs=pairs)
    allowed = ~SEEN & (scores > -9)
    assert np.array_equal(found.lengths, allowed.sum(axis=1))
    assert np.isclose(found.means[0], scores[0, allowed[0]].mean())


def test_an_own_scorer_is_asked_in_order(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    asked, ratings = [], random_ratings(np.random.default_rng(0), 2000, 4)

    def score(users):
        asked.extend(users)
        return np.ones((len(users), 4))

    model = fit_checked(mors.own_scorer("m", lambda _: score), training_of(ratings), None)
    asked.clear()
    score_pairs(model, sparse(np.ones_like(ratings)))
    assert asked == list(range(2000))


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (None, "must return a function"),
        (lambda users: np.ones(40), r"40 columns.*shape \(40,\)"),
        (lambda users: np.ones((len(users), 39)), "40 columns"),
        (lambda users: [[1], [1, 2]], "40 columns"),
        (lambda users: np.full((len(users), 40), "a"), "array of numbers"),
        (lambda users: csr_array((len(users), 40)), "toarray"),
        (lambda users: np.full((len(users), 40), np.inf), "finite"),
        (lambda users: np.full((len(users), 40), np.nan), "no finite score"),
    ],
)
def test_a_wrong_answer_is_refused(score, message):
    with pytest.raises(MorsError, match=message):
        candidates_of(mors.own_scorer("mine", lambda training: score), RATINGS)


@pytest.mark.parametrize("arguments", [("ease", len), (len, "mine"), ("", len)])
def test_a_wrong_name_is_refused(arguments):
    with pytest.raises(MorsError, match="name"):
        mors.own_scorer(*arguments)
