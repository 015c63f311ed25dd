"""From scores on any scale to chances of a hit, learned from validation ratings.

A score says only which item a model prefers. A chance says by how much, in units of precision,
so it can be added up over users and compared between them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from mors_core.compiled import Bools, Floats, Ints, kernel, step
from mors_core.records import Candidates, Split, Training
from mors_core.records.candidates import Validation
from mors_core.scoring.regression import describe, fit, log_odds, sample

# With fewer hits, or misses, in either half of the users, a fit is mostly noise.
FEWEST_HITS = 50
# With validation hits from this many users, the fit and ranks alone count the same.
PRIOR_USERS = 200
# An item's own validation hits count as much as the fit once this many are expected of it.
PRIOR_HITS = 30


def effective_users(hits: Ints) -> float:
    """How many users with equal hits would teach as much: few, if a few have most (Kish)."""
    return float(hits.sum() ** 2 / (hits**2).sum())


def trends(items: Ints, is_hit: Bools, logits: Floats, size: int) -> Floats:
    """For each item, the log of its hits over those that the fit expects, shrunk towards 0.

    No feature knows that an item is on the rise, and a re-ranker would take it from everyone.
    """
    expected = (fitted := scipy.special.expit(logits)) * is_hit.sum() / fitted.sum()
    found, due = (np.bincount(items, hits, size) + PRIOR_HITS for hits in (is_hit, expected))
    return np.log(found / due)


@step
def respect_order(chances: Floats, k: int) -> None:
    """Make one user's chances agree with the model's order."""
    top, before, after = min(k, len(chances)), 0.0, 0.0
    # Raise each of the top k to the best below it, and then scale them back to the user's total.
    for rank in range(top - 1, -1, -1):
        before += chances[rank]
        chances[rank] = max(chances[rank], chances[min(rank + 1, top - 1)])
        after += chances[rank]
    for rank in range(top):
        chances[rank] *= before / max(after, 1e-300)
    # No candidate outside the top k is worth more than the last one inside.
    for rank in range(top, len(chances)):
        chances[rank] = min(chances[rank], chances[top - 1])


@kernel
def with_caution(starts: Ints, fitted: Floats, prior: Floats, k: int, trust: float) -> Floats:
    """Chances that are safe to hand to a re-ranker, which seeks out every error of the fit."""
    chances = np.minimum(fitted, 1)
    for user in range(len(starts) - 1):
        respect_order(chances[starts[user] : starts[user + 1]], k)
    # Shrink towards what ranks alone say.
    return np.minimum(trust * chances + (1 - trust) * prior, 1)


@kernel
def from_log_odds(logits: Floats, scale: float) -> Floats:
    """Validation hits are no longer candidates. Their odds against the candidates that are left
    say how many of those will be hits, unless the scale is 0 and the odds are a hit's own.
    """
    odds = np.exp(np.minimum(logits, 50))
    return scale * odds if scale else odds / (1 + odds)


def hits_per_utility(candidates: Candidates, chances: Floats, k: int) -> float:
    """What scales `rank_utility` to the same number of hits in all top k as these chances have."""
    top = (top := candidates.first(k))[top >= 0]
    return np.minimum(chances[top], 1).sum() / candidates.rank_utility(k)[top].sum()


class Calibration(NamedTuple):
    """What validation ratings have taught about a model's scores."""

    weights: Floats
    trends: Floats
    k: int
    scale: float
    """Hits to come for each validation hit, or 0 if every candidate had a validation rating."""
    trust: float
    """The weight of the fit, beside that of ranks alone."""
    validation: Validation | None = None

    def chances(self, candidates: Candidates, logits: Floats) -> Floats:
        fitted, k = from_log_odds(np.ascontiguousarray(logits), self.scale), self.k
        prior = hits_per_utility(candidates, fitted, k) * candidates.rank_utility(k)
        return with_caution(candidates.starts, fitted, prior, k, self.trust)

    def apply(self, candidates: Candidates, training: Training) -> Candidates:
        """The same candidates, with their chances and the means to check those."""
        logits = log_odds(self.weights, candidates, training, self.k)
        chances = self.chances(candidates, logits + self.trends[candidates.items])
        return replace(candidates, chances=chances, validation=self.validation)


def calibrate(
    candidates: Candidates, validation: Split, k: int, scale: float = 1
) -> Calibration | None:
    """Learn chances from validation ratings that the scorer has not seen.

    Returns None if there is too little to learn from.
    """
    # 1. Find the hits and misses. Either the candidates are the rated items themselves, or those
    # are hidden among the unrated.
    users, training = candidates.users, validation.training
    is_rated = validation.test.holds(users, candidates.items)
    is_hit = is_rated.copy()
    is_hit[is_rated] = validation.relevant.holds(users[is_rated], candidates.items[is_rated])
    all_rated = is_rated.all()
    is_miss, counted = ~(is_hit if all_rated else is_rated), all_rated | ~is_rated

    # 2. Deal the users into two halves, by turns from the one with most hits.
    hits = np.bincount(users[is_hit], minlength=len(candidates.lengths))
    half = (np.argsort(np.argsort(-hits, kind="stable")) % 2 == 1)[users]
    if min(np.bincount(half[one], minlength=2).min() for one in (is_hit, is_miss)) < FEWEST_HITS:
        return None

    # 3. Fit on all users, and on each half.
    chosen, stands_for = sample(is_hit, is_miss, candidates.ranks_among(counted), k, training.seed)
    rows = describe(candidates, training, k, counted)(chosen)
    parts = (np.ones_like(half), half, ~half)
    fits = [
        fit(rows[one[chosen]], is_hit[chosen][one[chosen]], stands_for[one[chosen]])
        for one in parts
    ]
    logits, items = log_odds(np.transpose(fits), candidates, training, k).T, candidates.items
    rising = [
        trends(items[one], is_hit[one], own[one], training.ratings.width)
        for one, own in zip(parts, logits)
    ]
    trust = 1 / (1 + (PRIOR_USERS / effective_users(hits)) ** 2)
    learned = Calibration(fits[0], rising[0], k, 0.0 if all_rated else float(scale), trust)

    # 4. To check the result on, give each half the chances that the other half taught.
    crossed = np.where(half, logits[2] + rising[2][items], logits[1] + rising[1][items])
    chances = learned.chances(candidates, crossed)
    return learned._replace(validation=Validation(replace(candidates, chances=chances), is_hit))
