"""The logistic regression from what is known about a candidate to its odds of being a hit."""

from collections.abc import Callable

import numpy as np

from mors_core.compiled import Bools, Floats, Ints, kernel
from mors_core.records import Candidates, Training
from mors_core.scoring.algebra import one_blas_thread

# Misses are many and alike, so for speed a sample of them stands in for all.
MOST_MISSES = 100_000
BLOCK, FEATURES = 2**13, 19


@kernel
def features(leads: Floats, ranks: Ints, histories: Floats, fames: Floats, k: int) -> Floats:
    """A row for each candidate: four facts about it, and some of their products."""
    rows = np.empty((len(leads), FEATURES))
    for at in range(len(leads)):
        # Each is on a log-like scale, so that a few huge values cannot decide the fit.
        score, rank = np.arcsinh(3 * leads[at]), np.log(ranks[at] + k / 2)
        history, fame = histories[at], fames[at]
        facts, column = (score, rank, history, fame), 4
        for one in range(4):
            rows[at, one] = facts[one]
            for other in range(one, 4):
                rows[at, column] = facts[one] * facts[other]
                column += 1
        # Chances level off at the top, and do so sooner for users who have rated much.
        rows[at, column] = score * score * score
        for more, pair in enumerate((score * score, score * history, score * fame, rank * fame)):
            rows[at, column + 1 + more] = history * pair
    return rows


def typical_lead(candidates: Candidates, is_top: Bools) -> float:
    """How far the top candidates' scores are above their users' means. It is the scores' unit."""
    return (candidates.scores - candidates.means[candidates.users])[is_top].mean() or 1.0


def describe(
    candidates: Candidates, training: Training, k: int, counted: Bools
) -> Callable[[Ints], Floats]:
    """A function from positions to their features. The `counted` alone set ranks and the unit."""
    users, ranks = candidates.users, candidates.ranks_among(counted)
    leads = candidates.scores - candidates.means[users]
    leads /= typical_lead(candidates, counted & (ranks < k))
    of_user, of_item = np.log1p(training.ratings.lengths), np.log1p(training.popularity)
    return lambda at: features(
        leads[at], ranks[at], of_user[users[at]], of_item[candidates.items[at]], k
    )


def sample(is_hit: Bools, is_miss: Bools, ranks: Ints, k: int, seed: int) -> tuple[Ints, Floats]:
    """The positions of all hits and some misses, and how many candidates each stands for."""
    hits, misses = np.flatnonzero(is_hit), np.flatnonzero(is_miss)
    # Most is at stake near the top, so a miss is kept with a chance that falls with its rank.
    kept = 1 / (ranks[misses] + k)
    kept = np.minimum(kept * MOST_MISSES / kept.sum(), 1)
    drawn = np.random.default_rng([seed, 4]).random(len(misses)) < kept
    return np.append(hits, misses[drawn]), np.append(np.ones(len(hits)), 1 / kept[drawn])


def fit(rows: Floats, is_hit: Bools, stands_for: Floats) -> Floats:
    """A weight for each feature, and then the intercept."""
    from sklearn.linear_model import LogisticRegression

    centre, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    model = LogisticRegression(solver="newton-cholesky", tol=1e-6)
    with one_blas_thread():
        model.fit((rows - centre) / spread, is_hit, sample_weight=stands_for)
    # Rounding drops the last bits, which vary with the number of threads.
    weights = model.coef_[0].round(5) / spread
    return np.append(weights, model.intercept_[0].round(5) - centre @ weights)


def log_odds(weights: Floats, candidates: Candidates, training: Training, k: int) -> Floats:
    """What a fit says of each candidate. The weights may have a column for each of several fits."""
    size = len(candidates.items)
    rows = describe(candidates, training, k, np.ones(size, bool))
    blocks = np.array_split(np.arange(size), 1 + size // BLOCK)
    return np.concatenate([rows(block) @ weights[:-1] + weights[-1] for block in blocks])
