"""From tables of text to a Dataset of arrays. This is where ids become integers."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mors_core.compiled import Floats, Ints
from mors_core.errors import MorsError, examples
from mors_core.records import Catalogue, Dataset, Sparse
from mors_core.records.sparse import to_keys
from mors_tools.files.cells import Table
from mors_tools.files.columns import DUPLICATE_RULES
from mors_tools.files.ids import all_ids, case_twins, ids_in, positions
from mors_tools.files.outcomes import LABELS, is_graded
from mors_tools.files.providers import SELF

NO_GENRE = ("", "unknown", "(no genres listed)")


def _attribute(values: pd.Series, height: int) -> Sparse:
    codes, names = pd.factorize(values, sort=True)
    return Sparse.shares(values.index.to_numpy(), codes, (height, len(names)))


def _describe(items: pd.Index, table: Table) -> tuple[pd.Index, dict[str, Sparse]]:
    """Titles, genres and decades, from whichever of them an items table has."""
    titles, attributes, rows = pd.Series(items), {}, positions(table.text("item"), items)
    text = {c: pd.Series(table.text(c, may_be_empty=True), rows, dtype="str") for c in table.frame}
    if "title" in text:
        titles.update(text["title"][text["title"] != ""].groupby(level=0).min())
    if "genres" in text:
        between = r"[|;, ]" if table.is_sequence("genres") else r"[|;,]"
        genres = text["genres"].str.replace(NO_GENRE[-1], "").str.split(between)
        genres = genres.explode().str.strip()
        attributes["genre"] = _attribute(genres[~genres.str.lower().isin(NO_GENRE)], len(items))
    if "year" in text or "title" in text:
        column, pattern = ("year", r"(\d{3})\d") if "year" in text else ("title", r"\((\d{3})\d\)$")
        decades = text[column].str.extract(pattern, expand=False).dropna()
        attributes["decade"] = _attribute(decades, len(items))
    return pd.Index(titles), {name: table for name, table in attributes.items() if table.width}


def _groups(table: Table, providers: pd.Index) -> pd.Categorical | None:
    if "group" not in table:
        return None
    groups = table.one_for_each("provider", "group")[providers]
    return pd.Categorical(groups) if groups.notna().any() else None


def _min_slots(table: Table, providers: pd.Index) -> Floats | None:
    if "min_slots" not in table:
        return None
    given = table.numbers("min_slots", finite=False)
    table.refuse((given < 0) | (given % 1 > 0), "min_slots", "is not a whole number from 0.")
    slots = table.one_for_each("provider", "min_slots", given)[providers].fillna(0)
    return slots.to_numpy(copy=True) if slots.any() else None


def build_catalogue(
    in_use: pd.Index,
    providers: Table,
    described: Table | None = None,
    provider_names: Mapping[str, str] | None = None,
) -> Catalogue:
    """Every item that is in use, has a provider or is described."""
    provided, named = providers.text("item"), providers.text("provider", may_be_empty=True)
    items = all_ids([in_use, ids_in([providers, described], "item")])
    names = named.categories[named.categories != ""]
    if not len(names):
        raise MorsError(f"{providers.name} names no provider. Fill in its provider column.")
    rows, columns = positions(provided, items), positions(named, names)
    made_by = Sparse.shares(rows[columns >= 0], columns[columns >= 0], (len(items), len(names)))
    titles, attributes = _describe(items, described) if described else (items, {})
    shown = names.map(lambda name: provider_names.get(name, name)) if provider_names else names
    shown = titles if providers.kind == SELF and names.equals(items) else shown
    groups, min_slots = _groups(providers, names), _min_slots(providers, names)
    return Catalogue(items, titles, names, shown, made_by, attributes, groups, min_slots)


def one_value_each(
    table: Table, pairs: Ints, values: Floats, times: Floats | None, rule: str | None
) -> tuple[Ints, Floats, Floats | None]:
    """Sort by pair. Of repeats the latest wins; if that does not settle it, the rule does."""
    order = np.argsort(pairs)
    pairs, values = pairs[order], values[order]
    times = None if times is None else times[order]
    first = np.flatnonzero(np.diff(pairs, prepend=-1))
    if len(first) == len(pairs):
        return pairs, values, times
    sizes, latest = np.diff(first, append=len(pairs)), None
    if times is not None:
        # A blank time makes the latest NaN, so that it settles nothing.
        latest = np.maximum.reduceat(times, first)
        values = np.where(times < np.repeat(latest, sizes), np.nan, values)
    highest, lowest = np.fmax.reduceat(values, first), np.fmin.reduceat(values, first)
    if rule is None and (highest != lowest).any():
        group = int(np.argmax(highest != lowest))
        span = slice(first[group], first[group] + sizes[group])
        a, b = sorted(order[span][[np.nanargmin(values[span]), np.nanargmax(values[span])]])
        user, item = (str(table.frame[column].iloc[a]) for column in ("user", "item"))
        raise MorsError(
            f"{table.name}, {table.place(a)} and {table.place(b)}: user {user!r} gives item "
            f"{item!r} two values. Remove one, or give --duplicates {'|'.join(DUPLICATE_RULES)}."
        )
    if rule == "mean":
        return pairs[first], pd.Series(values).groupby(pairs).mean().to_numpy(copy=True), latest
    return pairs[first], lowest if rule == "lowest" else highest, latest


def pair_keys(table: Table, users: pd.Index, items: pd.Index) -> Ints:
    """One number for each row's user and item."""
    rows = positions(table.text("user"), users)
    return to_keys(rows, positions(table.text("item"), items), len(items))


def _entries(
    table: Table, users: pd.Index, items: pd.Index, duplicates: str | None
) -> tuple[Ints, Floats, Floats | None, Table]:
    """A value, and perhaps a time, for each distinct pair; and the table, with repeats noted."""
    if "seed" in table and len(table.text("seed").categories) > 1:
        raise MorsError(f"{table.name} holds the splits of several seeds. Keep the rows of one.")
    column = next((column for column in ("relevance", "rating") if column in table), None)
    given = table.numbers(column) if column else np.ones(len(table))
    times = table.times("timestamp") if "timestamp" in table else None
    blank = 0 if times is None else np.isnan(times).sum()
    table = table.noting(blank, "some timestamps are empty, which rules out a split by time")
    keys, values, times = one_value_each(
        table, pair_keys(table, users, items), given, times, duplicates
    )
    if duplicates == "mean" and set(np.unique(given)) in LABELS and (values % 1).any():
        raise MorsError(f"{table.name}: yes and no have no mean. Give --duplicates highest.")
    rules = ["the latest"] * (times is not None) + [f"the {duplicates}"] * bool(duplicates)
    keeping = f", keeping {', then '.join(rules)}" if rules and column else ""
    what = f"rows that repeat a user and item are merged{keeping}"
    return keys, values, times, table.noting(len(table) - len(keys), what)


def with_held_out(
    dataset: Dataset, train: Table | None, test: Table, duplicates: str | None, *, repeats: bool
) -> Dataset:
    """A data set of training ratings, with a held-out part whose ids it already has.

    Published folds often share a few pairs. Those leave the test, unless `repeats` keeps them.
    """
    graded, rated = is_graded(train, test), dataset.ratings
    keys, values, _, test = _entries(test, dataset.users, dataset.catalogue.items, duplicates)
    seen = to_keys(rated.rows, rated.columns, rated.width)
    both = np.isin(keys, seen) & (not repeats)
    if both.mean() > 0.5:
        raise MorsError(
            f"{test.name}: {both.sum():,} of its {len(both):,} pairs are also in training. Is this "
            "really one split? If users come back to items, give mors audit --count-repeats."
        )
    keys, values = np.append(seen, keys[~both]), np.append(rated.values, values[~both])
    order = np.argsort(keys, kind="stable")
    notices = test.noting(both.sum(), "pairs that are also in training leave the test").notices
    return replace(
        dataset,
        ratings=Sparse.from_keys(keys[order], values[order], (rated.height, rated.width)),
        timestamps=None,
        held_out=order >= len(seen),
        graded=graded,
        notices=(*dataset.notices, *notices),
    )


def build_dataset(
    name: str,
    ratings: Table | None,
    test: Table | None,
    providers: Table,
    described: Table | None = None,
    *,
    duplicates: str | None = None,
    provider_names: Mapping[str, str] | None = None,
    users: pd.Index | None = None,
    more_items: Iterable[pd.Index] = (),
) -> Dataset:
    """Join the tables. With a test table, the data set comes already split."""
    users = ids_in([ratings, test], "user") if users is None else users
    in_use = all_ids([*more_items, ids_in([ratings, test], "item")])
    catalogue = build_catalogue(in_use, providers, described, provider_names)
    notices = case_twins(users, "Users") + case_twins(catalogue.providers, "Providers")
    notices += case_twins(catalogue.items, "Items") if providers.kind != SELF else []
    notices += case_twins(catalogue.group_names.unique(), "Groups")
    keys: Ints = np.empty(0, np.int64)
    values, times = np.empty(0), None
    if ratings:
        keys, values, times, noted = _entries(ratings, users, catalogue.items, duplicates)
        notices += noted.notices
    orphans = catalogue.items[catalogue.providers_of.lengths == 0]
    what = f"items such as {examples(orphans)} have no provider"
    notices += providers.noting(len(orphans), what).notices
    notices += described.notices if described else ()
    rated = Sparse.from_keys(keys, values, (len(users), len(catalogue.items)))
    times = times if times is not None and np.ptp(times) > 0 else None
    dataset = Dataset(name, users, catalogue, rated, times, notices=tuple(dict.fromkeys(notices)))
    return with_held_out(dataset, ratings, test, duplicates, repeats=False) if test else dataset
