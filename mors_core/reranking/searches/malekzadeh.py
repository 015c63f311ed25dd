"""Malekzadeh Hamedani and Kaedi (2019): simulated annealing on Eq. 7, 6 and 5.

One list walks from the top k by single swaps. It takes a worse list with a probability that
falls as the temperature does, and an archive keeps the best trade-offs that it passes.
"""

from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, Record, as_record, kernel, step
from mors_core.parameters import parameter
from mors_core.records import Dataset
from mors_core.records.lists import copy
from mors_core.reranking.searches.archive import Archive, empty_archive, offer
from mors_core.reranking.searches.draws import Stream, below, uniform
from mors_core.reranking.searches.fronts import POSITION, Cost, Front, FrontReranker, Pool
from mors_core.reranking.searches.objectives import attribute_tables, distances, taste_entropy
from mors_core.reranking.searches.variation import (
    draw_absent,
    require_choice,
    totals,
    totals_after_swap,
)

# The moves are shared among this many temperatures.
STAGES = 40


class Malekzadeh(FrontReranker):
    """Simulated annealing on score, popularity and personal diversity.

    References
    ----------
    Malekzadeh Hamedani and Kaedi (2019), as Shafiloo and Stefanidis (2024) describe it.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.Malekzadeh(moves=1000)]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["ag_items"].is_monotonic_increasing
    True
    """

    moves: int = parameter(4_000, "Swaps that malekzadeh tries for each user.", ge=1, le=10**6)
    temperature: float = parameter(0.05, "First temperature of malekzadeh.", gt=0, le=1e6)
    cooling: float = parameter(
        0.95, f"What each of its {STAGES} stages multiplies that by.", gt=0, le=1
    )
    attribute: Literal["genre", "decade", "genre+decade", "provider"] | None = parameter(
        None, "What Eq. 3-5 diversify. Unset: genre, or provider where there are no genres."
    )

    def solve(self, pool: Pool) -> Front:
        taste = taste_of(pool, self.attribute)
        archive = anneal(pool.costs, taste, pool.k, as_record(self), pool.rng())
        return archive.result(stage_length(self.moves))

    def check(self, dataset: Dataset) -> None:
        super().check(dataset)
        attribute_tables(dataset.catalogue, self.attribute)


class Taste(NamedTuple):
    """What Eq. 5 needs, for each attribute."""

    distances: Floats
    """Between each two items of the pool (Eq. 4)."""
    entropies: Floats
    """How varied the user's own items are (Eq. 3)."""


@kernel
def anneal(costs: Floats, taste: Taste, k: int, settings: Record, rng: Stream) -> Archive:
    """Search for the lists of k items that best trade the two columns of `costs` and Eq. 5."""
    require_choice(costs, k)
    archive = empty_archive(settings.moves + 1, k, 3)

    # 1. Start from the top k.
    chosen = np.arange(k).astype(POSITION)
    pair_sums = pair_totals(taste, chosen)
    accuracy, tail = totals(costs, chosen)
    cost = accuracy, tail, mismatch(taste, pair_sums, k)
    offer(archive, chosen, cost, 0)

    temperature, length = settings.temperature, stage_length(settings.moves)
    ranges, new_pair_sums = swap_ranges(costs, k), np.empty_like(pair_sums)
    for start in range(0, settings.moves, length):
        # 2. Each stage weighs the three costs anew, so that the walk visits all of the front.
        weights = uniform(rng) / ranges[0], uniform(rng) / ranges[1], uniform(rng) / ranges[2]
        for move in range(start, min(start + length, settings.moves)):
            # 3. Propose to swap a random item of the list for a random one outside it.
            slot, new = below(k, rng), draw_absent(chosen, len(costs), rng)
            accuracy, tail = totals_after_swap(costs, cost, chosen[slot], new)
            pair_totals_after_swap(taste, pair_sums, chosen, (chosen[slot], new), new_pair_sums)
            new_cost = accuracy, tail, mismatch(taste, new_pair_sums, k)

            # 4. Take the swap if it helps, and sometimes if it does not. Tell the archive.
            if metropolis(weighted_rise(weights, cost, new_cost), temperature, rng):
                chosen[slot], cost = new, new_cost
                copy(new_pair_sums, pair_sums)
                offer(archive, chosen, cost, move + 1)

        # 5. Cool down.
        temperature *= settings.cooling
    return archive


@step
def metropolis(delta: float, temperature: float, rng: Stream) -> bool:
    """Always accept a fall in cost. Accept a rise with probability exp(-delta / temperature)."""
    return delta <= 0 or uniform(rng) < np.exp(-delta / temperature)


@step
def weighted_rise(weights: Cost, cost: Cost, new_cost: Cost) -> float:
    delta = 0.0
    for objective in range(len(weights)):
        delta += weights[objective] * (new_cost[objective] - cost[objective])
    return delta


@step
def stage_length(moves: int) -> int:
    return ceil(moves / STAGES)


@kernel
def swap_ranges(costs: Floats, k: int) -> Cost:
    """A bound on how far one swap can move each cost. Dividing by it puts the three on one scale.

    A swap changes k - 1 of Eq. 4's k(k - 1)/2 distances, each by at most 1, which gives the third.
    """
    return np.ptp(costs[:, 0]) or 1.0, np.ptp(costs[:, 1]) or 1.0, 2 / k


@step
def mismatch(taste: Taste, pair_sums: Floats, k: int) -> float:
    """Eq. 5, as a mean over the attributes. `pair_sums` is the list's `pair_totals`."""
    total, pairs = 0.0, max(k * (k - 1) // 2, 1)
    for attribute in range(len(pair_sums)):
        diversity = pair_sums[attribute] / pairs  # Eq. 4
        total += abs(taste.entropies[attribute] - diversity)
    return total / len(pair_sums)


@kernel
def pair_totals(taste: Taste, chosen: Ints) -> Floats:
    """For each attribute, the total distance over all pairs of a list's items."""
    pair_sums = np.zeros(len(taste.entropies))
    for attribute, distance in enumerate(taste.distances):
        for slot, item in enumerate(chosen):
            for earlier in chosen[:slot]:
                pair_sums[attribute] += distance[item, earlier]
    return pair_sums


@step
def pair_totals_after_swap(
    taste: Taste, pair_sums: Floats, chosen: Ints, swap: tuple[int, int], result: Floats
) -> None:
    """The same after a swap, in which only the pairs with the old or the new item change."""
    old, new = swap
    for attribute in range(len(pair_sums)):
        distance = taste.distances[attribute]
        change = -distance[new, old]
        for item in chosen:
            change += distance[new, item] - distance[old, item]
        result[attribute] = pair_sums[attribute] + change


def taste_of(pool: Pool, attribute: str | None) -> Taste:
    ratings = pool.training.ratings
    rated = ratings.columns[ratings.span(pool.user)]
    tables = attribute_tables(pool.training.catalogue, attribute)
    return Taste(
        np.array([distances(pool.items, table) for table in tables]),
        np.array([taste_entropy(rated, table) for table in tables]),
    )
