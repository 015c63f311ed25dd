"""Five made-up users and seven items: small enough to follow through the book by hand."""

import pandas as pd

from mors_core.metrics.evidence import Evidence
from mors_core.records import Dataset, Lists
from mors_core.records.protocols import request_for
from mors_core.records.splits import split_ratings
from mors_core.scoring.yardsticks import Popular
from mors_tools.datasets.loading import load

TRAIN = {
    "u": {"A": 5, "B": 3, "C": 1},
    "v": {"A": 5, "B": 4, "C": 2, "D": 5, "E": 4, "F": 4},
    "w": {"A": 4, "B": 2, "C": 2, "D": 5, "E": 4, "G": 1},
    "x": {"A": 1, "C": 5, "D": 2, "E": 4, "G": 3},
    "y": {"B": 2, "D": 4},
}
TEST = {"u": {"D": 5, "E": 2, "F": 4, "G": 1}}
PROVIDERS = {"A": "P", "B": "P", "C": "Q", "D": "P", "E": "PQ", "F": "R", "G": "S"}
GENRES = ["drama", "drama", "comedy", "drama", "drama|comedy", "comedy", "horror"]


def _rows(ratings: dict[str, dict[str, int]]) -> pd.DataFrame:
    rows = [(user, *rated) for user, own in ratings.items() for rated in own.items()]
    return pd.DataFrame(rows, columns=["user", "item", "rating"])


def toy() -> Dataset:
    """The data set of the worked examples. Only user `u` has held-out ratings."""
    pairs = [(item, provider) for item, providers in PROVIDERS.items() for provider in providers]
    return load(
        train=_rows(TRAIN),
        test=_rows(TEST),
        providers=pd.DataFrame(pairs, columns=["item", "provider"]),
        items=pd.DataFrame({"item": list(PROVIDERS), "genres": GENRES}),
    )


def toy_evidence() -> Evidence:
    """The list D, E for user `u`, to whom D and F are relevant: for trying a metric by hand."""
    split = split_ratings(toy())
    request = request_for(split, "held-out", 2)
    lists = Lists.top(Popular().candidates(split.training, request), 2)
    return Evidence(lists, split, request.offers(split.training), request.users)
