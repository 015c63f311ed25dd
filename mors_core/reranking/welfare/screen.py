"""What makes the auction quick. None of it changes a result.

In a round, few users have a swap to make. A ceiling on each item's price rules the others out in
a fraction of the time of a turn, which looks up every provider of every candidate.
"""

from typing import NamedTuple

import numpy as np

from mors_core.compiled import Floats, step
from mors_core.records import Sparse, entries
from mors_core.records.lists import holds
from mors_core.reranking.welfare.ledger import Ledger, least_affordable, welfare_change
from mors_core.reranking.welfare.market import Market


class Ceilings(NamedTuple):
    """Prices for exposure and for hits that are never below the ledger's."""

    of_provider: Floats
    of_item: Floats
    items_of: Sparse


@step
def raise_ceilings(ceilings: Ceilings, prices: Floats, provider: int) -> None:
    """Keep a provider's ceilings, and those of its items, above its prices."""
    of_provider, of_item, items_of = ceilings
    for kind in range(2):
        if prices[provider, kind] > of_provider[provider, kind]:
            # The margin covers rounding, and spares a large provider an update at every swap.
            rise = 1.001 * prices[provider, kind] + 1e-9 - of_provider[provider, kind]
            of_provider[provider, kind] += rise
            for entry in entries(items_of, provider):
                of_item[items_of.columns[entry], kind] += rise * items_of.values[entry]


@step
def may_swap(market: Market, ledger: Ledger, ceilings: Floats, user: int, lambda_: float) -> bool:
    """False only if, even at the items' ceilings, no candidate would beat one in the list."""
    starts, items, utility, chances = market.offers
    chosen, attention = ledger.lists[user], market.welfare.attention
    # To matter, a candidate must be past the list's unchanged start, and beat its least utility.
    first, best = starts[user], np.inf
    for old in chosen:
        first, best = first + (old == first), min(best, utility[old])
    affordable = least_affordable(market, ledger, user, best)
    for new in range(first, starts[user + 1]):
        at, place = np.uint64(new), np.uint64(min(new - starts[user], len(attention) - 1))
        price = ceilings[items[at], 0] * attention[place] + ceilings[items[at], 1] * chances[at]
        quoted = utility[at] + lambda_ * price
        if (quoted > best) & (utility[at] >= affordable) and not holds(chosen, new):
            best = quoted
    for old in chosen:
        lead = best - utility[old]
        if lead > 0 and lead > -lambda_ * welfare_change(market, ledger, user, old, -1):
            return True
    return False
