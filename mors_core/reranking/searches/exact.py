"""The whole Pareto front of two costs that are sums over items, by dynamic programming.

After each item, `fronts[j]` holds the non-dominated ways to choose j of the items so far. The
next item is either left out, which keeps `fronts[j]`, or added to a list from `fronts[j - 1]`.
"""

import numpy as np
from numpy.typing import NDArray

from mors_core import limits
from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.errors import MorsError
from mors_core.records import Dataset, Training
from mors_core.reranking.searches.fronts import POSITION, Front, FrontReranker, Pool
from mors_core.reranking.searches.objectives import unpopularity_cost

Records = NDArray[np.void]

# A part-built list holds no items: only its two totals, and its last link in the trail.
PART_BUILT = np.dtype([("first", np.float64), ("second", np.float64), ("link", np.int64)])
# A link, or back-pointer, names an item and the last link of the list that it was added to.
LINK = np.dtype([("item", np.int32), ("previous", np.int32)])
# A short trail is quick to make and nearly always enough. The longest takes 256 MB.
TRAIL_LENGTHS = (2**15, 2**20, 2**25)


@kernel
def build_front(costs: Floats, k: int, trail: Records, limit: int) -> Records:
    """The non-dominated ways to choose k rows of `costs`.

    It gives none if the trail is too short, or if a front grows past `limit` lists.
    """
    # 1. Drop the items that no front needs.
    items = useful_items(costs, k)

    # 2. Before any item is seen, the only list is the empty one.
    fronts = [np.zeros(1 if length == 0 else 0, PART_BUILT) for length in range(k + 1)]
    links = 0
    for seen, item in enumerate(items):
        # 3. Update each length that can still grow to k. Longest first, so no item is added twice.
        to_come = len(items) - seen - 1
        for length in range(min(seen + 1, k), max(k - to_come, 1) - 1, -1):
            without, shorter = fronts[length], fronts[length - 1]
            if links + len(shorter) > len(trail) or len(without) > limit:
                return np.empty(0, PART_BUILT)

            # 4. A list leaves the item out, or adds it to a shorter list. Keep the non-dominated.
            merged = np.empty(len(without) + len(shorter), PART_BUILT)
            size, links = merge(without, shorter, merged, costs, item, trail, links)
            fronts[length] = merged[:size]
    return fronts[k]


@kernel
def useful_items(costs: Floats, k: int) -> Ints:
    """The items that fewer than k others dominate. Of two equal items, the earlier one wins."""
    beaten_by = np.zeros(len(costs), np.int64)
    for item in range(len(costs)):
        for other in range(len(costs)):
            a, b = costs[other, 0] - costs[item, 0], costs[other, 1] - costs[item, 1]
            beaten_by[item] += (a <= 0) & (b <= 0) & ((a < 0) | (b < 0) | (other < item))
    return np.flatnonzero(beaten_by < k)


@step
def merge(
    without: Records,
    shorter: Records,
    merged: Records,
    costs: Floats,
    item: int,
    trail: Records,
    links: int,
) -> tuple[int, int]:
    """Fill `merged` with the front of `without`, and of `shorter` with the item added.

    Lists are taken by rising first total, so one is non-dominated if its second is the lowest yet.
    Returns the size of that front, and the number of links now in the trail.
    """
    cost, lowest = (costs[item, 0], costs[item, 1]), np.inf
    left = right = size = 0
    for _ in range(len(merged)):
        old, new = _totals(without, left, (0.0, 0.0)), _totals(shorter, right, cost)
        if (new[0] < old[0]) | ((new[0] == old[0]) & (new[1] < old[1])):
            if new[1] < lowest:
                trail[links]["item"], trail[links]["previous"] = item, shorter[right]["link"]
                merged[size]["first"], merged[size]["second"] = new
                merged[size]["link"] = links
                size, links, lowest = size + 1, links + 1, new[1]
            right += 1
        else:
            if old[1] < lowest:
                merged[size] = without[left]
                size, lowest = size + 1, old[1]
            left += 1
    return size, links


@step
def _totals(front: Records, row: int, added: tuple[float, float]) -> tuple[float, float]:
    """A list's totals with some costs added. Past the end of the front they are infinite."""
    if row == len(front):
        return np.inf, np.inf
    built = front[np.uint64(row)]  # An unsigned index is quicker: it cannot count from the end.
    return built["first"] + added[0], built["second"] + added[1]


@kernel
def trace(front: Records, k: int, trail: Records) -> tuple[Ints, Floats]:
    """Each list's items, found by following its links back, and its totals."""
    lists, totals = np.empty((len(front), k), POSITION), np.empty((len(front), 2))
    for row, built in enumerate(front):
        totals[row, 0], totals[row, 1], link = built["first"], built["second"], built["link"]
        for slot in range(k - 1, -1, -1):
            lists[row, slot], link = trail[link]["item"], trail[link]["previous"]
    return lists, totals


def exact_front(costs: Floats, k: int) -> Front:
    """Every non-dominated way to choose k rows of `costs`, one list for each pair of totals.

    Examples
    --------
    >>> costs = np.array([[1.0, 3.0], [2.0, 2.0], [3.0, 1.0], [3.0, 3.0]])
    >>> exact_front(costs, 2).lists.tolist()
    [[0, 1], [0, 2], [1, 2]]
    """
    costs = np.ascontiguousarray(costs, np.float64)
    if costs.shape[1:] != (2,) or not 1 <= k <= len(costs) or not np.isfinite(costs).all():
        raise MorsError("An exact front needs two columns of finite costs and at least k rows.")
    _check_size(k, len(costs))
    for length in TRAIL_LENGTHS:
        trail = np.empty(length, LINK)
        front = build_front(costs, k, trail, limits.FRONT_POINTS)
        if 0 < len(front) <= limits.FRONT_POINTS:
            return Front(*trace(front, k, trail))
    raise MorsError("An exact front of these costs has too many lists. Lower k or pool.")


def _check_size(k: int, pool: int) -> None:
    if k * pool > limits.EXACT_SIZE:
        raise MorsError(
            f"An exact front needs k times pool to be at most {limits.EXACT_SIZE:,}, and here it "
            f"is {k:,} times {pool:,}. Lower k or pool, or use wang or shafiloo, which search."
        )


class ExactShafiloo(FrontReranker):
    """The exact front of shafiloo's objectives.

    Both are sums over items, so dynamic programming finds every list on the front.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.ExactShafiloo()]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["tail_share"].is_monotonic_increasing
    True
    """

    def solve(self, pool: Pool) -> Front:
        return exact_front(pool.costs, pool.k)

    def check(self, dataset: Dataset) -> None:
        super().check(dataset)
        pool = min(self.pool_size, len(dataset.catalogue.items))
        if pool > self.k:
            _check_size(self.k, pool)


class ExactWang(ExactShafiloo):
    """The exact front of wang's objectives.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.ExactWang()]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["tail_share"].is_monotonic_increasing
    True
    """

    def tail_cost(self, training: Training) -> Floats:
        """Eq. 9."""
        return unpopularity_cost(training)
