"""Maximising Σ utility + λ · welfare, by an auction.

Users take turns to swap items, against everyone else's lists, while λ rises from almost nothing.
So the cheapest ways to help a provider are taken first, and no swap may pass a limit on loss.
"""

from collections.abc import Iterator

import numpy as np

from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.records import entries
from mors_core.records.lists import copy
from mors_core.reranking.welfare.ledger import (
    Ledger,
    highest_price,
    least_affordable,
    promise_change,
    room_to_lose,
    swap,
    welfare_change,
)
from mors_core.reranking.welfare.market import Market, quote
from mors_core.reranking.welfare.screen import Ceilings, may_swap, raise_ceilings

# λ starts where the highest price buys a hundredth of a typical slot, and ends where an ordinary
# price would buy ten thousand of them.
FAINTEST, STRONGEST = 0.01, 1e4
RISE = 1.2
# The last crumbs of the budget are not worth another round.
NEARLY_ALL = 0.997


def auction(market: Market, ledger: Ledger) -> Iterator[float]:
    """Improve the ledger's lists, and yield λ after each round that changes them."""
    users, slot = bidders(market), market.slot
    lambda_ = FAINTEST * slot / max(highest_price(market, ledger), 1)
    while lambda_ <= STRONGEST * slot and highest_price(market, ledger):
        # Each user in turn makes every swap that is worth its cost at this λ.
        swaps = play_round(market, ledger, users, lambda_)
        if swaps:
            yield lambda_
        if is_spent(market, ledger):
            return
        # Doubling only saves time, while nobody wants to swap.
        lambda_ *= RISE if swaps else 2


def bidders(market: Market) -> Ints:
    """The users who have a choice, those with least to lose first."""
    users = np.flatnonzero(np.diff(market.offers.starts) > len(market.welfare.attention))
    return users[np.argsort(market.limits.at_stake[users].round(9), kind="stable")]


def is_spent(market: Market, ledger: Ledger) -> bool:
    return ledger.total_loss[0] > NEARLY_ALL * market.limits.budget > 0


@step
def take_turn(market: Market, ledger: Ledger, user: int, lambda_: float, worths: Floats) -> int:
    """Go down a user's candidates, and swap in each that is worth more than one in the list."""
    first, chosen, swaps = market.offers.starts[user], ledger.lists[user], 0
    weakest, affordable = _appraise(market, ledger, user, lambda_, worths)
    for new in range(first, market.offers.starts[user + 1]):
        utility, owed = market.offers.utility[new], promise_change(market, ledger, new, 1)
        # Most candidates can be passed over on a quick look at the prices.
        quoted = utility + lambda_ * (quote(market, ledger.prices, new - first, new) + owed)
        if (quoted <= weakest) | (utility < affordable):
            continue
        worth = utility + lambda_ * (welfare_change(market, ledger, user, new, 1) + owed)
        slot = _slot_to_give(market, chosen, worths, new, worth, room_to_lose(market, ledger, user))
        if slot >= 0:
            swap(market, ledger, user, slot, new)
            weakest, affordable = _appraise(market, ledger, user, lambda_, worths)
            swaps += 1
    return swaps


@step
def _appraise(
    market: Market, ledger: Ledger, user: int, lambda_: float, worths: Floats
) -> tuple[float, float]:
    """Note what each listed item adds to the objective.

    Returns the worth that a new item must beat, and the least utility that it may have.
    """
    weakest = least_utility = np.inf
    for slot, position in enumerate(ledger.lists[user]):
        utility = market.offers.utility[position]
        change = welfare_change(market, ledger, user, position, -1)
        worths[slot] = utility - lambda_ * (change + promise_change(market, ledger, position, -1))
        weakest, least_utility = min(weakest, worths[slot]), min(least_utility, utility)
    return weakest, least_affordable(market, ledger, user, least_utility)


@step
def _slot_to_give(
    market: Market, chosen: Ints, worths: Floats, new: int, worth: float, room: float
) -> int:
    """The slot that is worth least of those that the user can afford to give up, or -1."""
    # A swap must gain more than rounding could.
    best, lowest = -1, worth - 1e-9 * (1 + abs(worth))
    for slot, old in enumerate(chosen):
        if old == new:
            return -1
        affordable = market.offers.utility[old] - market.offers.utility[new] <= room
        if slot >= market.limits.pinned and worths[slot] < lowest and affordable:
            best, lowest = slot, worths[slot]
    return best


def play_round(market: Market, ledger: Ledger, users: Ints, lambda_: float) -> int:
    """Give each user one turn. Returns the number of swaps."""
    table = market.welfare.providers_of
    blank = Ceilings(np.zeros((table.width, 2)), np.zeros((table.height, 2)), table.transposed())
    return _screened_turns(market, ledger, users, lambda_, blank)


@kernel
def _screened_turns(
    market: Market, ledger: Ledger, users: Ints, lambda_: float, ceilings: Ceilings
) -> int:
    table, k = market.welfare.providers_of, ledger.lists.shape[1]
    worths, before, swaps = np.empty(k), np.empty(k, np.int64), 0
    for provider in range(table.width):
        raise_ceilings(ceilings, ledger.prices, provider)
    for user in users:
        # The ceilings leave promises out.
        if len(market.promises.owed) or may_swap(market, ledger, ceilings.of_item, user, lambda_):
            copy(ledger.lists[user], before)
            swaps += take_turn(market, ledger, user, lambda_, worths)
            # Only the providers of an item that was in the list can have become dearer.
            for position in before:
                for entry in entries(table, market.offers.items[position]):
                    raise_ceilings(ceilings, ledger.prices, table.columns[entry])
    return swaps
