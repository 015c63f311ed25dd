"""Wang et al. (2016): MOEA/D on total score (Eq. 8) and unpopularity (Eq. 10).

Each member of the population looks after one weighting of the two objectives. Members with
nearby weights breed, and a child replaces the neighbours whose weighting it serves better.
"""

from typing import NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, Record, as_record, kernel, step
from mors_core.parameters import parameter
from mors_core.records import Training
from mors_core.records.lists import copy
from mors_core.reranking.searches.archive import Archive, empty_archive, offer
from mors_core.reranking.searches.draws import Stream, below, uniform
from mors_core.reranking.searches.fronts import POSITION, Cost, Front, Pool
from mors_core.reranking.searches.objectives import unpopularity_cost
from mors_core.reranking.searches.variation import (
    GeneticSearch,
    Problem,
    draw_absent,
    is_copy,
    mutate,
    one_point_crossover,
    problem_of,
    random_cut,
    repair,
    totals,
)

# With a weight of exactly 0 on a cost, a member could not tell a list from one that dominates it.
LEAST_WEIGHT = 0.0005


class Wang(GeneticSearch):
    """MOEA/D on score and Eq. 9's unpopularity.

    References
    ----------
    Wang, Gong, Li and Yang (2016), as Shafiloo and Stefanidis (2024) describe it. Zhang and Li
    (2007), for MOEA/D.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.Wang(population=40)]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["tail_share"].is_monotonic_increasing
    True
    """

    mating_range: int = parameter(10, "Size of a neighbourhood of weights in wang.", ge=1, le=10**4)
    replacements: int = parameter(3, "Most neighbours that one child replaces.", ge=1, le=10**4)

    def tail_cost(self, training: Training) -> Floats:
        """Eq. 9."""
        return unpopularity_cost(training)

    def solve(self, pool: Pool) -> Front:
        return moead(pool.costs, pool.k, as_record(self), pool.rng()).result(self.population)


class Population(NamedTuple):
    """Each member's weight on the tail, its list, and that list's Tchebycheff distance."""

    weights: Floats
    lists: Ints
    distances: Floats


@kernel
def moead(costs: Floats, k: int, settings: Record, rng: Stream) -> Archive:
    """Search for the lists of k items that best trade one column of `costs` against the other."""
    problem, size = problem_of(costs, k), settings.population
    archive = empty_archive(settings.evaluations, k, 2)

    # Give each member a weight, evenly spaced, and a random list.
    weights = np.linspace(LEAST_WEIGHT, 1 - LEAST_WEIGHT, size)
    population = Population(weights, np.empty((size, k), POSITION), np.empty(size))
    for member in range(min(size, settings.evaluations)):
        random_list(population.lists[member], len(costs), rng)
        cost = totals(costs, population.lists[member])
        population.distances[member] = tchebycheff(weights[member], gaps(problem, cost))
        offer(archive, population.lists[member], cost, member + 1)

    child = np.empty(k, POSITION)
    for tried in range(size, settings.evaluations):
        # 1. Selection. Members take turns, and each picks parents with weights near its own.
        member = tried % size
        first, end = neighbourhood(member, size, settings.mating_range)
        mother = population.lists[first + below(end - first, rng)]
        father = population.lists[first + below(end - first, rng)]

        # 2. Crossover.
        one_point_crossover(mother, father, random_cut(k, settings.crossover, rng), child)
        # 3. Repair.
        repair(child, len(costs), rng)
        # 4. Mutation: sometimes, and always if the child is a copy of a parent.
        if is_copy(child, mother, father) | (uniform(rng) < settings.mutation):
            mutate(child, problem, weights[member], rng)

        # 5. Replacement of a few neighbours whose weights the child serves better.
        cost = totals(costs, child)
        gap = gaps(problem, cost)
        replace_neighbours(population, (first, end), child, gap, settings.replacements)

        # 6. Record. The archive keeps it, unless it has a list that is as good on both costs.
        offer(archive, child, cost, tried + 1)
    return archive


@step
def random_list(chosen: Ints, pool_size: int, rng: Stream) -> None:
    for slot in range(len(chosen)):
        chosen[slot] = draw_absent(chosen[:slot], pool_size, rng)


@step
def neighbourhood(member: int, size: int, mating_range: int) -> tuple[int, int]:
    """The members nearest in weight, itself included: the first, and one past the last."""
    first = max(min(member - mating_range // 2, size - mating_range), 0)
    return first, min(first + mating_range, size)


@step
def gaps(problem: Problem, cost: Cost) -> tuple[float, float]:
    """How far a list is from the ideal point on each cost, as a share of the front's range."""
    ideal, scale = problem.ideal, problem.scale
    return (cost[0] - ideal[0]) * scale[0], (cost[1] - ideal[1]) * scale[1]


@step
def tchebycheff(weight: float, gap: Cost) -> float:
    """The larger of the two weighted gaps: `weight` on the tail, and the rest on accuracy."""
    return max((1 - weight) * gap[0], weight * gap[1])


@step
def replace_neighbours(
    population: Population, neighbours: tuple[int, int], child: Ints, gap: Cost, limit: int
) -> None:
    """Give the child to the first few neighbours whose Tchebycheff distance it lowers."""
    replaced = 0
    for member in range(neighbours[0], neighbours[1]):
        distance = tchebycheff(population.weights[member], gap)
        if distance < population.distances[member]:
            population.distances[member] = distance
            copy(child, population.lists[member])
            replaced += 1
            if replaced == limit:
                return
