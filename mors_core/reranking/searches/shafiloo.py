"""Shafiloo et al. (2021): a memetic search on accuracy (Eq. 7) and popularity (Eq. 6).

It is a genetic algorithm in which every child also tries a few swaps of its own, and whose
first population is drawn mostly from the long tail.
"""

import numpy as np

from mors_core.compiled import Floats, Ints, Record, as_record, kernel, step
from mors_core.parameters import parameter
from mors_core.reranking.searches.archive import Archive, empty_archive, offer, weakly_dominates
from mors_core.reranking.searches.draws import Stream, uniform
from mors_core.reranking.searches.fronts import POSITION, Front, Pool
from mors_core.reranking.searches.selection import order_by_merit, tournament
from mors_core.reranking.searches.variation import (
    GeneticSearch,
    Problem,
    is_copy,
    mutate,
    one_point_crossover,
    problem_of,
    promising_swap,
    random_cut,
    repair,
    totals,
    totals_after_swap,
)


class Shafiloo(GeneticSearch):
    """A memetic search on score and popularity.

    References
    ----------
    Shafiloo, Kaedi and Pourmiri (2021), as Shafiloo and Stefanidis (2024) describe it. Deb et al.
    (2002), for its selection.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.Shafiloo(tail_bias=2)]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["ag_items"].is_monotonic_increasing
    True
    """

    tail_bias: float = parameter(
        1.0,
        "shafiloo's first population draws items in proportion to popularity to the power of "
        "minus this. 0 switches the bias off.",
        ge=0,
        le=10,
    )
    local_steps: int = parameter(9, "Swaps that shafiloo tries on each child.", ge=0, le=10**4)

    def solve(self, pool: Pool) -> Front:
        archive = memetic_search(pool.costs, pool.k, as_record(self), pool.rng())
        return archive.result(self.population * (1 + self.local_steps))


@kernel
def memetic_search(costs: Floats, k: int, settings: Record, rng: Stream) -> Archive:
    """Search for the lists of k items that best trade one column of `costs` against the other."""
    problem, size = problem_of(costs, k), min(settings.population, settings.evaluations)
    archive = empty_archive(settings.evaluations, k, 2)

    # 1. Draw the first population, mostly from the long tail.
    weights, lists = tail_weights(costs[:, 1], settings.tail_bias), np.empty((size, k), POSITION)
    for member in range(size):
        weighted_list(lists[member], weights, rng)
        offer(archive, lists[member], totals(costs, lists[member]), member + 1)

    tried = size
    while tried < settings.evaluations:
        # 2. The best lists survive: by front, and then by crowding distance.
        parents = lists[order_by_merit(totals_of_each(costs, lists))[:size]]
        children = np.empty_like(parents)
        for child in children:
            # 3. Pick two parents, each by a tournament.
            mother, father = parents[tournament(size, rng)], parents[tournament(size, rng)]

            # 4. Cross them, repair the child, and sometimes mutate it.
            one_point_crossover(mother, father, random_cut(k, settings.crossover, rng), child)
            repair(child, len(costs), rng)
            if is_copy(child, mother, father) | (uniform(rng) < settings.mutation):
                mutate(child, problem, uniform(rng), rng)
            tried += 1
            offer(archive, child, totals(costs, child), tried)

            # 5. Let the child improve itself by local search.
            steps = min(settings.local_steps, settings.evaluations - tried)
            local_search(child, problem, steps, archive, tried, rng)
            tried += steps
            if tried == settings.evaluations:
                break
        lists = np.concatenate((parents, children))
    return archive


@kernel
def tail_weights(popularity: Floats, bias: float) -> Floats:
    """Each item's weight in the first population. One with no rating counts as having one."""
    return np.maximum(popularity, 1.0) ** -bias


@kernel
def weighted_list(chosen: Ints, weights: Floats, rng: Stream) -> None:
    """Fill a list by roulette: each item not yet in it is drawn in proportion to its weight."""
    left = weights.copy()
    for slot in range(len(chosen)):
        spin, item, passed = uniform(rng) * left.sum(), 0, left[0]
        while passed <= spin and item < len(left) - 1:
            item += 1
            passed += left[item]
        chosen[slot], left[item] = item, 0


@kernel
def totals_of_each(costs: Floats, lists: Ints) -> Floats:
    each = np.empty((len(lists), 2))
    for row in range(len(lists)):
        each[row, 0], each[row, 1] = totals(costs, lists[row])
    return each


@step
def local_search(
    chosen: Ints, problem: Problem, steps: int, archive: Archive, tried: int, rng: Stream
) -> None:
    """Try some swaps. Keep each one that dominates the list as it was, or reaches the front."""
    cost = totals(problem.costs, chosen)
    for attempt in range(1, steps + 1):
        slot, new = promising_swap(chosen, problem, uniform(rng), rng)
        old = chosen[slot]
        new_cost = totals_after_swap(problem.costs, cost, old, new)
        if weakly_dominates(cost, new_cost):
            continue
        chosen[slot] = new
        if offer(archive, chosen, new_cost, tried + attempt) | weakly_dominates(new_cost, cost):
            cost = new_cost
        else:
            chosen[slot] = old
