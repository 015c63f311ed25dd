"""What the methods that aim at providers share."""

from typing import Literal

from mors_core.compiled import Floats, step
from mors_core.method import Reranker
from mors_core.parameters import parameter
from mors_core.records import Sparse, entries


class ProviderReranker(Reranker):
    """A re-ranker that weighs providers against each other."""

    provider_weights: Literal["equal", "size"] = parameter(
        "equal", "Providers count equally, or in proportion to their number of items."
    )


@step
def item_price(providers_of: Sparse, item: int, prices: Floats) -> float:
    """The prices of an item's providers, each by its share of the item."""
    price = 0.0
    for entry in entries(providers_of, item):
        price += providers_of.values[entry] * prices[providers_of.columns[entry]]
    return price
