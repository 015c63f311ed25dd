"""Making an item with no ratings a candidate, when a promise of slots needs it."""

from dataclasses import replace

import numpy as np

from mors_core.method import Method
from mors_core.records import Candidates, Lists, Sparse, Split
from mors_core.records.relevance import RelevanceSettings, relevant_part
from mors_core.reranking.welfare.promises import build_promises
from mors_core.reranking.welfare.provider_welfare import ProviderWelfare
from mors_core.scoring.newcomers import match_newcomers

# More offers make a promise cheaper to keep, and fewer make its slots better matched.
OFFERS_PER_SLOT, FEWEST_OFFERS = 10, 30


def _appended(candidates: Candidates, offered: Sparse, k: int) -> Candidates:
    """Add offers to the end of each user's candidates, with the user's lowest score."""
    offered = offered.where(candidates.lengths[offered.rows] > 0)
    ends = candidates.starts[offered.rows + 1]
    chances, check = candidates.chances, candidates.validation
    if chances is not None:
        last_listed = chances[candidates.first(k).max(axis=1)[offered.rows]]
        chances = np.insert(chances, ends, np.minimum(offered.values, last_listed))
    if check is not None:
        # The dial is checked as if no newcomer were ever a hit.
        longer = _appended(check.candidates, offered, k)
        at = np.repeat(check.candidates.starts[1:], longer.lengths - check.candidates.lengths)
        check = check._replace(candidates=longer, is_hit=np.insert(check.is_hit, at, False))
    return replace(
        candidates,
        starts=candidates.starts + offered.starts,
        items=np.insert(candidates.items, ends, offered.columns),
        scores=np.insert(candidates.scores, ends, candidates.scores[ends - 1]),
        chances=chances,
        validation=check,
    )


def with_newcomers(
    method: Method, candidates: Candidates, split: Split, settings: RelevanceSettings
) -> Candidates:
    """Add the unrated items of each promise that the top k does not keep. Others stay out."""
    training, catalogue = split.training, split.training.catalogue
    if not isinstance(method, ProviderWelfare):
        return candidates
    if not method.min_share and catalogue.min_slots is None:
        return candidates
    top, ratings = Lists.top(candidates, method.k), training.ratings
    table, owed = build_promises(catalogue, method.min_share, top.filled.sum())
    lacking = owed - table.spread(np.bincount(top.items[top.filled], minlength=table.height))
    each = table.pattern().as_scipy() @ (lacking.clip(min=0) / table.column_counts().clip(min=1))
    offers = np.maximum(OFFERS_PER_SLOT * each, FEWEST_OFFERS).astype(np.int64)
    offers[(each == 0) | (training.popularity > 0)] = 0
    if not offers.any():
        return candidates
    likes, users = relevant_part(ratings, ratings, settings), np.flatnonzero(candidates.lengths)
    offered = match_newcomers(training, likes, users, offers)
    to_come = len(split.test.values) / len(ratings.values)
    return _appended(candidates, offered._replace(values=to_come * offered.values), method.k)
