"""Reviews of games on Steam, with publishers as providers and real dates."""

from dataclasses import replace
from pathlib import Path

from mors_core.records import Dataset
from mors_tools.datasets.downloads import Remote, data_folder, fetch
from mors_tools.files.building import build_dataset
from mors_tools.files.columns import RATINGS, Reading
from mors_tools.files.providers import read_providers
from mors_tools.files.tables import Source, read_table

CREDIT = "Reviews: Steam, as published with LTP-MMF (Xu et al., 2024)."
REVIEWS = Remote(
    "https://raw.githubusercontent.com/XuChen0427/LTP-MMF/96d7815d01465caaabc63b5be001d7deb0ba87bf"
    "/dataset/steam.inter",
    "c929239b70018ac88e6de15d90a7ae7da4617575b82c23e7d7d5e350a19fc5d5",
)


def load_steam(data_dir: str | Path | None, providers: Source | None, reading: Reading) -> Dataset:
    """A review is a like or a dislike. Of two on the same day, the like counts."""
    path = fetch(REVIEWS, data_folder(data_dir) / "steam" / "steam.inter")
    layout = Reading.parse(None, "ratings:rating=label,provider=publisher", None, None, None, False)
    reviews = replace(read_table(path, RATINGS, layout), name="Steam")
    if providers is None:
        publishers = replace(read_providers(path, layout), name="Steam", notices=())
    else:
        publishers = read_providers(providers, reading, [reviews])
    dataset = build_dataset("Steam", reviews, None, publishers, duplicates="highest")
    return replace(dataset, credit=CREDIT, files=(path,))
