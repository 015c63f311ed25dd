"""Generated data shaped like MovieLens 1M, so that everything runs offline at any size."""

import numpy as np
import pandas as pd

from mors_core import limits
from mors_core.compiled import Floats, Ints
from mors_core.errors import MorsError
from mors_core.records import Catalogue, Dataset, Sparse
from mors_tools.files.building import build_catalogue
from mors_tools.files.columns import ITEMS, PROVIDERS, Reading
from mors_tools.files.tables import read_table

GENRES = np.array(
    ["drama", "comedy", "action", "thriller", "romance", "horror", "adventure", "science", "crime"]
)
TASTES = 24


def _ids(prefix: str, count: int) -> pd.Index:
    return pd.Index([f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)])


def _catalogue(rng: np.random.Generator, fame: Floats, genres: Ints) -> Catalogue:
    count = len(fame)
    items, providers = _ids("i", count), _ids("p", count)
    # Most providers have one item and a few have dozens. The larger have better-known items.
    sizes = np.minimum(rng.zipf(2.45, count), max(min(count // 15, 40), 1))
    sizes = np.sort(sizes[: max(int(count / sizes.mean()), 1)])[::-1]
    owners = np.resize(np.repeat(np.arange(len(sizes)), sizes), count)
    provider = np.empty(count, np.int64)
    provider[np.argsort(-fame + 2.5 * rng.normal(size=count))] = owners
    known, shared = rng.random(count) > 0.005, np.flatnonzero(rng.random(count) < 0.06)
    partners = rng.integers(min(int(1.05 * len(sizes)), count), size=len(shared))
    pairs = pd.DataFrame(
        {
            "item": items[np.concatenate([np.flatnonzero(known), shared])],
            "provider": providers[np.concatenate([provider[known], partners])],
        }
    )
    described = pd.DataFrame(
        {
            "item": items,
            "genres": ["|".join(GENRES[pair]) for pair in genres],
            "year": 2000 - np.minimum(rng.exponential(14, count), 80).astype(int),
        }
    )
    return build_catalogue(
        items, read_table(pairs, PROVIDERS, Reading()), read_table(described, ITEMS, Reading())
    )


def _draw_pairs(rng: np.random.Generator, users: Ints, counts: Ints, chances: Floats) -> Ints:
    """About `counts` distinct items for each user, as user · items + item."""
    width = len(chances)
    # Repeats are dropped, so work out how many draws give the wanted number of distinct items.
    draws = np.geomspace(1, 6 * width, 40)
    distinct = (1 - np.exp(-np.outer(draws, chances))).sum(axis=1)
    rows = np.repeat(users, np.ceil(np.interp(counts, distinct, draws)).astype(np.int64))
    pairs = np.sort(rows * width + rng.choice(width, len(rows), p=chances))
    return pairs[np.diff(pairs, prepend=-1) > 0]


def generate(users: int, items: int, ratings: int, seed: int = 0, name: str = "demo") -> Dataset:
    """Make a data set with about that many ratings, from 1 to 5.

    Popularity is long-tailed, users fall into tastes, items have genres and years, and providers
    range from one item to dozens. The same arguments give the same data.

    Parameters
    ----------
    users, items, ratings
        How many of each.
    seed
        Another seed gives other data of the same shape.
    name
        What tables and figures call it.

    Examples
    --------
    >>> data = generate(users=50, items=80, ratings=1000)
    >>> len(data.users), len(data.catalogue.items), data.generated
    (50, 80, True)
    """
    if min(users, items) < 2 or not users <= ratings <= min(users * items / 2, limits.ROWS):
        raise MorsError(
            "Generated data needs at least 2 users and 2 items, and from one rating a user up to "
            f"half of users × items (at most {limits.ROWS:,})."
        )
    limits.require_memory(90 * ratings, f"Generating {ratings:,} ratings", "Ask for fewer.")
    rng = np.random.default_rng(seed)
    # On a log scale, film popularity has a short upper tail and a long lower one.
    fame = np.log(rng.gamma(0.42, size=items) + 1e-9)
    frequency = 1 / np.arange(2, len(GENRES) + 2)
    genres = rng.choice(len(GENRES), (items, 2), p=frequency / frequency.sum())
    traits = rng.normal(size=(len(GENRES), 6))[genres].mean(axis=1) + rng.normal(0, 0.7, (items, 6))
    tastes, taste = rng.normal(0, 0.4, (TASTES, 6)), rng.integers(TASTES, size=users)

    activity = rng.lognormal(0, 1, users) + 0.2
    counts = np.clip(activity * ratings / activity.sum(), 1, 0.6 * items)
    counts = np.clip(counts * ratings / counts.sum(), 1, 0.6 * items).astype(np.int64)
    parts = []
    for group in range(TASTES):
        chances, members = np.exp(fame + traits @ tastes[group]), np.flatnonzero(taste == group)
        parts.append(_draw_pairs(rng, members, counts[members], chances / chances.sum()))
    user, item = np.divmod(np.sort(np.concatenate(parts)), items)

    quality = rng.normal(0, 0.42, items) + 0.12 * fame.clip(min=-5)
    liking = (tastes @ traits.T)[taste[user], item]
    stars = 3.45 + rng.normal(0, 0.4, users)[user] + quality[item] + 0.35 * liking
    stars = np.clip(np.rint(stars + rng.normal(0, 0.85, len(user))), 1, 5)
    joined = rng.integers(956_000_000, 1_030_000_000, users)
    times = np.floor(joined[user] + rng.exponential(5e6, len(user)))
    matrix = Sparse.from_pairs(user, item, stars, (users, items))
    catalogue = _catalogue(rng, fame, genres)
    return Dataset(name, _ids("u", users), catalogue, matrix, times, generated=True)
