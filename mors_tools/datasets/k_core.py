"""The k-core: what is left once every user and every item has k ratings."""

from dataclasses import replace

import numpy as np

from mors_core.compiled import Bools
from mors_core.errors import MorsError
from mors_core.records import Catalogue, Dataset, Sparse


def _part(table: Sparse, rows: Bools, columns: Bools) -> Sparse:
    """Some of a table's rows and columns, numbered afresh."""
    kept = table.where(rows[table.rows] & columns[table.columns])
    starts = kept.starts[np.append(rows, True)]
    numbers = (np.cumsum(columns) - 1).astype(np.uint32)
    return Sparse(starts, numbers[kept.columns], kept.values, int(columns.sum()))


def _catalogue_of(whole: Catalogue, items: Bools) -> Catalogue:
    """Only these items, and the providers, genres and decades that they have."""
    providers, groups = whole.providers_of.spread(items) > 0, whole.groups
    if not providers.any():
        raise MorsError("No item that --min-ratings keeps has a provider. Lower it.")
    attributes = {
        n: _part(one, items, one.spread(items) > 0) for n, one in whole.attributes.items()
    }
    return Catalogue(
        whole.items[items],
        whole.titles[items],
        whole.providers[providers],
        whole.provider_names[providers],
        _part(whole.providers_of, items, providers),
        {name: table for name, table in attributes.items() if table.width},
        None if groups is None else groups[providers].remove_unused_categories(),
        None if whole.min_slots is None else whole.min_slots[providers],
    )


def k_core(dataset: Dataset, fewest: int) -> Dataset:
    """Drop users and items with too few ratings, until none is left to drop.

    In data that came already split only training ratings count, so the test chooses nothing.
    """
    ratings, held_out, times = dataset.ratings, dataset.held_out, dataset.timestamps
    counted = ratings if held_out is None else ratings.where(~held_out)
    while True:
        users, items = counted.lengths >= fewest, counted.column_counts() >= fewest
        if (enough := users[counted.rows] & items[counted.columns]).all():
            break
        counted = counted.where(enough)
    if not users.any():
        raise MorsError(f"--min-ratings {fewest} leaves no ratings in {dataset.name}. Lower it.")
    kept, whole = users[ratings.rows] & items[ratings.columns], dataset.catalogue
    catalogue = _catalogue_of(whole, items)
    notice = (
        f"--min-ratings {fewest} keeps {kept.sum():,} of {len(kept):,} ratings, {users.sum():,} of "
        f"{len(users):,} users, {items.sum():,} of {len(items):,} items and "
        f"{len(catalogue.providers):,} of {len(whole.providers):,} providers. Coverage is a share "
        "of those kept."
    )
    return replace(
        dataset,
        name=f"{dataset.name}, {fewest}-core",
        users=dataset.users[users],
        catalogue=catalogue,
        ratings=_part(ratings, users, items),
        timestamps=None if times is None else times[kept],
        held_out=None if held_out is None else held_out[kept],
        user_groups=None if dataset.user_groups is None else dataset.user_groups[users],
        notices=(*dataset.notices, notice),
    )
