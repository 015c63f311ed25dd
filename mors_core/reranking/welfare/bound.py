"""How much welfare any lists within the limits could reach, at most.

Give each provider a price for exposure and for hits, and loss a price too. Then each user and each
provider can be optimised alone, and the sum of their best values is at least the true optimum
(Lagrangian duality). Any prices give a valid bound; a few rounds of adjusting them tighten it.
"""

from functools import partial

import numpy as np

from mors_core.compiled import Floats, Ints, in_blocks, kernel, step
from mors_core.records import entries
from mors_core.records.lists import keep_highest
from mors_core.reranking.welfare.aims import provider_worth
from mors_core.reranking.welfare.ledger import Ledger
from mors_core.reranking.welfare.market import Market, gift, quote

# Rounds of price adjustment: as many as take this many looks at a candidate, within a range.
EFFORT, FEWEST_ROUNDS, MOST_ROUNDS = 5_000_000, 8, 100
CLOSE_ENOUGH = 0.002
# Each round moves a price by this power of its scarcity at first, and by less later.
PACE = 0.2
# As a share of a typical slot's utility, what a swap costs if slots are plenty, and if scarce.
SWAP_COSTS = (0.1, 1.0)
# Tries at the price of a single user's loss.
TRIES = 4
BLOCK = 1024


@kernel
def welfare_of(market: Market, exposure: Floats, hits: Floats) -> Floats:
    """What each provider adds to welfare, with those amounts."""
    worths, aim = np.empty(len(hits)), market.welfare.aim
    for provider, weight in enumerate(market.welfare.weights):
        worths[provider] = provider_worth(aim, weight, exposure[provider], hits[provider])
    return worths


def welfare_gap(market: Market, ledger: Ledger, lambda_: float) -> float:
    """At most this share of the best possible welfare is missing, even with no promise to keep."""
    welfare = welfare_of(market, ledger.exposure, ledger.hits).sum()
    bound = upper_bound(market, ledger, 1 / lambda_, welfare + CLOSE_ENOUGH * welfare)
    return max(1 - welfare / bound, 0.0) if bound > 0 else 0.0


def upper_bound(market: Market, ledger: Ledger, loss_price: float, low_enough: float) -> float:
    table = market.welfare.providers_of
    offered = table.spread(np.bincount(market.offers.items, minlength=table.height))
    most = np.minimum(offered, market.welfare.aim.enough)
    # No lists can do better than give every provider the most that it could have.
    bound = float(welfare_of(market, most, np.full(len(most), np.inf)).sum())
    if bound <= low_enough:
        return bound
    guesses = (_first_prices(market, ledger, loss_price, cost) for cost in SWAP_COSTS)
    prices = min(guesses, key=lambda guess: _bound_at(market, guess, loss_price, most)[0])
    rounds = int(np.clip(EFFORT // len(market.offers.items), FEWEST_ROUNDS, MOST_ROUNDS))
    for number in range(rounds):
        value, scarcity, loss = _bound_at(market, prices, loss_price, most)
        if (bound := min(bound, value)) <= low_enough:
            break
        pace = PACE / (1 + 4 * number / rounds)
        prices = prices * scarcity.clip(0.2, 5) ** pace
        # The bound is far more sensitive to the price of loss, so that moves slowly.
        loss_price *= np.clip(loss / (market.limits.budget + 1e-9), 0.5, 2) ** (pace / 8)
    return bound


def _bound_at(
    market: Market, prices: Floats, loss_price: float, most: Floats
) -> tuple[float, Floats, float]:
    """The bound at some prices; what providers want over what users give; and the users' loss."""
    wanted, profit = _providers_best(market, prices, most)
    users = np.arange(len(market.limits.allowances))
    best = partial(_users_best, market, prices, loss_price)
    # For a single block, starting a thread would take longer than the work.
    parts = in_blocks(best, users, BLOCK, "bound") if len(users) > BLOCK else [(users, best(users))]
    value, loss, given = (sum(column) for column in zip(*(part for _, part in parts)))
    unit = np.array([market.welfare.attention[-1], 1])
    bound = value + profit + loss_price * market.limits.budget
    return bound, (wanted + unit) / (given + unit), loss


def _first_prices(market: Market, ledger: Ledger, loss_price: float, swap_cost: float) -> Floats:
    """Prices at which the lists in hand are nearly everyone's best."""
    place, no_hits = market.welfare.attention[-1], np.zeros(len(ledger.hits))
    amounts = (ledger.exposure - place).clip(min=0), ledger.exposure
    with_one_fewer, now = (welfare_of(market, amount, no_hits) for amount in amounts)
    # Exposure is worth between what one more place would add and what one fewer would take away.
    # Where those differ much, a high price would tempt every user to offer a slot at once.
    lowest, highest = ledger.prices[:, 0], (now - with_one_fewer) / place
    slot = np.median(market.offers.utility[ledger.lists[ledger.lists >= 0]])
    modest = np.minimum((lowest + highest) / 2, swap_cost * loss_price * slot / place)
    return np.column_stack([np.maximum(lowest, modest), ledger.prices[:, 1]]) + 1e-9


def _providers_best(market: Market, prices: Floats, most: Floats) -> tuple[Floats, float]:
    """The amounts that providers would buy at these prices, and their profit from them."""
    # Each buys until the slope of its welfare falls to the price.
    aim, weights = market.welfare.aim, market.welfare.weights
    slope_at_one = aim.power * (weights * aim.exposure_worth) / prices[:, 0]
    with np.errstate(divide="ignore", over="ignore"):
        exposure = np.minimum(slope_at_one ** np.divide(1, 1 - aim.power), most)
    slope_at_none = np.maximum(weights * aim.hit_worth / prices[:, 1], 1)
    hits = (slope_at_none - 1) / 2 if aim.logarithmic else np.log(slope_at_none)
    wanted = np.column_stack([exposure, hits])
    return wanted, float(welfare_of(market, exposure, hits).sum() - (prices * wanted).sum())


@kernel
def _users_best(
    market: Market, prices: Floats, loss_price: float, users: Ints
) -> tuple[float, float, Floats]:
    """These users' best value at the prices, with the loss and the amounts that go with it."""
    value, loss, given = 0.0, 0.0, np.zeros(prices.shape)
    for user in users:
        first = market.offers.starts[user]
        count = market.offers.starts[user + 1] - first
        quotes, values = np.empty(count), np.empty(count)
        for rank in range(count):
            quotes[rank] = quote(market, prices, rank, first + rank)
        chosen = np.empty(min(len(market.welfare.attention), count), np.int64)
        utility = market.offers.utility[first : first + count]
        allowance, pinned = market.limits.allowances[user], market.limits.pinned
        own_value, own_loss = _best_within(
            quotes, utility, loss_price, allowance, values, chosen, pinned
        )
        value, loss = value + own_value, loss + own_loss
        for rank in chosen:
            for entry in entries(market.welfare.providers_of, market.offers.items[first + rank]):
                provider, exposure, hits = gift(market, rank, first + rank, entry)
                given[provider, 0] += exposure
                given[provider, 1] += hits
    return value, loss, given


@step
def _best_at(
    quotes: Floats, utility: Floats, loss_price: float, values: Floats, chosen: Ints, pinned: int
) -> tuple[float, float]:
    """Choose the list that earns most net of its loss. Returns its earnings and its loss."""
    for rank in range(len(values)):
        values[rank] = np.inf if rank < pinned else quotes[rank] + loss_price * utility[rank]
    keep_highest(values, 0, chosen)
    earned = loss = 0.0
    for slot, rank in enumerate(chosen):
        earned, loss = earned + quotes[rank], loss + utility[slot] - utility[rank]
    return earned, loss


@step
def _best_within(
    quotes: Floats,
    utility: Floats,
    loss_price: float,
    allowance: float,
    values: Floats,
    chosen: Ints,
    pinned: int,
) -> tuple[float, float]:
    """A bound on the value of any list within a user's allowance, and the loss of one near it.

    If the best list loses too much, that user's loss is made dearer: each time by as much as
    makes the nearest lists on either side of the allowance tie.
    """
    over_earned, over_loss = _best_at(quotes, utility, loss_price, values, chosen, pinned)
    bound = over_earned - loss_price * over_loss
    if over_loss <= allowance:
        return bound, over_loss
    within_earned = within_loss = 0.0
    for rank in range(len(chosen)):
        within_earned += quotes[rank]
    for _ in range(TRIES):
        dearer = max((over_earned - within_earned) / (over_loss - within_loss), loss_price)
        earned, loss = _best_at(quotes, utility, dearer, values, chosen, pinned)
        bound = min(bound, earned - dearer * loss + (dearer - loss_price) * allowance)
        if loss > allowance:
            over_earned, over_loss = earned, loss
        else:
            within_earned, within_loss = earned, loss
    return bound, allowance
