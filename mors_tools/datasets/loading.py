"""The one way in for data: by name, or from a user's files or frames."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from mors_core.errors import MorsError, unknown_name
from mors_core.records import Dataset
from mors_tools.datasets.k_core import k_core
from mors_tools.datasets.registry import DATASETS
from mors_tools.files.building import build_dataset
from mors_tools.files.columns import ITEMS, RATINGS, TEST, TRAIN, Reading
from mors_tools.files.ids import check_ids
from mors_tools.files.paths import user_path
from mors_tools.files.providers import read_providers
from mors_tools.files.tables import Source, read_table
from mors_tools.files.users import read_user_groups


def load(
    dataset: str | None = None,
    *,
    data_dir: str | Path | None = None,
    ratings: Source | None = None,
    train: Source | None = None,
    test: Source | None = None,
    providers: Source | None = None,
    items: Source | None = None,
    users: Source | None = None,
    matches: str | Path | None = None,
    encoding: str | None = None,
    columns: str | Mapping[str, str] | None = None,
    duplicates: str | None = None,
    provider_separator: str | None = None,
    na_provider: str | None = None,
    min_ratings: int | str | None = None,
    multiline: bool = False,
) -> Dataset:
    """Load a data set by name, or from files or frames. With no arguments it is the demo.

    The result's `notices` say which rows were left out, and what was guessed.

    Parameters
    ----------
    dataset
        A name from the manual's table of data sets, such as `demo` or `ml-1m`.
    data_dir
        Where MovieLens and IMDb files are, or are to be downloaded.
    ratings, train, test
        `user,item[,rating][,timestamp]`: ratings to split, or a split of your own.
    providers
        `item,provider[,group]`, a row for each pair. `"self"` makes each item its own provider.
        For MovieLens it may be `"imdb"`.
    items
        `item[,title][,genres][,year]`.
    users
        `user,group`, for figures by group of users. MovieLens 100K and 1M have sex and age.
    matches
        Where the report of IMDb matches is kept.
    encoding, columns, duplicates
        How to read your files: their encoding, other names for columns, and which of two
        ratings of one item counts (`highest`, `lowest` or `mean`). An entry may name its file,
        as in `encoding="ratings:cp1252"` or `columns="test:rating=grade"`.
    provider_separator
        What separates several providers in one cell, or `"none"` to keep such names whole.
    na_provider
        `"none"` if a provider called `NA`, `NULL`, `None` or `NaN` is a gap, or `"name"` if not.
    min_ratings
        Keep only the k-core: users and items that have this many ratings among those kept.
    multiline
        Accept a quoted value that runs over several lines, even if they look like rows.

    Examples
    --------
    >>> import pandas as pd
    >>> load(
    ...     ratings=pd.DataFrame({"user": ["u1", "u2"], "item": ["A", "B"], "rating": [4, 2]}),
    ...     providers=pd.DataFrame({"item": ["A", "B", "C"], "provider": ["P", "P", "Q"]}),
    ... )
    <your data: 2 ratings, 2 users, 3 items, 2 providers>
    """
    reading = Reading.parse(
        encoding, columns, duplicates, provider_separator, na_provider, multiline
    )
    if min_ratings is not None and not (str(min_ratings).isdecimal() and int(min_ratings)):
        raise MorsError(f"--min-ratings takes a whole number from 1 up, not {min_ratings!r}.")
    if (train is None) != (test is None) or (ratings is not None and train is not None):
        raise MorsError("Give either --ratings, or both --train and --test.")
    own = ratings if train is None else train
    if own is not None:
        if dataset is not None:
            raise MorsError(f"Give either --dataset {dataset} or your own ratings, not both.")
        if providers is None or (isinstance(providers, str) and providers == "imdb"):
            raise MorsError(
                "Your own ratings need --providers FILE, with columns item,provider; or "
                "--providers self, if each item is its own provider."
            )
        rated = read_table(own, RATINGS if test is None else TRAIN, reading)
        held_out = None if test is None else read_table(test, TEST, reading)
        described = None if items is None else read_table(items, ITEMS, reading)
        made_by = read_providers(providers, reading, [rated, held_out, described])
        doubts = check_ids([rated, made_by, described, held_out])
        name = Path(own).name if isinstance(own, str | Path) else "your data"
        loaded = build_dataset(name, rated, held_out, made_by, described, duplicates=duplicates)
        loaded = replace(loaded, notices=(*doubts, *loaded.notices))
    elif (name := str(dataset or "demo")) not in DATASETS:
        raise unknown_name("data set", name, DATASETS)
    elif items is not None:
        raise MorsError(f"--items does not go with the data set {name}. Add --ratings FILE.")
    else:
        loaded = DATASETS[name].load(
            name, data_dir=data_dir, providers=providers, matches=matches, reading=reading
        )
    if users is not None:
        group_of, notices = read_user_groups(users, reading, loaded.users)
        groups = pd.Categorical(group_of.reindex(loaded.users))
        loaded = replace(loaded, user_groups=groups, notices=(*loaded.notices, *notices))
    given = [one for one in (own, test, providers, items, users) if isinstance(one, str | Path)]
    loaded = replace(loaded, files=(*loaded.files, *map(user_path, given)))
    return loaded if min_ratings is None else k_core(loaded, int(min_ratings))
