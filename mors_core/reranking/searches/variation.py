"""How the searches make one list from others: crossover, repair and mutation.

A list is an array of k distinct positions in a pool. Each piece changes a list in place.
"""

from typing import NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.errors import MorsError
from mors_core.parameters import parameter
from mors_core.records.lists import holds
from mors_core.reranking.searches.draws import Stream, below, uniform
from mors_core.reranking.searches.fronts import Cost, FrontReranker
from mors_core.reranking.searches.selection import order_by

# A mutation looks at this many items inside the list, and as many outside it.
ITEMS_COMPARED = 4


class GeneticSearch(FrontReranker):
    """What the two searches that breed a population share."""

    evaluations: int = parameter(
        4_000, "Lists that wang and shafiloo try for each user.", ge=2, le=10**6
    )
    population: int = parameter(20, "Lists in a generation.", ge=2, le=10**4)
    crossover: float = parameter(0.9, "Probability that a child mixes two parents.", ge=0, le=1)
    mutation: float = parameter(
        0.1, "Probability that one item of a child is replaced.", ge=0, le=1
    )


class Problem(NamedTuple):
    """A pool's two costs, with what it takes to weigh one against the other."""

    costs: Floats
    ideal: tuple[float, float]
    """The lowest total that any list has on each cost."""
    scale: tuple[float, float]
    """1 over the front's range on each cost."""


@kernel
def problem_of(costs: Floats, k: int) -> Problem:
    """The best k items on each cost are the two ends of the front, which give its range."""
    require_choice(costs, k)
    accurate = totals(costs, order_by(costs[:, 0], costs[:, 1])[:k])
    rare = totals(costs, order_by(costs[:, 1], costs[:, 0])[:k])
    ideal, nadir = (accurate[0], rare[1]), (rare[0], accurate[1])
    ranges = (nadir[0] - ideal[0]) or 1.0, (nadir[1] - ideal[1]) or 1.0
    return Problem(costs, ideal, (1 / ranges[0], 1 / ranges[1]))


@step
def require_choice(costs: Floats, k: int) -> None:
    if costs.shape[1] != 2 or not 0 < k < len(costs):
        raise MorsError("A search needs two columns of costs, and more than k rows.")


@step
def totals(costs: Floats, chosen: Ints) -> tuple[float, float]:
    """A list's accuracy cost and long-tail cost: each is a sum over its items."""
    accuracy = tail = 0.0
    for item in chosen:
        accuracy += costs[item, 0]
        tail += costs[item, 1]
    return accuracy, tail


@step
def totals_after_swap(costs: Floats, cost: Cost, old: int, new: int) -> tuple[float, float]:
    """The same once `new` has taken the place of `old`, with no need to add up the rest."""
    return cost[0] + costs[new, 0] - costs[old, 0], cost[1] + costs[new, 1] - costs[old, 1]


@step
def draw_absent(chosen: Ints, pool_size: int, rng: Stream) -> int:
    """A random item of the pool that is not in the list, or any item if the list has them all."""
    item = below(pool_size, rng)
    while holds(chosen, item) and len(chosen) < pool_size:
        item = below(pool_size, rng)
    return item


@step
def random_cut(k: int, probability: float, rng: Stream) -> int:
    """Where to cut two parents. If they are not to be crossed, it is after the last item."""
    return 1 + below(k - 1, rng) if uniform(rng) < probability else k


@step
def one_point_crossover(mother: Ints, father: Ints, cut: int, child: Ints) -> None:
    """The child gets the mother's items before the cut, and the father's from there on."""
    for slot in range(len(child)):
        child[slot] = mother[slot] if slot < cut else father[slot]


@step
def repair(child: Ints, pool_size: int, rng: Stream) -> None:
    """From left to right, replace each item that has come before with one that has not."""
    for slot in range(1, len(child)):
        if holds(child[:slot], child[slot]):
            child[slot] = draw_absent(child[:slot], pool_size, rng)


@step
def is_copy(child: Ints, mother: Ints, father: Ints) -> bool:
    """Whether a child is the same as a parent, and so not worth trying as it is."""
    like_mother = like_father = True
    for slot in range(len(child)):
        like_mother &= child[slot] == mother[slot]
        like_father &= child[slot] == father[slot]
    return like_mother | like_father


@step
def weighted_cost(problem: Problem, item: int, weight: float) -> float:
    """An item's scaled costs in one number: `weight` on the tail, and the rest on accuracy."""
    costs, scale = problem.costs, problem.scale
    return (1 - weight) * scale[0] * costs[item, 0] + weight * scale[1] * costs[item, 1]


@step
def promising_swap(chosen: Ints, problem: Problem, weight: float, rng: Stream) -> tuple[int, int]:
    """The slot of the worst of a few items in the list, and the best of a few outside it."""
    slot, new, worst, best = 0, 0, -np.inf, np.inf
    for _ in range(ITEMS_COMPARED):
        inside = below(len(chosen), rng)
        cost = weighted_cost(problem, chosen[inside], weight)
        slot, worst = inside if cost > worst else slot, max(cost, worst)
        outside = draw_absent(chosen, len(problem.costs), rng)
        cost = weighted_cost(problem, outside, weight)
        new, best = outside if cost < best else new, min(cost, best)
    return slot, new


@step
def mutate(child: Ints, problem: Problem, weight: float, rng: Stream) -> None:
    """Replace one item."""
    slot, new = promising_swap(child, problem, weight, rng)
    child[slot] = new
