"""Checks on MovieLens and IMDb. They run when MORS_DATA_DIR is set."""

import pandas as pd
import pytest

import mors_core as mors
from mors_tools.datasets.imdb import match_report
from mors_tools.files.columns import ITEMS, Reading
from mors_tools.files.tables import read_table
from mors_tools.study.measuring import QUICK_METRICS
from mors_tools.study.methods import SEARCHES
from tests.chapter_code import functions_of


@pytest.fixture(scope="module")
def movielens(data_dir):
    return mors.load("ml-1m", data_dir=data_dir)


def test_sizes(movielens):
    assert (
        repr(movielens)
        == "<MovieLens 1M: 1,000,209 ratings, 6,040 users, 3,883 items, 2,185 providers>"
    )
    assert (movielens.catalogue.providers_of.lengths > 0).sum() == 3869


def test_baselines_agree_with_an_independent_prototype(movielens):
    table = mors.compare(movielens, protocol="held-out").set_index("method")
    shown = ["precision", "ag_items", "ag_providers", "ndcg_list"]
    assert table.loc["cf-item", shown].tolist() == pytest.approx(
        [0.723, 0.540, 0.528, 0.914], abs=0.02
    )
    assert table.loc["cf-user", shown].tolist() == pytest.approx(
        [0.685, 0.577, 0.571, 0.882], abs=0.02
    )
    assert (table.loc[list(SEARCHES), "ag_items"] > table.loc["cf-item", "ag_items"]).all()


@pytest.mark.parametrize(
    ("protocol", "parameters", "kept", "least"),
    [
        ("all-items", {}, 0.94, {"providers_reached": 0.375, "ag_providers": 0.915}),
        ("all-items", {"aim": "coverage"}, 0.995, {"ag_providers": 0.915}),
        ("all-items", {"aim": "floor"}, 0.965, {"providers_5plus": 0.91}),
        (
            "all-items",
            {"base": "blend", "max_loss": 0.085},
            0.995,
            {"providers_reached": 0.43, "ag_providers": 0.915},
        ),
        (
            "held-out",
            {"base": "blend", "max_loss": 0.04},
            1,
            {"providers_reached": 0.72, "ag_providers": 0.84},
        ),
    ],
)
def test_what_provider_welfare_reaches(movielens, protocol, parameters, kept, least):
    methods = ["cf-item" if protocol == "held-out" else "ease", "provider-welfare"]
    # The other tests have fitted ease on five seeds already, and blend takes long.
    seeds = range(2 if "base" in parameters else 5)
    table = mors.compare(
        movielens, methods, protocol=protocol, seeds=seeds, metrics=QUICK_METRICS, **parameters
    )
    base, ours = (table[table["method"] == name].mean(numeric_only=True) for name in methods)
    assert ours["precision"] >= kept * base["precision"]
    assert (ours[list(least)] >= pd.Series(least)).all()
    assert parameters or ours["precision_light"] >= 0.93 * base["precision_light"]


@pytest.mark.parametrize(
    ("name", "split", "base", "most_lost", "least_reached"),
    [
        ("steam", "time", "ease", 0.065, 1.1),
        ("steam", "global-time", "als", 0.065, 1.1),
        ("ml-100k", "global-time", "als", 0.08, 0.95),
    ],
)
def test_the_dial_holds_as_time_moves_on(data_dir, name, split, base, most_lost, least_reached):
    given = {"protocol": "all-items", "split": split, "base": base}
    given |= {"sweep": {"test_share": [0.2, 0.3, 0.4]}, "metrics": "precision,providers_reached"}
    table = mors.compare(mors.load(name, data_dir=data_dir), [base, "provider-welfare"], **given)
    before, after = (rows.mean(numeric_only=True) for _, rows in table.groupby("method"))
    assert after["precision"] >= (1 - most_lost) * before["precision"]
    assert after["providers_reached"] >= least_reached * before["providers_reached"]


@pytest.mark.parametrize("name", ["ml-1m", "ml-100k"])
@pytest.mark.parametrize("protocol", ["held-out", "all-items"])
@pytest.mark.parametrize("method", ["wang", "shafiloo"])
def test_searches_near_the_exact_front(data_dir, name, protocol, method):
    run = mors.outcome(mors.load(name, data_dir=data_dir), method, protocol)
    quality = functions_of("optimality").search_quality(run, run.settings.evaluations, 200)
    assert quality.groupby("tried")["share"].mean().iloc[-1] > 0.97


@pytest.mark.parametrize(("name", "ratings"), [("ml-100k", 100_000), ("ml-latest-small", 100_836)])
def test_other_releases_with_imdb_and_a_split_by_time(data_dir, tmp_path, name, ratings):
    data = mors.load(name, data_dir=data_dir, providers="imdb", matches=tmp_path / "m.csv")
    assert (
        len(data.ratings.values) == ratings and "Alfred Hitchcock" in data.catalogue.provider_names
    )
    table = mors.compare(data, "cf-item,random", protocol="held-out", split="time")
    assert table["precision"].is_monotonic_decreasing


def test_title_matching_against_the_links(data_dir):
    films = read_table(data_dir / "ml-1m" / "movies.dat", ITEMS, Reading("latin-1"))
    found = match_report(films, None, data_dir / "imdb").set_index("item")["imdb_id"]
    truth = (
        "tt"
        + pd.read_csv(data_dir / "ml-1m" / "links.csv", dtype=str).set_index("movieId")["imdbId"]
    )
    known = pd.read_csv(
        data_dir / "imdb" / "title.basics.tsv.gz", sep="\t", quoting=3, usecols=["tconst"]
    )
    right, matched = found[truth.index] == truth, found[truth.index] != ""
    assert right[truth.isin(known["tconst"])].mean() >= 0.95
    assert (~right[matched]).mean() < 0.01
