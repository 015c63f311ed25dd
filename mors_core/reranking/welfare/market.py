"""The problem that `provider-welfare` solves, as arrays."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, step
from mors_core.records import Candidates, Catalogue, Sparse, entries
from mors_core.records.lists import rank_weights
from mors_core.reranking.welfare.aims import Aim
from mors_core.reranking.welfare.promises import Promises, build_promises

if TYPE_CHECKING:
    from mors_core.reranking.welfare.provider_welfare import ProviderWelfare

# With scores alone, guess that a first item is a hit one time in ten.
USUAL_CHANCE = 0.1
# This margin keeps rounding from carrying a loss past its limit.
JUST_UNDER = 1 - 1e-6


class Offers(NamedTuple):
    """Users' candidates. A list is k positions in these arrays."""

    starts: Ints
    items: Ints
    utility: Floats
    """What each is worth to its user. Losses are counted in this."""
    chances: Floats


class Limits(NamedTuple):
    """What users may give up."""

    at_stake: Floats
    """The utility of each user's top k."""
    allowances: Floats
    """The most that each user may give up."""
    budget: float
    """The most that all users together may give up."""
    pinned: int
    """How many of each list's first slots may not change."""


class Welfare(NamedTuple):
    """What the lists are worth to providers."""

    aim: Aim
    providers_of: Sparse
    weights: Floats
    attention: Floats
    """The exposure from a user's first k candidates. Any later one counts as the last place."""


class Market(NamedTuple):
    offers: Offers
    limits: Limits
    welfare: Welfare
    promises: Promises

    @property
    def slot(self) -> float:
        """The utility of a typical listed item."""
        slots = np.diff(self.offers.starts).clip(max=len(self.welfare.attention)).sum()
        return self.limits.at_stake.sum() / slots or 1.0


def _with_stand_ins(table: Sparse) -> Sparse:
    """Somebody made each item that has no known provider, so it gets one of its own."""
    orphans = np.flatnonzero(table.lengths == 0)
    rows = np.concatenate([table.rows, orphans])
    columns = np.concatenate([table.columns, table.width + np.arange(len(orphans))])
    return Sparse.shares(rows, columns, (table.height, table.width + len(orphans)))


def build_welfare(
    catalogue: Catalogue, method: "ProviderWelfare", offered: Floats, listed: Floats
) -> Welfare:
    """The objective, given how often each item is a candidate and how often in a top k."""
    aim, table = method.goal, _with_stand_ins(catalogue.providers_of)
    # Co-providers share a slot's attention, but each of them is in the slot.
    table = table if aim.by_rank else table.pattern()
    sizes = table.column_counts() if method.provider_weights == "size" else np.ones(table.width)
    # size · (exposure / size) ** power is highest when exposure is in proportion to size.
    weights = np.power(sizes, 1.0 - aim.power if aim.power < 1 else 1.0)
    # A provider who cannot be helped counts for nothing, unless more requests are to come.
    helpable = table.spread(offered) >= (aim.enough if method.aim == "floor" else 1e-9)
    weights *= helpable | method.is_online
    if method.aim == "floor":
        # Each provider brought to the floor is worth the same, so the nearly finished come first.
        weights /= np.maximum(aim.enough - table.spread(listed), 1)
    worth = method.exposure_worth(listed.sum() / max(helpable.sum(), 1))
    attention = rank_weights(method.k) if aim.by_rank else np.ones(method.k)
    return Welfare(aim._replace(exposure_worth=float(worth)), table, weights, attention)


def build_market(
    candidates: Candidates,
    catalogue: Catalogue,
    method: "ProviderWelfare",
    budget: float | None = None,
) -> Market:
    """`budget` is the share of all utility that may be given up. The default is `max_loss`."""
    k, cap, utility = method.k, method.max_user_loss, candidates.utility(method.k)
    chances = (USUAL_CHANCE * utility).clip(0.001, 0.5) if candidates.chances is None else utility
    at_stake, top = candidates.top_utility(k) * JUST_UNDER, candidates.first(k)
    limits = Limits(
        at_stake,
        allowances=np.full(len(at_stake), np.inf) if cap is None else cap * at_stake,
        budget=float((method.max_loss if budget is None else budget) * at_stake.sum()),
        pinned=method.pinned,
    )
    offered, listed = (
        np.bincount(items, minlength=len(catalogue.items)).astype(float)
        for items in (candidates.items, candidates.items[top[top >= 0]])
    )
    return Market(
        Offers(candidates.starts, candidates.items, utility, chances),
        limits,
        build_welfare(catalogue, method, offered, listed),
        build_promises(catalogue, method.min_share, listed.sum()),
    )


@step
def gift(market: Market, rank: int, position: int, entry: int) -> tuple[int, float, float]:
    """One provider of a candidate, with the exposure and expected hits that showing it gives."""
    table, attention = market.welfare.providers_of, market.welfare.attention
    share, place = table.values[entry], min(rank, len(attention) - 1)
    return table.columns[entry], share * attention[place], share * market.offers.chances[position]


@step
def quote(market: Market, prices: Floats, rank: int, position: int) -> float:
    """What a candidate gives its providers, at their prices for exposure and for hits."""
    total = 0.0
    for entry in entries(market.welfare.providers_of, market.offers.items[position]):
        provider, exposure, hits = gift(market, rank, position, entry)
        total += prices[provider, 0] * exposure + prices[provider, 1] * hits
    return total
