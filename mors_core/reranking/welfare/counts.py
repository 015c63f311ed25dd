"""What each item has had, which plans, promises and sellers' answers are made from."""

import numpy as np

from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.records import Sparse
from mors_core.reranking.welfare.market import Market

# What is counted for each item: its exposure; its expected and real hits; the times that it was a
# candidate, was within its user's limit, was in the top k and was listed; and all its chances.
EXPOSURE, EXPECTED, REAL, OFFERED, AFFORDABLE, BEFORE, AFTER, CHANCES = range(KINDS := 8)


@step
def tally(market: Market, user: int, chosen: Ints, counts: Floats) -> None:
    """Add one user's candidates and list to the counts."""
    offers, attention, first = market.offers, market.welfare.attention, market.offers.starts[user]
    last = min(first + len(chosen), offers.starts[user + 1]) - 1
    for position in range(first, offers.starts[user + 1]):
        item, cost = offers.items[position], offers.utility[last] - offers.utility[position]
        if item >= 0:
            counts[item, OFFERED] += 1
            counts[item, AFFORDABLE] += cost <= market.limits.allowances[user]
            counts[item, BEFORE] += position <= last
            counts[item, CHANCES] += offers.chances[position]
    for position in chosen:
        item = offers.items[position]
        if position >= 0 and item >= 0:
            counts[item, AFTER] += 1
            counts[item, EXPOSURE] += attention[min(position - first, len(attention) - 1)]
            counts[item, EXPECTED] += offers.chances[position]


@kernel
def tallies(market: Market, lists: Ints) -> Floats:
    """The counts of all users' candidates and lists."""
    counts = np.zeros((len(market.welfare.providers_of.starts) - 1, KINDS))
    for user in range(len(lists)):
        tally(market, user, lists[user], counts)
    return counts


def totals(table: Sparse, counts: Floats) -> Floats:
    """Items' counts, added up for each column of a table: a row for each kind of count."""
    return (table.as_scipy().T @ counts).T
