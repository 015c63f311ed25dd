"""The running account of `provider-welfare`: what providers have, and what users have given up."""

from typing import NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.records import entries
from mors_core.records.splits import Past
from mors_core.reranking.welfare.aims import hit_price, provider_worth
from mors_core.reranking.welfare.market import Market, Welfare, gift

# A slot that is owed outweighs anything that a provider could gain from it.
PRIORITY = 1e4


class Ledger(NamedTuple):
    lists: Ints
    """A row of positions among the candidates for each user."""
    losses: Floats
    """What each user has given up."""
    total_loss: Floats
    """Their sum, in an array of one so that a kernel can change it."""
    exposure: Floats
    hits: Floats
    prices: Floats
    """For each provider, what one more last place adds, per unit of exposure and of hits."""
    delivered: Floats
    """For each promise, the slots that count towards it."""
    urgency: Floats
    """For each promise, the price of a slot that is still owed."""


@step
def _added(amount: float, more: float) -> float:
    # A root would blow up the speck of rounding that is left when all is taken away again.
    return amount + more if amount + more > 1e-9 else 0.0


@step
def welfare_change(market: Market, ledger: Ledger, user: int, position: int, sign: int) -> float:
    """How welfare would change if a candidate were shown (sign 1), or no longer shown (-1)."""
    change, aim, rank = 0.0, market.welfare.aim, position - market.offers.starts[user]
    for entry in entries(market.welfare.providers_of, market.offers.items[position]):
        provider, exposure, hits = gift(market, rank, position, entry)
        weight = market.welfare.weights[provider]
        had, expected = ledger.exposure[provider], ledger.hits[provider]
        change += provider_worth(aim, weight, _added(had, sign * exposure), expected + sign * hits)
        change -= provider_worth(aim, weight, had, expected)
    return change


@step
def promise_change(market: Market, ledger: Ledger, position: int, sign: int) -> float:
    """The same for the slots that are owed, each at its promise's price."""
    change, table = 0.0, market.promises.counts_for
    if table.width:
        for entry in entries(table, market.offers.items[position]):
            promise = table.columns[entry]
            short = market.promises.owed[promise] - ledger.delivered[promise]
            made_up = max(short, 0) - max(short - sign * table.values[entry], 0)
            change += ledger.urgency[promise] * made_up
    return change


@step
def reprice(welfare: Welfare, ledger: Ledger, provider: int) -> None:
    aim, weight, last_place = welfare.aim, welfare.weights[provider], welfare.attention[-1]
    now = provider_worth(aim, weight, ledger.exposure[provider], 0.0)
    then = provider_worth(aim, weight, ledger.exposure[provider] + last_place, 0.0)
    ledger.prices[provider, 0] = (then - now) / last_place
    ledger.prices[provider, 1] = hit_price(aim, weight, ledger.hits[provider])


@step
def record(market: Market, ledger: Ledger, user: int, position: int, sign: int) -> None:
    """Enter that a candidate is shown (sign 1), or no longer shown (-1)."""
    item, rank = market.offers.items[position], position - market.offers.starts[user]
    for entry in entries(market.welfare.providers_of, item):
        provider, exposure, hits = gift(market, rank, position, entry)
        ledger.exposure[provider] = _added(ledger.exposure[provider], sign * exposure)
        ledger.hits[provider] += sign * hits
        reprice(market.welfare, ledger, provider)
    table = market.promises.counts_for
    for entry in entries(table, item):
        ledger.delivered[table.columns[entry]] += sign * table.values[entry]


@step
def swap(market: Market, ledger: Ledger, user: int, slot: int, new: int) -> None:
    old, ledger.lists[user, slot] = ledger.lists[user, slot], new
    record(market, ledger, user, old, -1)
    record(market, ledger, user, new, 1)
    loss = market.offers.utility[old] - market.offers.utility[new]
    ledger.losses[user] += loss
    ledger.total_loss[0] += loss


@step
def room_to_lose(market: Market, ledger: Ledger, user: int) -> float:
    """What a user may still give up, under the tighter of the two limits."""
    limits = market.limits
    return min(limits.allowances[user] - ledger.losses[user], limits.budget - ledger.total_loss[0])


@step
def least_affordable(market: Market, ledger: Ledger, user: int, least_listed: float) -> float:
    """The least utility that a new item may have, given the least in the user's list."""
    return least_listed - room_to_lose(market, ledger, user) - 1e-12


@kernel
def _record_all(market: Market, ledger: Ledger) -> None:
    for provider in range(len(ledger.hits)):
        reprice(market.welfare, ledger, provider)
    for user, chosen in enumerate(ledger.lists):
        for position in chosen:
            if position >= 0:
                record(market, ledger, user, position, 1)


def blank_ledger(welfare: Welfare, promises: int, lists: Ints) -> Ledger:
    size = len(welfare.weights)
    shapes = [len(lists)], [1], [size], [size], [size, 2], [promises]
    urgency = np.full(promises, PRIORITY * welfare.weights.max(initial=1))
    return Ledger._make([lists, *(np.zeros(shape) for shape in shapes), urgency])


def open_ledger(market: Market, lists: Ints, past: Past | None = None) -> Ledger:
    """The account of some lists, from which losses are then counted, on top of earlier rounds."""
    welfare = market.welfare
    ledger = blank_ledger(welfare, len(market.promises.owed), lists)
    if past is not None:
        ledger.exposure[:] = welfare.providers_of.spread(past.slots) * welfare.attention.mean()
        ledger.hits[:] = welfare.providers_of.spread(past.hits) * welfare.aim.real_hit
    _record_all(market, ledger)
    return ledger


def highest_price(market: Market, ledger: Ledger) -> float:
    """0 once there is nothing left to buy."""
    is_short = ledger.delivered < market.promises.owed - 1e-9
    return max(ledger.prices.max(initial=0), ledger.urgency[is_short].max(initial=0))
