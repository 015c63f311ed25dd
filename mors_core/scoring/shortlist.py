"""Keeping a few hundred of each user's scores as they stream past.

A user's best items are not enough: most providers are in nobody's top 100. So the shortlist
also keeps the best of the long tail, and offers every item to the users it suits best.
"""

from functools import partial
from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from mors_core import limits
from mors_core.compiled import Bools, Floats, Ints, in_blocks, kernel, step
from mors_core.parameters import ListSettings, parameter
from mors_core.records import Candidates, Request, Training
from mors_core.records.sparse import starts_of

USUAL_REACH, LEAST_REACH, ENOUGH_OFFERS = 150, 30, 300
LARGEST_GROUP = 32


class ShortlistSettings(ListSettings):
    depth: int = parameter(
        100, "Under all-items, each user's best items kept as candidates.", ge=1, le=10**6
    )
    reach: int | None = parameter(
        None,
        "Under all-items, further candidates per user, found by offering every item to the "
        f"users it suits best. Unset: {USUAL_REACH}, or fewer where that offers each item to over "
        f"{ENOUGH_OFFERS} users.",
        ge=0,
        le=10**4,
    )
    offer_to: Literal["best", "anyone"] = parameter(
        "best",
        "Who is offered those further candidates. best compares users with each other. anyone "
        "takes them in turn, as a system that serves one at a time could.",
    )


class Shelf(NamedTuple):
    """A fixed number of places for each user. An empty one has score -inf."""

    items: Ints
    scores: Floats


@step
def _is_worse(scores: Floats, items: Ints, a: int, b: int) -> bool:
    return (scores[a] < scores[b]) | ((scores[a] == scores[b]) & (items[a] > items[b]))


@step
def _replace_worst(scores: Floats, items: Ints, score: float, item: int) -> None:
    """Put an item in a heap that has its worst at the root. Items come in rising order."""
    at = 0
    while 2 * at + 1 < len(scores):
        left = 2 * at + 1
        child = left + _is_worse(scores, items, min(left + 1, len(scores) - 1), left)
        if scores[child] >= score:
            break
        scores[at], items[at] = scores[child], items[child]
        at = child
    scores[at], items[at] = score, item


@kernel
def _keep_best(
    users: Ints, items: Ints, tile: Floats, is_head: Bools, best: Shelf, tail: Shelf, sums: Floats
) -> None:
    """Update each user's best items, best tail items, and count, sum and sum of squares."""
    for row, user in enumerate(users):
        best_scores, tail_scores = best.scores[user], tail.scores[user]
        count, total, squares = sums[user, 0], sums[user, 1], sums[user, 2]
        for column, score in enumerate(tile[row]):
            if np.isnan(score):
                continue
            count, total, squares = count + 1, total + score, squares + score * score
            if score > best_scores[0]:
                _replace_worst(best_scores, best.items[user], score, items[column])
            if (score > tail_scores[0]) & ~is_head[column]:
                _replace_worst(tail_scores, tail.items[user], score, items[column])
        sums[user, 0], sums[user, 1], sums[user, 2] = count, total, squares


@kernel
def _offer_items(
    users: Ints,
    items: Ints,
    tile: Floats,
    sums: Floats,
    group: int,
    stride: int,
    in_turn: bool,
    extra: Shelf,
    taken: Ints,
) -> None:
    """In each group of users, give every item to the one with room for whom it stands out most."""
    centre, scale = np.empty(group), np.empty(group)
    for first in range(0, len(users), group):
        members = users[first : first + group]
        for at, user in enumerate(members):
            mean = sums[user, 1] / sums[user, 0]
            variance = max(sums[user, 2] / sums[user, 0] - mean * mean, 1e-30)
            centre[at] = mean if taken[user] < extra.items.shape[1] else np.inf
            scale[at] = 1 / np.sqrt(variance)
        for column, item in enumerate(items):
            if stride > 1 and (item + members[0] // group) % stride:
                continue
            winner, best_match = -1, -np.inf
            for at in range(len(members)):
                match = (tile[first + at, column] - centre[at]) * scale[at]
                if in_turn and match > -np.inf:
                    match = (at + item + members[0] // group) % len(members)
                if match > best_match:
                    winner, best_match = at, match
            if winner >= 0:
                user = members[winner]
                extra.items[user, taken[user]] = item
                extra.scores[user, taken[user]] = tile[first + winner, column]
                taken[user] += 1
                if taken[user] == extra.items.shape[1]:
                    centre[winner] = np.inf


def _merge(shelves: list[Shelf], users: Ints) -> tuple[Ints, Ints, Floats]:
    """Some users' counts of distinct candidates, and those candidates, best first."""
    items = np.hstack([shelf.items[users] for shelf in shelves])
    scores = np.hstack([shelf.scores[users] for shelf in shelves])
    # Sorting by item and then, stably, by score settles ties and puts repeats side by side.
    order = np.argsort(items, axis=1)
    falling = np.argsort(-np.take_along_axis(scores, order, 1), axis=1, kind="stable")
    order = np.take_along_axis(order, falling, 1)
    items, scores = np.take_along_axis(items, order, 1), np.take_along_axis(scores, order, 1)
    keep = scores > -np.inf
    keep[:, 1:] &= items[:, 1:] != items[:, :-1]
    return keep.sum(axis=1), items[keep], scores[keep]


class Shortlist:
    """Takes tiles of scores, and gives the candidates worth keeping.

    Each user's items must come in rising order. Threads may add different groups of users at once.
    """

    def __init__(self, training: Training, request: Request, settings: ShortlistSettings) -> None:
        users, items, reach = len(request.users), len(request.items), settings.reach
        if reach is None:
            # Counted over all users, so that a sample of them gets shortlists of the same kind.
            enough = ceil(ENOUGH_OFFERS * items / training.ratings.height)
            reach = min(max(enough, LEAST_REACH), USUAL_REACH)
        depth = max(min(settings.depth, items), settings.k)
        # Users win different numbers of items, so each has room for half as many again.
        widths = [depth, settings.k, min(ceil(1.5 * reach), items)]
        job = f"Keeping {users:,} users' candidates"
        limits.require_memory(24 * users * sum(widths), job, "Lower depth or reach.")
        self._shelves = [
            Shelf(np.zeros((users, width), np.uint32), np.full((users, width), -np.inf))
            for width in widths
        ]
        self._sums, self._taken = np.zeros((users, 3)), np.zeros(users, np.int64)
        self._is_head, self._served = training.is_head, request.users
        self._everyone, self._reach = training.ratings.height, reach
        self._in_turn = settings.offer_to == "anyone"
        # In a large catalogue, groups stay small and take turns at being offered an item.
        users_per_offer = ceil(items / max(reach, 1))
        self.group = int(np.clip(users_per_offer, 1, LARGEST_GROUP))
        self._stride = max(min(round(users_per_offer / self.group), users // self.group), 1)

    def add(self, users: Ints, items: Ints, tile: Floats) -> None:
        """Take scores, NaN for seen items. Users are counted among those served."""
        best, tail, extra = self._shelves
        _keep_best(users, items, tile, self._is_head[items], best, tail, self._sums)
        if self._reach:
            rule = self.group, self._stride, self._in_turn
            _offer_items(users, items, tile, self._sums, *rule, extra, self._taken)

    def candidates(self) -> Candidates:
        places, merge = np.arange(len(self._served)), partial(_merge, self._shelves)
        parts = [part for _, part in in_blocks(merge, places, 256, "shortlist")]
        self._shelves.clear()
        counts, items, scores = map(np.concatenate, zip(*parts))
        lengths, means = np.zeros(self._everyone, np.int64), np.zeros(self._everyone)
        lengths[self._served] = counts
        means[self._served] = self._sums[:, 1] / np.maximum(self._sums[:, 0], 1)
        return Candidates(starts_of(lengths), items, scores, means)
