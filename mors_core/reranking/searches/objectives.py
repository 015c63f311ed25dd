"""Eq. 3-10: what the paper's re-rankers trade against each other."""

from functools import lru_cache

import numpy as np

from mors_core.compiled import Floats, Ints, kernel
from mors_core.errors import MorsError
from mors_core.records import Catalogue, Sparse, Training

# Distances are rounded to this, so that their sums are exact in any order.
GRID = 2.0**-30


def popularity_cost(training: Training) -> Floats:
    """Eq. 6, per item: its number of training ratings."""
    return training.popularity.astype(np.float64)


@lru_cache(maxsize=1)
def unpopularity_cost(training: Training) -> Floats:
    """Eq. 9, per item, negated so that less is better: -1 / (mean · (variance + 1)²).

    A scale that reaches 0 or below is first shifted to start at 1, which keeps this finite.
    """
    lowest = training.ratings.values.min()
    means = training.item_means + (1 - lowest if lowest <= 0 else 0)
    return -1 / (means * (training.item_variances + 1) ** 2)


def attribute_tables(catalogue: Catalogue, attribute: str | None) -> list[Sparse]:
    """The items-by-values tables that Eq. 3-5 use."""
    tables = {**catalogue.attributes, "provider": catalogue.providers_of}
    names = (attribute or ("genre" if "genre" in tables else "provider")).split("+")
    for name in names:
        if name not in tables:
            raise MorsError(
                f"attribute={attribute} needs each item's {name}. Give --items with "
                "genres and year columns, or use attribute=provider."
            )
    return [tables[name] for name in names]


@kernel
def taste_entropy(rated: Ints, attribute: Sparse) -> float:
    """Eq. 3: 0 if a user's items all have one value, 1 if they spread evenly over all."""
    shares = np.zeros(attribute.width)
    total = 0.0
    for item in rated:
        for entry in range(attribute.starts[item], attribute.starts[item + 1]):
            shares[attribute.columns[entry]] += attribute.values[entry]
            total += attribute.values[entry]
    entropy = 0.0
    for share in shares:
        if share > 0:
            entropy -= share / total * np.log(share / total)
    return entropy / np.log(attribute.width) if attribute.width > 1 else 0.0


@kernel
def distances(items: Ints, attribute: Sparse) -> Floats:
    """Eq. 4's terms: 1 - the Jaccard similarity of each pair of items' values."""
    indptr, indices = attribute.starts, attribute.columns
    result = np.zeros((len(items), len(items)))
    # The latest item to hold each value, so that nothing needs clearing between items.
    held_by = np.zeros(attribute.width, np.int64)
    for a in range(1, len(items)):
        own = indices[indptr[items[a]] : indptr[items[a] + 1]]
        for value in own:
            held_by[value] = a
        for b in range(a):
            shared, either = 0, len(own)
            for entry in range(indptr[items[b]], indptr[items[b] + 1]):
                shared += held_by[indices[entry]] == a
                either += held_by[indices[entry]] != a
            jaccard = shared / max(either, 1)
            result[a, b] = result[b, a] = np.rint((1 - jaccard) / GRID) * GRID
    return result
