"""What a metric is given: lists, and whatever is known to judge them by."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mors_core.compiled import Bools, Floats, Ints
from mors_core.records import Lists, Sparse, Split, Training
from mors_core.records.lists import rank_weights


class Unavailable(Exception):
    """A metric cannot be computed from what is known. The message says why."""


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """What a metric is given. Users, items and providers are numbers, which index its arrays."""

    lists: Lists
    """`lists.items` has a row for each user, best first, with -1 in an empty slot."""
    split: Split
    offers: Ints
    """For each item, the number of users whose list it was allowed to join."""
    served: Ints | None = None
    """The users who should have a list, whether or not they do. None means those who do."""
    lacks_relevance: bool = False
    """True if there are held-out ratings, but nothing to say which of them are high."""

    @property
    def k(self) -> int:
        """The length of a full list."""
        return self.lists.items.shape[1]

    @property
    def providers_of(self) -> Sparse:
        """Items by providers."""
        return self.split.training.catalogue.providers_of

    @property
    def training(self) -> Training:
        """The training ratings, each item's popularity and the catalogue."""
        if not len(self.split.training.ratings.values):
            raise Unavailable("needs training data")
        return self.split.training

    @cached_property
    def listed(self) -> Ints:
        """The item in each filled slot."""
        return self.lists.items[self.lists.filled]

    @cached_property
    def item_slots(self) -> Ints:
        """How many lists each item is in."""
        return np.bincount(self.listed, minlength=self.providers_of.height)

    @cached_property
    def provider_slots(self) -> Floats:
        """How many list slots each provider's items fill. Each co-provider counts a slot whole."""
        return self.providers_of.pattern().spread(self.item_slots)

    @cached_property
    def provider_items(self) -> Ints:
        """How many of each provider's distinct items are in any list."""
        return self.providers_of.pattern().spread(self.item_slots > 0).astype(np.int64)

    @cached_property
    def item_exposure(self) -> Floats:
        """The attention that each item gets, which is 1 / log2(1 + rank) for each slot."""
        weights = rank_weights(self.k) if self.lists.ranked else np.ones(self.k)
        attention = weights[np.nonzero(self.lists.filled)[1]]
        return np.bincount(self.listed, attention, self.providers_of.height).astype(np.float64)

    @cached_property
    def exposure(self) -> Floats:
        """The attention that each provider gets. Co-providers share an item's equally."""
        return self.providers_of.spread(self.item_exposure)

    @cached_property
    def judged(self) -> Ints:
        """The served users who have a held-out rating. Accuracy is a mean over them."""
        if not len(self.split.test.values):
            raise Unavailable("needs test data")
        served = np.flatnonzero(self.lists.filled.any(1)) if self.served is None else self.served
        users = served[self.split.test.lengths[served] > 0]
        if not len(users):
            raise Unavailable("no user has both a list and test data")
        return users

    def judging(self, users: Ints) -> "Evidence":
        """The same lists, with accuracy judged on these users alone."""
        return replace(self, served=users)

    @cached_property
    def fifths_by_history(self) -> list[Ints]:
        """The judged users in five parts, from the fewest training ratings to the most."""
        users = self.judged
        history = self.training.ratings.lengths[users]
        return np.array_split(users[np.lexsort((users, history))], min(5, len(users)))

    @property
    def relevant(self) -> Sparse:
        """The held-out ratings that count as relevant, as users by items."""
        if self.lacks_relevance:
            raise Unavailable("needs training data, or -p relevant_from=RATING")
        return self.split.relevant

    @cached_property
    def relevant_counts(self) -> Ints:
        """How many relevant held-out items each judged user has."""
        return self.relevant.lengths[self.judged]

    def _at_each_rank(self, table: Sparse) -> Floats:
        """A users-by-items table's value for each judged user's listed items, or else 0."""
        items = self.lists.items[self.judged]
        users = np.repeat(self.judged, self.k)
        values = table.as_scipy()[users, items.clip(min=0).ravel()].reshape(items.shape)
        return np.where(items >= 0, values, 0.0)

    @cached_property
    def hits(self) -> Bools:
        """For each judged user and each rank, whether the item there is relevant."""
        return self._at_each_rank(self.relevant.pattern()) > 0

    @cached_property
    def item_hits(self) -> Ints:
        """How many times each item is recommended to a user who finds it relevant."""
        hit = self.lists.items[self.judged][self.hits]
        return np.bincount(hit, minlength=self.providers_of.height)

    @cached_property
    def provider_hits(self) -> Floats:
        """How many hits each provider's items have. Each co-provider counts a hit whole."""
        return self.providers_of.pattern().spread(self.item_hits)

    @cached_property
    def gains(self) -> Floats:
        """For each judged user and each rank, the held-out rating there if above 0, or else 0."""
        return self._at_each_rank(self.split.test).clip(min=0)

    @cached_property
    def ideal_gains(self) -> Floats:
        """The `gains` of lists that hold each user's k highest held-out ratings, in order."""
        test, users = self.split.test, self.judged
        falling = test.values[np.lexsort((-test.values, test.rows))].clip(min=0)
        at = test.starts[users, None] + np.arange(self.k)
        return np.where(at < test.starts[users + 1, None], falling.take(at, mode="clip"), 0.0)
