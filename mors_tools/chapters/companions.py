"""The other real data sets on which chapters repeat an experiment."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from mors_core.records import Dataset
from mors_tools.datasets.downloads import data_folder
from mors_tools.datasets.loading import load

# The files in each one's folder with its ratings and its providers.
FILES = {
    "ml-1m": ("ratings.dat", "movies_extrainfos.dat"),
    "ml-100k": ("u.data", "directors.csv"),
    "ml-latest-small": ("ratings.csv", "directors.csv"),
    "steam": ("steam.inter", "steam.inter"),
}
LASTFM = "Play counts: Last.fm, from HetRec 2011 (Cantador et al., 2011)."


def companions(options: Mapping[str, Any]) -> Iterator[Dataset]:
    """The real data in the data folder, other than the set that these options of `load` name.

    Nothing is downloaded. The demo and a user's own data have no companions.
    """
    folder, own = data_folder(options.get("data_dir")), options.get("dataset")
    if own not in FILES:
        return
    for name, (ratings, providers) in FILES.items():
        has_ratings = (folder / name / ratings).is_file() or (folder / f"{name}.zip").is_file()
        if name != own and has_ratings and (folder / name / providers).is_file():
            yield load(name, data_dir=folder)
    if (plays := folder / "lastfm-2k" / "user_artists.dat").is_file():
        yield replace(load(ratings=plays, providers="self"), name="Last.fm", credit=LASTFM)
