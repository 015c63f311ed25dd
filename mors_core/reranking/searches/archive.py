"""The non-dominated lists that a search has met so far."""

from typing import NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.records.lists import copy
from mors_core.reranking.searches.fronts import POSITION, Cost, Front


class Archive(NamedTuple):
    """An entry for each list that ever joined the front, and which of them are still on it."""

    lists: Ints
    costs: Floats
    tried: Ints
    """How many lists the search had tried when each one joined."""
    front: Ints
    """The entries that nothing dominates, by rising first cost."""
    sizes: Ints
    """How many entries there are, and how many of them are on the front."""

    def result(self, generation_size: int = 1) -> Front:
        entries, front = self.sizes[0], self.front[: self.sizes[1]]
        history = np.column_stack([self.tried[:entries], self.costs[:entries]])
        return Front(self.lists[front], self.costs[front], history, generation_size)


@kernel
def empty_archive(capacity: int, k: int, objectives: int) -> Archive:
    lists, costs = np.empty((capacity, k), POSITION), np.empty((capacity, objectives))
    tried, front = np.empty(capacity, np.uint32), np.empty(capacity, np.uint32)
    return Archive(lists, costs, tried, front, np.zeros(2, np.int64))


@step
def weakly_dominates(one: Cost | Floats, other: Cost | Floats) -> bool:
    """Whether `one` dominates or equals `other`: it is no higher on any cost."""
    # There are two or three, so these are all of them.
    return (one[0] <= other[0]) & (one[1] <= other[1]) & (one[-1] <= other[-1])


@step
def offer(archive: Archive, chosen: Ints, cost: Cost, tried: int) -> bool:
    """Add a list to the front, unless one as good is there already. Returns whether it joined."""
    place = _place_on_front(archive, cost[0])
    # Only lists before that place can be as good. With two costs, the last of them decides.
    first = max(place - 1, 0) if len(cost) == 2 else 0
    for at in range(place - 1, first - 1, -1):
        if weakly_dominates(archive.costs[archive.front[at]], cost):
            return False
    _join(archive, chosen, cost, tried, place)
    return True


@step
def _place_on_front(archive: Archive, first_cost: float) -> int:
    """How many on the front have a first cost that is no higher: a binary search."""
    place, span = 0, archive.sizes[1]
    while span > 1:
        half = span >> 1
        place += half * (archive.costs[archive.front[place + half], 0] <= first_cost)
        span -= half
    return place + (span > 0 and archive.costs[archive.front[place], 0] <= first_cost)


@step
def _join(archive: Archive, chosen: Ints, cost: Cost, tried: int, place: int) -> None:
    front, entry = archive.front, archive.sizes[0]
    archive.tried[entry] = tried
    copy(chosen, archive.lists[entry])
    copy(cost, archive.costs[entry])
    while place > 0 and archive.costs[front[place - 1], 0] == cost[0]:
        place -= 1
    # Move the later entries along by one, dropping those that the new one dominates.
    waiting = entry
    for later in front[place : archive.sizes[1]]:
        if not weakly_dominates(cost, archive.costs[later]):
            front[place], waiting = waiting, later
            place += 1
    front[place] = waiting
    archive.sizes[0], archive.sizes[1] = entry + 1, place + 1
