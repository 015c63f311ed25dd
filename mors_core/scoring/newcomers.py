"""Candidates from the items that nobody has rated, matched to users by genre and decade."""

import numpy as np

from mors_core.compiled import Ints
from mors_core.records import Sparse, Training

# A user's own tastes count as much as everyone's once they have liked this many items.
PRIOR_LIKES = 30


def match_newcomers(training: Training, likes: Sparse, users: Ints, offers: Ints) -> Sparse:
    """Offer each item to so many of the users, by taste. Values are chances of a like.

    The chance is that of a typical rated item with the same attributes, as in naive Bayes.
    """
    liked, is_rated = likes.pattern().as_scipy(), training.popularity > 0
    own, rng = likes.lengths[users], np.random.default_rng([training.seed, 8])
    # 1. For each genre or decade, count each user's likes, and its shares of all likes and items.
    kinds = []
    for table in training.catalogue.attributes.values():
        counts = (liked @ table.as_scipy())[users].tocsc()
        of_likes = (table.spread(likes.column_counts()) + 1) / (liked.sum() + 1)
        kinds.append((table, counts, of_likes, (table.spread(is_rated) + 1) / (is_rated.sum() + 1)))
    rows, chances = [], []
    for item in np.flatnonzero(offers).tolist():
        # 2. A user's lift is its genres' share of their likes, over those genres' share of items.
        lift = np.ones(len(users))
        for table, counts, of_likes, of_items in kinds:
            if len(its := table.columns[table.span(item)]):
                shares = (counts[:, its].toarray() + PRIOR_LIKES * of_likes[its]).T / (
                    own + PRIOR_LIKES
                )
                lift *= np.mean(shares / of_items[its, None], axis=0)
        # 3. Take the highest lifts. Noise keeps like items from all wanting the same users.
        best = np.argsort(-lift * rng.uniform(1, 2, len(users)))[: offers[item]]
        rows.append(users[best])
        chances.append((lift * own)[best] / is_rated.sum())
    items = np.repeat(np.flatnonzero(offers), [*map(len, rows)])
    return Sparse.from_pairs(np.concatenate(rows), items, np.concatenate(chances), liked.shape)
