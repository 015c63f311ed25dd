"""A comparison as a folder of plain files."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mors_core import __version__
from mors_core.errors import MorsError
from mors_core.records import Dataset
from mors_tools.files.cells import Table
from mors_tools.files.paths import check_output, replacing, user_path
from mors_tools.files.writing import csv_text
from mors_tools.study.runs import Run

FORMAT_VERSION = 1
TABLES = ("train", "test", "providers", "lists", "metrics")
FILES = (*(f"{name}.csv" for name in TABLES), "settings.json")
TEXT_COLUMNS = ("user", "item", "provider", "group", "method", "protocol", "dataset")
OUR_KEYS = {"format_version", "package_version", "fingerprint", "seeds", "methods", "settings"}


def _record(folder: Path) -> dict[str, Any] | None:
    """The folder's `settings.json`, if MORS wrote it. Other tools use that name too."""
    try:
        record = json.loads((folder / "settings.json").read_text("utf-8-sig"))
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and record.keys() >= OUR_KEYS else None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _own_checksum(record: dict[str, Any]) -> str:
    """The checksum of `settings.json`, which covers all of it but its own entry."""
    others = {name: one for name, one in record["checksums"].items() if name != "settings.json"}
    text = json.dumps(record | {"checksums": others}, default=str)
    return hashlib.sha256(text.encode()).hexdigest()


def check_target(folder: Path, dataset: Dataset, swept: Sequence[str]) -> None:
    """An earlier comparison may be replaced. Other files of the same names may not."""
    if {"split", "test_share"} & set(swept):
        raise MorsError("--save keeps one split for each seed. Do not sweep split or test_share.")
    record = _record(user_path(folder))
    for name in FILES:
        path = check_output(folder / name, dataset.files)
        if not path.exists():
            continue
        if record is None:
            raise MorsError(f"{path} was not written by --save. Choose another folder.")
        # Release 1.0 recorded no checksums.
        written = record.get("checksums", {}).get(name)
        if written and written != (_checksum(path) if name != FILES[-1] else _own_checksum(record)):
            raise MorsError(
                f"{path} has changed since --save wrote it. Move it, or choose another folder."
            )


def _labelled(frame: pd.DataFrame, **labels: object) -> pd.DataFrame:
    return frame.assign(**labels)[[*labels, *frame.columns]]


def save(folder: Path, runs: list[Run], metrics: pd.DataFrame, swept: Sequence[str]) -> None:
    dataset = runs[0].dataset
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "dataset": dataset.label,
        "fingerprint": dataset.fingerprint,
        "seeds": list(dict.fromkeys(run.seed for run in runs)),
        "methods": list(dict.fromkeys(str(run.method) for run in runs)),
        "sweep": {
            name: list(dict.fromkeys(getattr(r.given, name) for r in runs)) for name in swept
        },
        "settings": {
            run.protocol: run.base.settings.model_dump(exclude=set(swept)) for run in runs
        },
    }
    # No file takes its place until all have been written.
    with ExitStack() as stack:
        paths = [stack.enter_context(replacing(folder / name)) for name in FILES]
        files = [
            stack.enter_context(path.open("w", encoding="utf-8", newline="")) for path in paths
        ]

        def append(name: str, frame: pd.DataFrame) -> None:
            file = files[TABLES.index(name)]
            for first in range(0, len(frame), 10**6):
                file.write(csv_text(frame[first : first + 10**6], header=not file.tell()))

        for seed, run in {run.seed: run for run in runs}.items():
            append("train", _labelled(dataset.frame(run.split.training.ratings), seed=seed))
            test = _labelled(dataset.frame(run.split.test), seed=seed)
            append("test", test.rename(columns={"rating": "relevance"} if dataset.graded else {}))
        for run in runs:
            point = (f"{name}={getattr(run.given, name)}" for name in swept)
            method = " ".join([str(run.method), *point])
            append(
                "lists", _labelled(run.lists(), seed=run.seed, protocol=run.protocol, method=method)
            )
        append("providers", dataset.catalogue.providers_frame())
        append("metrics", metrics)
        for file in files:
            file.flush()
        record["checksums"] = {name: _checksum(path) for name, path in zip(FILES[:-1], paths)}
        record["checksums"]["settings.json"] = _own_checksum(record)
        json.dump(record, files[-1], indent=2, default=str)


class Saved(NamedTuple):
    """The contents of a saved comparison."""

    train: pd.DataFrame
    test: pd.DataFrame
    providers: pd.DataFrame
    lists: pd.DataFrame
    metrics: pd.DataFrame
    settings: dict[str, Any]


def read_saved(folder: str | Path) -> Saved:
    """Read back what `compare(save=folder)` wrote, with ids as text.

    Parameters
    ----------
    folder
        The one that was given as `save`.

    Examples
    --------
    >>> import tempfile, mors_core as mors
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     table = mors.compare(mors.load(), "popular", protocol="held-out", save=folder)
    ...     mors.read_saved(folder).lists["method"].unique().tolist()
    ['popular']
    """
    folder = user_path(folder)
    record = _record(folder)
    if record is None or not all(Path(folder, name).is_file() for name in FILES):
        raise MorsError(f"{folder} is not a saved comparison: it needs {', '.join(FILES)}.")
    if record["format_version"] != FORMAT_VERSION:
        raise MorsError(f"{folder} has format version {record['format_version']}. Upgrade MORS.")

    def read(name: str) -> pd.DataFrame:
        path = Path(folder, f"{name}.csv")
        frame = pd.read_csv(
            path,
            dtype=dict.fromkeys(TEXT_COLUMNS, "str"),
            keep_default_na=False,
            na_values=[""],
        )
        table = Table(str(path), frame.set_axis(frame.index + 2), is_csv=True)
        texts = [column for column in TEXT_COLUMNS if column in table]
        return frame.assign(**{c: table.text(c, may_be_empty=True).astype("str") for c in texts})

    train, test, providers, lists, metrics = map(read, TABLES)
    return Saved(train, test, providers, lists, metrics, record)
