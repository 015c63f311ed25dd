"""The MovieLens data sets, with directors as providers."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from mors_core.errors import MorsError
from mors_core.records import Dataset
from mors_tools.datasets import imdb
from mors_tools.datasets.downloads import Remote, data_folder, fetch, unpacked
from mors_tools.files.building import build_dataset
from mors_tools.files.cells import Table
from mors_tools.files.columns import ITEMS, RATINGS, Layout, Reading
from mors_tools.files.ids import check_ids
from mors_tools.files.paths import user_path
from mors_tools.files.providers import read_providers
from mors_tools.files.tables import Source, read_table

GROUPLENS = "https://files.grouplens.org/datasets/movielens"
CREDIT = "Ratings: GroupLens (Harper and Konstan, 2015)."
LINKS = Layout("links", ("item", "imdb"))
PEOPLE = {"users.dat": ("::", ["user", "sex", "age"]), "u.user": ("|", ["user", "age", "sex"])}
SEXES, AGES = {"F": "women", "M": "men"}, ["under 25", "25 to 44", "45 and over"]
MELU = Remote(
    "https://raw.githubusercontent.com/hoyeoplee/MeLU/f70c8ff91471193cd598bc241c6b0f22665f6375"
    "/movielens/ml-1m/movies_extrainfos.dat",
    "18432b1713b66a5262c11f6d929801a6e6f414d861cd2adf191dfba61e45c74d",
)


def _split_lines(path: Path, encoding: str, separator: str, fields: int) -> list[list[str]]:
    lines = path.read_text(encoding, errors="replace").strip().split("\n")
    rows = [line.split(separator) for line in lines]
    for number, row in enumerate(rows, 1):
        if len(row) < fields:
            raise MorsError(f"{path}, line {number} is cut short. Delete the file or restore it.")
    return rows


def _films(path: Path, encoding: str) -> Table:
    if path.name != "u.item":
        return read_table(path, ITEMS, Reading(encoding))
    # Here genres are 19 flags, of which the first is "unknown".
    films = [
        (row[0], row[1], "|".join(str(n) for n, flag in enumerate(row[6:]) if flag == "1"))
        for row in _split_lines(path, encoding, "|", 24)
    ]
    return read_table(pd.DataFrame(films, columns=["item", "title", "genres"]), ITEMS, Reading())


def _sex_and_age(folder: Path, users: pd.Index) -> pd.Categorical | None:
    """Groups such as `women, under 25`, from the releases that have them."""
    for name, (separator, columns) in PEOPLE.items():
        if (folder / name).is_file():
            rows = [row[:3] for row in _split_lines(folder / name, "latin-1", separator, 3)]
            people = pd.DataFrame(rows, columns=columns).groupby("user").first().reindex(users)
            ages = pd.cut(pd.to_numeric(people["age"], "coerce"), [0, 24, 44, 200], labels=AGES)
            groups = people["sex"].map(SEXES).astype("str").str.cat(ages.astype("str"), ", ")
            return pd.Categorical(
                groups, [f"{sex}, {age}" for sex in SEXES.values() for age in AGES]
            )
    return None


def _melu_directors(folder: Path) -> pd.DataFrame:
    path = fetch(MELU, folder / "movies_extrainfos.dat")
    pairs = [
        (row[0], name)
        for row in _split_lines(path, "utf-8", "::", 7)
        for name in re.sub(r"\([^)]*\)", "", row[6]).split(",")
    ]
    return pd.DataFrame(pairs, columns=["item", "provider"])


def load_movielens(
    name: str,
    *,
    about: str,
    sha256: str,
    needed: tuple[str, ...],
    encoding: str,
    melu: bool,
    data_dir: str | Path | None,
    providers: Source | None,
    matches: str | Path | None,
    reading: Reading,
) -> Dataset:
    """Directors come from a given file, from IMDb, or else from the release's own default."""
    home, names, credit = data_folder(data_dir) / name, None, CREDIT
    files = [home / file for file in (*needed, *PEOPLE, "directors.csv")]
    if providers is None and not melu and not files[-1].is_file():
        raise MorsError(
            f"{about} does not say who directed its films. Give --providers imdb, or "
            "--providers FILE with the columns item,provider."
        )
    with unpacked(Remote(f"{GROUPLENS}/{name}.zip", sha256), home, needed, PEOPLE) as folder:
        films = _films(folder / needed[1], encoding)
        if providers is None and melu:
            directors = read_providers(_melu_directors(home), Reading(provider_separator="none"))
            credit += " Directors: IMDb facts published with MeLU (Lee et al., 2019)."
        elif isinstance(providers, str) and providers == "imdb":
            links = folder / "links.csv"
            ids = read_table(links, LINKS, Reading()) if links.is_file() else None
            files.append(user_path(matches or imdb.default_report(name)))
            pairs, names = imdb.directors(films, ids, home.parent / "imdb", files[-1])
            directors, credit = read_providers(pairs, Reading()), f"{credit} {imdb.CREDIT}"
        else:
            directors = read_providers(
                files[-1] if providers is None else providers, reading, [films]
            )
        if credit != CREDIT:
            directors = replace(directors, name=about, notices=())
        ratings = read_table(folder / needed[0], RATINGS, Reading())
        groups = _sex_and_age(folder, ratings.text("user").categories)
    # The release's own layout is known, so reading it involves no guess.
    ratings, films = replace(ratings, notices=(), guessed=()), replace(films, notices=())
    doubts = check_ids([ratings, films, directors])
    dataset = build_dataset(about, ratings, None, directors, films, provider_names=names)
    notices = tuple(notice.replace(str(home), name) for notice in (*doubts, *dataset.notices))
    return replace(dataset, credit=credit, files=tuple(files), notices=notices, user_groups=groups)
