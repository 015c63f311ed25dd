"""Recommendation lists, and what they cost their users."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mors_core.compiled import Bools, Floats, Ints, kernel, step
from mors_core.errors import MorsError
from mors_core.records.candidates import Candidates
from mors_core.records.splits import Training


class DialCheck(NamedTuple):
    """What a method's dial was found to cost on validation users."""

    budget: float = np.nan
    """The share of expected hits that it then let itself give up."""
    loss: float = np.nan
    """The share of real hits that those users lost at that budget."""
    margin: float = np.nan
    """Half the width of that loss's 95% interval over users."""
    users: int = 0
    """How many of them had a hit to lose."""


@dataclass(frozen=True, eq=False, repr=False)
class Lists:
    """One row for each user, best first. A short list ends in -1s, which are never written."""

    items: Ints
    scores: Floats
    ranked: bool = True
    """False for imported lists that came with no order."""
    gap: float = np.nan
    """At most this share of provider welfare is missing, for a method that can prove it."""
    notes: tuple[str, ...] = ()
    """What the method has to tell whoever ran it."""
    check: DialCheck = field(default_factory=DialCheck)
    """What its dial cost on validation users, for a method that measures that."""

    @classmethod
    def at(cls, candidates: Candidates, positions: Ints) -> "Lists":
        """The candidates at some positions, one user a row and -1 for none, ordered by score."""
        past_end = len(candidates.items)
        positions = np.sort(np.where(positions < 0, past_end, positions), axis=1)
        return cls.in_order(candidates, np.where(positions < past_end, positions, -1))

    @classmethod
    def in_order(cls, candidates: Candidates, positions: Ints) -> "Lists":
        """The same, in the order given."""
        items = np.where(positions >= 0, candidates.items[positions].astype(np.int32), -1)
        return cls(items, np.where(positions >= 0, candidates.scores[positions], np.nan))

    @classmethod
    def best_by(cls, candidates: Candidates, values: Floats, k: int) -> "Lists":
        """Each user's k candidates with the highest `values`, ordered by their own scores."""
        if np.shape(values) != candidates.items.shape or not np.isfinite(values).all():
            raise MorsError(
                f"Give {len(candidates.items):,} finite values: one for each candidate."
            )
        chosen = candidates.first(k)
        _highest_of_each(candidates.starts, np.array(values, np.float64), chosen)
        return cls.at(candidates, chosen)

    @classmethod
    def top(cls, candidates: Candidates, k: int) -> "Lists":
        """No re-ranking: each user's k highest scores."""
        return cls.at(candidates, candidates.first(k))

    @property
    def filled(self) -> Bools:
        return self.items >= 0


def rank_weights(k: int) -> Floats:
    """The attention that each rank gets: 1 / log2(1 + rank)."""
    return 1 / np.log2(np.arange(2, k + 2))


@step
def copy(source: Any, target: Any) -> None:
    """`target[:] = source`, without the checks that make that slow on short arrays."""
    for at in range(len(source)):
        target[at] = source[at]


@step
def holds(chosen: Ints, item: int) -> bool:
    for own in chosen:  # noqa: SIM110 (Numba has no generators in `any`, and its `in` is slower)
        if own == item:
            return True
    return False


@step
def keep_highest(values: Floats, offset: int, chosen: Ints) -> None:
    """Write the positions of the highest values to `chosen`. Of two equals the earlier wins."""
    kept = 0
    for at in range(len(values)):
        if kept == len(chosen) and values[at] <= values[chosen[kept - 1] - offset]:
            continue
        kept = min(kept + 1, len(chosen))
        place = kept - 1
        while place > 0 and values[at] > values[chosen[place - 1] - offset]:
            chosen[place] = chosen[place - 1]
            place -= 1
        chosen[place] = offset + at


@kernel
def _highest_of_each(starts: Ints, values: Floats, chosen: Ints) -> None:
    for user in range(len(chosen)):
        keep_highest(values[starts[user] : starts[user + 1]], starts[user], chosen[user])


def utility_loss(candidates: Candidates, lists: Lists) -> tuple[float, Floats]:
    """The share of the top k's utility that lists give up: of its expected hits, given chances.

    Returns the loss of all users together, and each user's own (NaN without a list).
    """
    k, positions = lists.items.shape[1], candidates.positions(lists.items)
    top, kept = (candidates.total_utility(chosen) for chosen in (candidates.first(k), positions))
    at_stake = candidates.top_utility(k)
    # Equal lists may add up differently in the last bit.
    lost = np.where(np.isclose(top, kept, rtol=1e-12, atol=0), 0, top - kept)
    each = np.divide(lost, at_stake, out=np.zeros(len(top)), where=at_stake > 0)
    overall = lost.sum() / at_stake.sum() if at_stake.any() else 0.0
    return float(overall), np.where(candidates.lengths > 0, each, np.nan)


def arrival_order(candidates: Candidates, training: Training) -> Ints:
    """The users who have candidates, in a random order, for methods that serve them in turn."""
    return np.random.default_rng([training.seed, 2]).permutation(np.flatnonzero(candidates.lengths))
