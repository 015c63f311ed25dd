"""Joining a model's lists or scores to the providers and ratings that go with them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mors_core.compiled import Ints
from mors_core.errors import MorsError
from mors_core.metrics.evidence import Evidence
from mors_core.records import Catalogue, Dataset, Lists, Sparse, Split
from mors_core.records.relevance import relevance_rule
from mors_core.records.splits import SplitSettings, split_ratings
from mors_tools.files.building import build_dataset, with_held_out
from mors_tools.files.cells import Table
from mors_tools.files.columns import TEST, TRAIN, Reading
from mors_tools.files.ids import all_ids, check_ids, ids_in
from mors_tools.files.providers import SELF, read_providers
from mors_tools.files.tables import Source, read_table


class Joined(NamedTuple):
    """One split of a user's data."""

    dataset: Dataset
    split: Split
    rule: str | None
    """What counts as a hit. None if there is no test data, or nothing to say what is high in it."""

    @property
    def notes(self) -> list[str]:
        return [*self.dataset.notices, *filter(None, [self.rule])]

    def evidence(self, lists: Lists, offers: Ints, served: Ints) -> Evidence:
        lacks_relevance = self.rule is None and len(self.split.test.values) > 0
        return Evidence(lists, self.split, offers, served, lacks_relevance)

    def users_with_test(self, served: Ints) -> int | None:
        """How many of these users accuracy is measured on. None without test data."""
        test = self.split.test
        return int((test.lengths[served] > 0).sum()) if len(test.values) else None

    def new_users(self, served: Ints) -> int | None:
        """How many of these users have no training rating. None without training data."""
        ratings = self.split.training.ratings
        return int((ratings.lengths[served] == 0).sum()) if len(ratings.values) else None


def rows_of_each(table: Table, columns: Iterable[str]) -> dict[tuple[str, ...], Ints]:
    """The numbers of the rows that have each combination of labels, in those columns it has."""
    labels = pd.DataFrame({column: table.text(column) for column in columns if column in table})
    if labels.empty:
        return {(): np.arange(len(table))}
    return {key: rows.index.to_numpy() for key, rows in labels.groupby(list(labels))}


@dataclass(frozen=True, eq=False)
class Background:
    """The tables that a model's output is judged against."""

    providers: Table | None
    """None while each item is its own provider, until `including` has seen all the items."""
    train: Table | None
    test: Table | None
    reading: Reading
    count_repeats: bool = False
    listed: tuple[pd.Index, ...] = ()
    """The items in the models' output."""

    @classmethod
    def read(
        cls, providers: Source, train: Source | None, test: Source | None, reading: Reading
    ) -> Self:
        is_self = isinstance(providers, str) and providers == SELF
        made_by = None if is_self else read_providers(providers, reading)
        rated = None if train is None else read_table(train, TRAIN, reading)
        held_out = None if test is None else read_table(test, TEST, reading)
        return cls(made_by, rated, held_out, reading)

    def check_ids(self, *more: Table | None) -> list[str]:
        """Refuse any table whose ids are surely not those of the others. Returns notices."""
        return check_ids([self.train, self.providers, self.test, *more])

    def including(self, outputs: Sequence[Table]) -> Self:
        """The same, with the items of these tables in its catalogue."""
        tables = [self.train, self.test, *outputs]
        providers = self.providers or read_providers(SELF, self.reading, tables)
        return replace(self, providers=providers, listed=(ids_in(outputs, "item"),))

    def of_seeds(self, seeds: Sequence[str | None]) -> Iterator[Self]:
        """Each seed's own split, from files that may hold several."""

        def parts(table: Table | None) -> Iterator[Table | None]:
            rows = rows_of_each(table, ["seed"]) if table else {}
            for seed in seeds:
                if table is None or seed is None or "seed" not in table:
                    yield table
                elif (seed,) in rows:
                    yield table.take(rows[seed,])
                else:
                    raise MorsError(f"{table.name} has no rows of the lists' seed {seed}.")

        for train, test in zip(parts(self.train), parts(self.test)):
            yield replace(self, train=train, test=test)

    def encode(self, users: pd.Index) -> Dataset:
        """The catalogue and the training ratings, with these users in this order."""
        assert self.providers is not None
        known: dict[str, Any] = {"duplicates": self.reading.duplicates, "more_items": self.listed}
        return build_dataset("your data", self.train, None, self.providers, users=users, **known)

    def _with_items(self, dataset: Dataset, table: Table) -> Dataset:
        """A table's unknown items go last, so that the others keep their numbers."""
        old, made_by = dataset.catalogue, dataset.catalogue.providers_of
        new = table.text("item").categories.difference(old.items)
        if new.empty:
            return dataset
        is_self = self.providers is not None and self.providers.kind == SELF
        items, own = old.items.append(new), new if is_self else new[:0]
        rows, columns = (
            np.append(numbers, end + np.arange(len(own)))
            for numbers, end in ((made_by.rows, made_by.height), (made_by.columns, made_by.width))
        )
        providers = old.providers.append(own)
        made_by = Sparse.shares(rows, columns, (len(items), len(providers)))
        catalogue = Catalogue(
            items, items, providers, providers, made_by, {}, old.groups, old.min_slots
        )
        return replace(
            dataset, catalogue=catalogue, ratings=dataset.ratings._replace(width=len(items))
        )

    def judge(self, dataset: Dataset, held_out: Table | None, settings: SplitSettings) -> Joined:
        """What `encode` gave, split against a test or validation table."""
        if held_out is None:
            dataset = replace(dataset, held_out=np.zeros(len(dataset.ratings.values), bool))
            return Joined(dataset, split_ratings(dataset, SplitSettings(), 0), None)
        named = replace(self._with_items(dataset, held_out), name=held_out.name)
        duplicates = self.reading.duplicates
        dataset = with_held_out(named, self.train, held_out, duplicates, repeats=self.count_repeats)
        needs_means = dataset.has_ratings and not dataset.graded and settings.relevant_from is None
        rule = None if needs_means and not self.train else relevance_rule(dataset, settings)
        return Joined(dataset, split_ratings(dataset, settings, 0), rule)

    def join(self, users: Iterable[pd.Index], settings: SplitSettings) -> Joined:
        """Build the catalogue and the split, for these users and those who have ratings."""
        everyone = all_ids([*users, ids_in([self.train, self.test], "user")])
        own = replace(self, listed=(*self.listed, ids_in([self.test], "item")))
        return own.judge(own.encode(everyone), self.test, settings)
