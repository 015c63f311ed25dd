"""Which items are recommended: how many, how well known and how alike."""

import numpy as np

from mors_core.compiled import Ints, in_blocks, kernel
from mors_core.metrics.evidence import Evidence, Unavailable
from mors_core.metrics.metric import metric
from mors_core.records import Sparse
from mors_core.scoring.similarity import SHARED, centred, correlation


def ag_items_ceiling(evidence: Evidence) -> float:
    """No lists from the same candidates can have a higher `ag_items`."""
    return min(int(np.count_nonzero(evidence.offers)), len(evidence.listed)) / len(evidence.offers)


@metric("share of items in any list", "headline", ceiling=ag_items_ceiling)
def ag_items(evidence: Evidence) -> float:
    """Eq. 12: the share of the catalogue that is in at least one list.

    Parameters
    ----------
    evidence
        The lists, and what is known to judge them by.

    References
    ----------
    Shafiloo and Stefanidis (2024).

    Examples
    --------
    >>> from mors_core.notebook import toy_evidence
    >>> round(ag_items(toy_evidence()), 3)
    0.286
    """
    return np.mean(evidence.item_slots > 0).item()


@metric("novelty", "items", format=".2e")
def novelty(evidence: Evidence) -> float:
    """Eq. 13: 1 over a list's mean total of training ratings. Higher is less well known.

    Parameters
    ----------
    evidence
        The lists, and what is known to judge them by.

    References
    ----------
    Shafiloo and Stefanidis (2024).

    Examples
    --------
    >>> from mors_core.notebook import toy_evidence
    >>> round(novelty(toy_evidence()), 3)
    0.143
    """
    total = evidence.training.popularity[evidence.listed].sum()
    if not total:
        raise Unavailable("no listed item has a training rating")
    return evidence.lists.filled.any(axis=1).sum() / total


@metric("mean popularity of listed items", "items", better="lower", format=",.0f")
def mean_popularity(evidence: Evidence) -> float:
    """The mean number of training ratings of a recommended item.

    Parameters
    ----------
    evidence
        The lists, and what is known to judge them by.

    Examples
    --------
    >>> from mors_core.notebook import toy_evidence
    >>> round(mean_popularity(toy_evidence()), 3)
    3.5
    """
    return evidence.training.popularity[evidence.listed].mean()


@metric("share of slots in the long tail", "items")
def tail_share(evidence: Evidence) -> float:
    """The share of list slots that go to items outside the most popular fifth.

    Parameters
    ----------
    evidence
        The lists, and what is known to judge them by.

    Examples
    --------
    >>> from mors_core.notebook import toy_evidence
    >>> round(tail_share(toy_evidence()), 3)
    1.0
    """
    return 1 - evidence.training.is_head[evidence.listed].mean()


@kernel
def _total_similarity(items: Ints, together: Sparse, rated: Sparse) -> float:
    """Eq. 1 between each item and those in its row of `together`, weighted by that row."""
    own, has_rated = np.zeros(rated.width), np.zeros(rated.width)
    sums, total = np.ones((1, 4)), 0.0
    for row, item in enumerate(items):
        span = slice(rated.starts[item], rated.starts[item + 1])
        raters = rated.columns[span]
        for user, value in zip(raters, rated.values[span]):
            own[user], has_rated[user] = value, 1
        for pair in range(together.starts[row], together.starts[row + 1]):
            other = np.int64(together.columns[pair])
            start, end = rated.starts[other], rated.starts[other + 1]
            # Each pair is taken once, by a walk through the item with fewer ratings.
            if (end - start, other) < (len(raters), item):
                products = ours = theirs = 0.0
                for at in range(np.uint64(start), np.uint64(end)):
                    a, b = own[rated.columns[at]], has_rated[rated.columns[at]] * rated.values[at]
                    products, ours, theirs = products + a * b, ours + a * a, theirs + b * b
                sums[0, :SHARED] = products, ours, theirs
                total += 2 * together.values[pair] * correlation(sums, 0, 0.0)
        for user in raters:
            own[user] = has_rated[user] = 0
    return total


@metric("similarity within a list", "items", better="lower", slow=True)
def list_similarity(evidence: Evidence) -> float:
    """Eq. 14-15: how alike a list's items are, by their ratings. Higher is less diverse.

    It is the mean of Eq. 1 over a list's pairs, which the paper calls "Diversity".

    Parameters
    ----------
    evidence
        The lists, and what is known to judge them by.

    References
    ----------
    Shafiloo and Stefanidis (2024).

    Examples
    --------
    >>> from mors_core.notebook import toy_evidence
    >>> round(list_similarity(toy_evidence()), 3)
    0.0
    """
    training, lists = evidence.training, evidence.lists
    if np.ptp(training.ratings.values) == 0:
        raise Unavailable("Eq. 1 needs ratings that differ")
    lengths = lists.filled.sum(axis=1)
    if lengths.max() < 2:
        raise Unavailable("needs lists of two items or more")
    users, shape = np.nonzero(lists.filled)[0], (len(lengths), training.ratings.width)
    weights = 1 / np.maximum(lengths * (lengths - 1), 1)
    listed = Sparse.from_pairs(users, evidence.listed, weights[users], shape)
    shown_to, weighted = listed.pattern().transposed().as_scipy(), listed.as_scipy()
    rated = centred(training.by_item)

    def total(items: Ints) -> float:
        return _total_similarity(items, Sparse.from_scipy(shown_to[items] @ weighted), rated)

    blocks = in_blocks(total, np.flatnonzero(evidence.item_slots), 256, "list similarity")
    return sum(part for _, part in blocks) / np.count_nonzero(lengths > 1)
