"""Choosing one list now, with a forecast of the requests to come."""

from typing import NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.records import entries
from mors_core.reranking.welfare.auction import take_turn
from mors_core.reranking.welfare.counts import EXPECTED, EXPOSURE, REAL, tally
from mors_core.reranking.welfare.ledger import Ledger, record, reprice
from mors_core.reranking.welfare.market import JUST_UNDER, Limits, Market, Offers, Welfare, gift
from mors_core.reranking.welfare.promises import Promises

# The share of a period's budget that is held in reserve, but not less than a few requests'.
CUSHION, LEAST_CUSHION = 0.02, 10
# Promises fall due within this share of a period, which leaves time to catch up.
EARLY = 0.9


class Plan(NamedTuple):
    """What the batch method did with past requests, scaled to one period."""

    requests: int
    budget: float
    """The share of utility that may be given up."""
    at_stake: float
    """The utility of a typical request's top k."""
    lambda_: float
    counts: Floats
    """What each item got, as `tally` counts it."""


class Period(NamedTuple):
    """What has happened so far."""

    totals: Floats
    """EXPECTED and REAL hits, REQUESTS, the utility AT_STAKE in them, and the LOSS of it."""
    amounts: Floats
    """Each provider's EXPOSURE, and its EXPECTED and REAL hits."""


REQUESTS, AT_STAKE, LOSS = 0, 3, 4


class Desk(NamedTuple):
    """All that serving needs, but for the request."""

    welfare: Welfare
    promises: Promises
    user_limit: float
    pinned: int
    plan: Plan
    planned: Floats
    """Each provider's EXPOSURE and EXPECTED hits in the plan."""
    period: Period
    ledger: Ledger
    """For one user. Its providers' amounts are forecasts, made when they are looked at."""
    counts: Floats


@step
def forecast(desk: Desk, provider: int) -> None:
    """Price a provider as if it had what it has had, and the rest of its plan."""
    welfare, plan, planned, ledger = desk.welfare, desk.plan, desk.planned, desk.ledger
    totals, had = desk.period.totals, desk.period.amounts[provider]
    rest = max(1 - (totals[REQUESTS] + 1) / plan.requests, 0)
    # Expected hits stand in for the real ones that have not been reported.
    unreported = max(1 - totals[REAL] / (totals[EXPECTED] + 1e-9), 0)
    hits = welfare.aim.real_hit * had[REAL] + unreported * had[EXPECTED]
    # If one slot is enough, offer a token price for it until time is nearly up.
    later = 0.98 * (1 - (1 - rest) ** 8) if welfare.aim.enough <= 1 else rest
    ledger.exposure[provider] = had[EXPOSURE] + later * planned[provider, EXPOSURE]
    ledger.hits[provider] = hits + rest * planned[provider, EXPECTED]
    reprice(welfare, ledger, provider)


@step
def reserve(plan: Plan, period: Period) -> float:
    """What the requests so far could have given up, and have not."""
    return plan.budget * period.totals[AT_STAKE] - period.totals[LOSS]


@step
def pace(plan: Plan, period: Period) -> float:
    """λ rises as the reserve grows past a cushion, and falls to nothing as it runs out."""
    rest, least = plan.requests - period.totals[REQUESTS], min(LEAST_CUSHION, plan.requests / 10)
    cushion = plan.budget * plan.at_stake * max(CUSHION * rest, least)
    return plan.lambda_ * max((reserve(plan, period) / (cushion + 1e-300)) ** 2, 1e-6)


@step
def urgency(plan: Plan, period: Period, owed: float, delivered: float) -> float:
    """What to pay for a promised slot, in typical slots: 1 on schedule, and less when ahead."""
    due = owed * (period.totals[REQUESTS] + 1) / (EARLY * plan.requests)
    return np.exp(min((due - delivered) / max(0.01 * owed, 1), 3))


@kernel
def set_prices(desk: Desk, items: Ints, lambda_: float) -> None:
    """Bring up to date the providers and promises of these items, and no others."""
    welfare, promises, _, _, plan, _, period, ledger, _ = desk
    for item in items:
        for entry in entries(welfare.providers_of, item):
            forecast(desk, welfare.providers_of.columns[entry])
        for entry in entries(promises.counts_for, item):
            promise = promises.counts_for.columns[entry]
            slots = urgency(plan, period, promises.owed[promise], ledger.delivered[promise])
            ledger.urgency[promise] = slots * plan.at_stake / len(welfare.attention) / lambda_


@kernel
def choose(desk: Desk, offers: Offers, chosen: Ints, pinned: int) -> None:
    """Improve one user's list, which starts as their top k with the pinned positions first."""
    welfare, promises, user_limit, _, plan, _, period, ledger, counts = desk
    # 1. Allow the tighter of the user's own limit and what is left of everyone's.
    at_stake = np.full(1, offers.utility[: len(chosen)].sum() * JUST_UNDER)
    period.totals[AT_STAKE] += at_stake[0]
    limits = Limits(at_stake, user_limit * at_stake, reserve(plan, period), pinned)
    market, lambda_ = Market(offers, limits, welfare, promises), pace(plan, period)
    # 2. Price this request's providers and promises.
    set_prices(desk, offers.items, lambda_)
    # 3. Take turns as in the auction, so that the cheapest swaps come first.
    ledger.lists[0], ledger.losses[0], ledger.total_loss[0] = -1, 0, 0
    for slot, position in enumerate(chosen):
        ledger.lists[0, slot] = position
        record(market, ledger, 0, position, 1)
    if len(offers.items) > len(chosen):
        for share in (0.25, 0.5, 1.0):
            take_turn(market, ledger, 0, share * lambda_, np.empty(len(chosen)))
    chosen[:] = ledger.lists[0, : len(chosen)]
    # 4. Keep count.
    period.totals[REQUESTS] += 1
    period.totals[LOSS] += ledger.total_loss[0]
    tally(market, 0, chosen, counts)
    for position in chosen:
        period.totals[EXPECTED] += offers.chances[position]
        for entry in entries(welfare.providers_of, offers.items[position]):
            provider, exposure, hits = gift(market, position, position, entry)
            period.amounts[provider, EXPOSURE] += exposure
            period.amounts[provider, EXPECTED] += hits
