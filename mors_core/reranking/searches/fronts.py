"""What the searches and the exact method share: a pool in, a Pareto front out, one list taken."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, in_blocks, kernel
from mors_core.errors import MorsError
from mors_core.limits import LIST_LENGTH
from mors_core.method import Dial, Reranker
from mors_core.parameters import parameter
from mors_core.records import Candidates, Dataset, Lists, Training
from mors_core.reranking.searches.draws import Stream, random_stream
from mors_core.reranking.searches.objectives import popularity_cost

# The type of an item's position in a pool.
POSITION = np.uint16
# A list's two or three costs.
Cost = tuple[float, ...]
# A float has 53 bits, which leaves room to add up the longest list without rounding.
COST_BITS = 42
USERS_IN_A_BLOCK = 16


def pool_size(pool: int | None, k: int) -> int:
    return pool or max(50, 2 * k)


class Pool(NamedTuple):
    """One user's choice of k items from their best few. Every objective is a cost to lower."""

    costs: Floats
    """A row for each item: minus its score (Eq. 7-8), and its long-tail cost."""
    k: int
    items: Ints
    user: int
    training: Training

    def rng(self) -> Stream:
        """Each user has a stream of their own, so threads cannot change a result."""
        return random_stream(self.training.seed << 32 | self.user)


class Front(NamedTuple):
    """Lists of which none is beaten on every cost, from the most accurate down."""

    lists: Ints
    """A row of positions in the pool for each list."""
    costs: Floats
    """A row for each list."""
    history: Floats | None = None
    """From a search, each list that ever joined the front: lists tried so far, then its costs."""
    generation_size: int = 1
    """Lists tried in one generation, or at one temperature."""

    def after(self, tried: int) -> Floats:
        """The costs on the front once that many lists had been tried."""
        from moocore import filter_dominated

        if self.history is None:
            return self.costs
        return filter_dominated(self.history[self.history[:, 0] <= tried, 1:])

    def generations(self, tried: int) -> list[Floats]:
        """The front at the end of each generation, up to that many lists tried."""
        size = self.generation_size
        return [self.after(end) for end in range(size, tried + size, size)]


@kernel
def _item_costs(scores: Floats, items: Ints, tail_costs: Floats) -> Floats:
    """Both costs, rounded so that sums are exact and equal lists tie in any order."""
    costs = np.empty((len(items), 2))
    for at in range(len(items)):
        costs[at, 0], costs[at, 1] = -scores[at], tail_costs[items[at]]
    for column in range(2):
        largest = 1e-290  # Above 0, so that the grid is too.
        for cost in costs[:, column]:
            largest = max(largest, abs(cost))
        grid = np.exp2(np.ceil(np.log2(largest)) - COST_BITS)
        for at in range(len(items)):
            costs[at, column] = np.rint(costs[at, column] / grid) * grid
    return costs


@kernel
def nearest_ideal(costs: Floats, tail_weight: float) -> int:
    """The row nearest the best of every column, with each column scaled to its range."""
    distances = np.zeros(len(costs))
    for column in range(costs.shape[1]):
        low, high = np.inf, -np.inf
        for cost in costs[:, column]:
            low, high = min(low, cost), max(high, cost)
        # A third objective counts most when the first two count equally.
        weight = (1 - tail_weight, tail_weight, min(tail_weight, 1 - tail_weight))[column]
        if high > low:
            for row in range(len(costs)):
                distances[row] += weight * ((costs[row, column] - low) / (high - low)) ** 2
    # Numba's own argmin takes a tenth of a second to load.
    nearest = 0
    for row in range(len(costs)):
        if distances[row] < distances[nearest]:
            nearest = row
    return nearest


class FrontReranker(Reranker):
    """A re-ranker made of a long-tail cost for each item and a way to find fronts."""

    pool: int | None = parameter(
        None,
        "Best candidates that a search or an exact front picks from. Unset: 50, or 2k if more.",
        ge=1,
        le=2 * LIST_LENGTH,
    )
    tail_weight: float = parameter(
        0.5, "Which list is taken from a front: 0 the top k, 1 the most tail.", ge=0, le=1
    )
    dial = Dial("tail_weight", 0.001, 1)
    needs_training = True

    @property
    def pool_size(self) -> int:
        return pool_size(self.pool, self.k)

    def tail_cost(self, training: Training) -> Floats:
        """What each item adds to a list's second cost. Unless a method says otherwise, Eq. 6."""
        return popularity_cost(training)

    @abstractmethod
    def solve(self, pool: Pool) -> Front:
        """One user's front."""

    def check(self, dataset: Dataset) -> None:
        if self.pool_size < self.k:
            raise MorsError(f"pool={self.pool} is less than k={self.k}. Raise pool.")

    def pools(self, candidates: Candidates, training: Training) -> Callable[[int], Pool]:
        """A function from a user to that user's pool."""
        tail_costs, size = self.tail_cost(training), self.pool_size
        indptr = candidates.starts.tolist()

        def pool(user: int) -> Pool:
            best = slice(indptr[user], min(indptr[user] + size, indptr[user + 1]))
            costs = _item_costs(candidates.scores[best], candidates.items[best], tail_costs)
            return Pool(costs, self.k, candidates.items[best], user, training)

        return pool

    def rerank(self, candidates: Candidates, training: Training) -> Lists:
        pool = self.pools(candidates, training)
        if self.tail_weight == 0:
            # The most accurate list is known, and a search might miss it.
            return Lists.top(candidates, self.k)

        def choose(users: Ints) -> Ints:
            fronts = (self.solve(pool(user)) for user in users.tolist())
            weight = self.tail_weight
            return np.array([front.lists[nearest_ideal(front.costs, weight)] for front in fronts])

        positions = candidates.first(self.k)
        with_choice = np.flatnonzero(np.minimum(candidates.lengths, self.pool_size) > self.k)
        for users, chosen in in_blocks(choose, with_choice, USERS_IN_A_BLOCK, "re-ranking"):
            positions[users] = candidates.starts[users, None] + chosen
        return Lists.at(candidates, positions)
