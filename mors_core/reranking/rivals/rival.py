"""What the published rivals share: the scores that they are given, and serving users in turn."""

import weakref
from abc import abstractmethod
from dataclasses import replace
from math import ceil
from typing import Any, Literal, NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, kernel
from mors_core.method import Reranker
from mors_core.parameters import parameter
from mors_core.records import Candidates, Lists, Sparse, Training, entries
from mors_core.records.lists import keep_highest
from mors_core.reranking.providers import item_price

LAST_RESORT = -1e9
NO_CHANCES = "There were no chances of a hit to give the rival, so it used the raw scores."


class Rival(Reranker):
    """A published re-ranker, which may be given chances as if they were scores."""

    rival_scores: Literal["raw", "calibrated"] = parameter(
        "raw",
        "What a rival re-ranks: the base's own scores, as in its paper, or the chances of a hit "
        "that provider-welfare uses.",
    )

    @abstractmethod
    def choose(self, candidates: Candidates, training: Training) -> Lists:
        """The method as its authors give it."""

    def rerank(self, candidates: Candidates, training: Training) -> Lists:
        if self.rival_scores == "raw":
            return self.choose(candidates, training)
        if candidates.chances is None:
            return replace(self.choose(candidates, training), notes=(NO_CHANCES,))
        calibrated = _by_chance(candidates, candidates.chances, len(training.catalogue.items))
        lists = self.choose(calibrated, training)
        return Lists.in_order(candidates, candidates.positions(lists.items))


class OnlineRival(Rival):
    """One that serves users as they arrive."""

    rival_batch: int | None = parameter(
        None,
        "Users whom pmmf and elasticrank serve before they revise prices; the originals have 1. "
        "Unset: as many as it takes for the average provider to be a candidate once.",
        ge=1,
    )


def on_both_scores(*variants: dict[str, Any]) -> tuple[dict[str, Any], ...]:
    """Each variant of a dial twice, so that tuning can pick the scores that serve it better."""
    return tuple(
        variant | {"rival_scores": scores}
        for scores in ("raw", "calibrated")
        for variant in variants or ({},)
    )


# Sorting takes longer than a rival does, and tuning runs dozens on the same candidates.
_sorted: dict[int, Candidates] = {}


def _by_chance(candidates: Candidates, chances: Floats, items: int) -> Candidates:
    if id(chances) not in _sorted:
        table = Sparse(candidates.starts, candidates.items, chances, items)
        _sorted[id(chances)] = Candidates.from_scores(table)
        weakref.finalize(chances, _sorted.pop, id(chances), None)
    return _sorted[id(chances)]


def on_offer(owners: Sparse, candidates: Candidates) -> Sparse:
    """A table of items by their owners, without the items and owners that nobody can be shown."""
    offered = np.zeros(owners.height, bool)
    offered[candidates.items] = True
    owners = owners.where(offered[owners.rows])
    kept, columns = np.unique(owners.columns, return_inverse=True)
    return owners._replace(columns=columns.astype(np.uint32), width=len(kept))


def batches(arrivals: Ints, candidates: Candidates, providers: int, size: int | None) -> list[Ints]:
    """The users between one revision of all prices and the next.

    Revising after each user would take users × providers steps. By default a revision costs
    about as much as serving the batch, so time grows with the number of candidates alone.
    """
    size = size or ceil(providers * len(arrivals) / len(candidates.items))
    return [arrivals[first : first + size] for first in range(0, len(arrivals), size)]


class Desk(NamedTuple):
    """Where users are served one at a time: the candidates as arrays, and the lists so far."""

    starts: Ints
    items: Ints
    scores: Floats
    worth: Floats
    """What listing each candidate gives to its providers."""
    providers_of: Sparse
    chosen: Ints
    """Each user's list, as positions among the candidates."""


@kernel
def serve(desk: Desk, users: Ints, bonuses: Floats, budgets: Floats) -> Floats:
    """Give each user the top k of score + the providers' bonus. Returns what each provider got.

    A provider that has used up its budget only fills a list that would otherwise be short.
    """
    table, got = desk.providers_of, np.zeros(len(bonuses))
    bonuses = np.where(budgets > 0, bonuses, LAST_RESORT)
    for user in users:
        first, last = desk.starts[user], desk.starts[user + 1]
        values = desk.scores[first:last].copy()
        for at, item in enumerate(desk.items[first:last]):
            values[at] += item_price(table, item, bonuses)
        keep_highest(values, first, desk.chosen[user])
        for position in desk.chosen[user, : len(values)]:
            item = desk.items[position]
            for entry in entries(table, item):
                provider = table.columns[entry]
                got[provider] += table.values[entry] * desk.worth[position]
                if got[provider] >= budgets[provider]:
                    bonuses[provider] = LAST_RESORT
    return got
