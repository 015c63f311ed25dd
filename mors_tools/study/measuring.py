"""Choosing metrics by name, a user's own among them, and measuring with them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mors_core.compiled import Floats
from mors_core.errors import MorsError, unknown_name
from mors_core.metrics.evidence import Evidence, Unavailable
from mors_core.metrics.metric import Function, Metric
from mors_core.metrics.table import METRICS
from mors_tools.typed import parse_names


def own_metric(name: str, function: Function) -> Metric:
    """Make a metric of your own, for the `metrics` of `compare` or `audit`. It is never cached.

    Parameters
    ----------
    name
        Its column.
    function
        Takes an `Evidence` and returns one number.

    Examples
    --------
    >>> import mors_core as mors
    >>> def largest_share(evidence):
    ...     return evidence.exposure.max() / evidence.exposure.sum()
    >>> largest = mors.own_metric("largest_share", largest_share)
    >>> table = mors.compare(mors.load(), "popular,random", protocol="all-items", metrics=[largest])
    >>> table.set_index("method")["largest_share"].idxmax()
    'popular'
    """
    if not isinstance(name, str) or not name.strip() or not callable(function):
        raise MorsError("own_metric takes a name and then a function.")
    if name in (*METRICS, "seed", "protocol", "method", "dataset"):
        raise MorsError(f"There is already a column called {name}. Choose another name.")
    return Metric(name, function, name, is_own=True)


def find_metrics(given: Iterable[str | Metric] | None) -> tuple[Metric, ...]:
    """Metrics from their names, among which may be a user's own. None means all."""
    found: dict[str, Metric] = {}
    for one in METRICS if given is None else parse_names(given):
        if callable(one) and not isinstance(one, Metric):
            raise MorsError("Give a function a name first, with own_metric(name, function).")
        if not isinstance(one, Metric) and one not in METRICS:
            raise unknown_name("metric", one, METRICS)
        metric = one if isinstance(one, Metric) else METRICS[one]
        if found.setdefault(metric.name, metric) != metric:
            raise MorsError(f"Two metrics are called {metric.name}. Give each a name of its own.")
    return tuple(found.values())


def measure(
    evidence: Evidence, metrics: Iterable[str | Metric] | None = None
) -> tuple[dict[str, float], dict[str, str]]:
    """Each metric's value and, for those that are NaN, the reason."""
    values, reasons = {}, {}
    for metric in find_metrics(metrics):
        try:
            values[metric.name] = metric(evidence)
        except Unavailable as reason:
            values[metric.name], reasons[metric.name] = np.nan, str(reason)
    return values, reasons


def share_kept(precision: Floats, of_base: Floats | float) -> Floats:
    """A base without a hit has nothing to lose, so all of its precision counts as kept."""
    return np.divide(precision, of_base, out=np.ones(len(precision)), where=of_base != 0)


def precision_kept(table: pd.DataFrame, base: pd.DataFrame) -> pd.DataFrame:
    """Add each row's precision as a share of the base scorer's on the same seed and protocol."""
    split = ["seed", "protocol"]
    of_base = table[split].merge(base[[*split, "precision"]], how="left", on=split)
    kept = share_kept(table["precision"].to_numpy(), of_base["precision"].to_numpy())
    return table.assign(precision_kept=kept)


def label(column: str) -> str:
    """A column in plain words, for an axis or a heading."""
    if column == "precision_kept":
        return "precision, as a share of the base's"
    return METRICS[column].label if column in METRICS else column.replace("_", " ")


QUICK_METRICS = tuple(name for name, one in METRICS.items() if not one.slow)
