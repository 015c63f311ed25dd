"""A fitted re-ranker as a file: a zip of NumPy arrays, one of which is a header in JSON."""

import json
import os
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from mors_core.errors import MorsError
from mors_core.records import Catalogue, Sparse
from mors_core.reranking.online.live import LiveReranker
from mors_core.reranking.online.method import ProviderWelfareOnline
from mors_core.reranking.online.pacing import Plan
from mors_core.reranking.online.request import Reading
from mors_tools.files.paths import check_output, replacing, user_path

FORMAT_VERSION = 1


def _running(live: LiveReranker) -> dict[str, Any]:
    return {"delivered": live.desk.ledger.delivered, **live.desk.period._asdict()}


def save_reranker(live: LiveReranker, path: str | os.PathLike[str]) -> None:
    """Write a fitted re-ranker and its running state. The file is replaced whole, or not at all.

    Parameters
    ----------
    live
        From `fit_reranker`. Its `save` calls this.
    path
        Any name.

    Examples
    --------
    >>> import tempfile, mors_core as mors
    >>> live = mors.fit_reranker(pd.DataFrame([[2, 1]], ["u"], ["A", "B"]), "self")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_reranker(live, f"{folder}/live.mors")
    ...     read_reranker(f"{folder}/live.mors").rerank(["A", "B"], [1, 5])
    ['B', 'A']
    """
    with live.lock:
        catalogue, table = live.catalogue, live.catalogue.providers_of
        header = {
            "format_version": FORMAT_VERSION,
            "method": live.method.model_dump(),
            "items": catalogue.items.tolist(),
            "providers": catalogue.providers.tolist(),
            "groups": catalogue.group_names.tolist(),
            "users": list(live.histories),
            "notes": live.notes,
        }
        parts = _running(live) | {"counts": live.desk.counts + live.others, "opening": live.opening}
        parts |= {"pairs": [table.rows, table.columns], "min_slots": catalogue.promised_slots}
        parts |= {f"plan.{name}": value for name, value in live.plan._asdict().items()}
        parts |= {f"reading.{name}": value for name, value in live.reading._asdict().items()}
        arrays: dict[str, Any] = {name: np.array(value) for name, value in parts.items()}
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(check_output(Path(path))) as scratch, scratch.open("wb") as file:
        np.savez(file, header=text, histories=[*live.histories.values()], **arrays)
        file.flush()
        os.fsync(file.fileno())


def _rebuilt(header: dict[str, Any], arrays: dict[str, Any]) -> LiveReranker:
    items, providers, groups = (
        pd.Index(header[n], dtype="str") for n in ("items", "providers", "groups")
    )
    made_by = Sparse.shares(*arrays["pairs"], shape=(len(items), len(providers)))  # type: ignore[misc]
    grouped = pd.Categorical(groups.where(groups != "")) if len(groups) else None
    catalogue = Catalogue(
        items, items, providers, providers, made_by, {}, grouped, arrays["min_slots"]
    )
    values = {name: array if array.ndim else array.item() for name, array in arrays.items()}
    plan = Plan(*(values[f"plan.{name}"] for name in Plan._fields))
    reading = Reading(*(values[f"reading.{name}"] for name in Reading._fields))
    histories = dict(zip(header["users"], arrays["histories"].tolist(), strict=True))
    method, notes = ProviderWelfareOnline(**header["method"]), tuple(header["notes"])
    counts = 0 * arrays["counts"], arrays["opening"], arrays["counts"]
    live = LiveReranker(method, catalogue, reading, histories, plan, notes, *counts)
    for name, array in (_running(live) | {"counts": live.desk.counts}).items():
        array[:] = arrays[name]
    return live


def read_reranker(path: str | os.PathLike[str]) -> LiveReranker:
    """Read back a saved re-ranker. It goes on with the very lists that it would have given.

    Parameters
    ----------
    path
        What `save` wrote. Reading it runs no code, and a damaged file is refused.

    Examples
    --------
    >>> read_reranker("absent.mors")
    Traceback (most recent call last):
    mors_core.errors.MorsError: absent.mors is not a file.
    """
    if not (path := user_path(Path(path))).is_file():
        raise MorsError(f"{path} is not a file.")
    with path.open("rb") as file:
        try:
            if damaged := ZipFile(file).testzip():
                raise ValueError(damaged)
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
            header = json.loads(arrays["header"].tobytes())
            if header["format_version"] == FORMAT_VERSION:
                return _rebuilt(header, arrays)
        except MemoryError:
            raise
        # Damage can show as almost any error.
        except Exception as error:
            raise MorsError(
                f"{path} is damaged, or is not a saved re-ranker. Use another save, or fit again."
            ) from error
    raise MorsError(f"{path} has format version {header['format_version']}. Upgrade MORS.")
