"""Splitting the training ratings again, so that nothing is chosen on held-out ones."""

from dataclasses import replace

import numpy as np

from mors_core.compiled import Bools, Floats, Ints
from mors_core.records import Dataset, Split, Training
from mors_core.records.relevance import relevant_part
from mors_core.records.splits import SplitSettings, after_the_cut, last_of_each, parts_of, times_of


def sample_of_users(among: Bools, most: int | None, seed: int) -> Ints:
    """Up to so many of some users, in rising order."""
    return np.sort(np.random.default_rng([seed, 7]).permutation(np.flatnonzero(among))[:most])


def validation_split(
    training: Training,
    settings: SplitSettings,
    most_users: int | None = None,
    times: Floats | None = None,
    share: float = 0.2,
) -> tuple[Split, Ints]:
    """Split the training ratings again, as the whole was split. No held-out rating is in it.

    Also returns the sample of users whom it judges. Some may happen to have nothing hidden.
    """
    ratings, seed = training.ratings, training.seed
    if settings.split == "global-time" and times is not None:
        kept, held = after_the_cut(ratings, times, share)
        users = sample_of_users(ratings.where(held).lengths > 0, most_users, seed)
        held &= np.isin(ratings.rows, users)
    else:
        users = sample_of_users(ratings.lengths > 1, most_users, seed)
        # Rounded up or down at random, so that users with few ratings give the usual share.
        wanted = share * ratings.lengths + np.random.default_rng([seed, 5]).random(ratings.height)
        counts = np.zeros(ratings.height, np.int64)
        counts[users] = np.minimum(wanted, ratings.lengths - 1)[users]
        held = last_of_each(ratings, counts, times, [seed, 6])
        kept = ~held
    train, test = ratings.where(kept), ratings.where(held)
    relevant = relevant_part(train, test, settings)
    return Split(replace(training, ratings=train), test, relevant), users


def training_times(dataset: Dataset, settings: SplitSettings, seed: int) -> Floats | None:
    """When each training rating was given, if the split is by time."""
    times = times_of(dataset, settings)
    return None if times is None else times[parts_of(dataset, settings, seed)[0]]


def training_part(dataset: Dataset, settings: SplitSettings, seed: int) -> Dataset:
    """A data set of one split's training ratings alone. Splitting it again gives validation."""
    kept, _ = parts_of(dataset, settings, seed)
    return replace(
        dataset,
        ratings=dataset.ratings.where(kept),
        timestamps=None if dataset.timestamps is None else dataset.timestamps[kept],
        held_out=None,
        graded=False,
    )
