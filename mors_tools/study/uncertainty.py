"""Intervals from repeated splits.

Coverage and Gini are not means over users, so users cannot be resampled. Each seed gives one
independent value of every metric instead, and methods are paired because they share its split.
An interval says how much a figure depends on the split and the search, for this data set.
"""

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype

from mors_core.errors import MorsError
from mors_tools.study.settings import Settings


def interval(values: ArrayLike) -> tuple[float, float, float]:
    """The mean and its 95% Student's t interval, which is NaN for a single value."""
    sample = np.asarray(values, np.float64)
    mean, n = float(sample.mean()), len(sample)
    error = sample.std(ddof=1) / np.sqrt(n) if n > 1 else np.nan
    margin = float(scipy.special.stdtrit(n - 1, 0.975) * error) if n > 1 else np.nan
    return mean, mean - margin, mean + margin


def paired_p_value(differences: pd.Series) -> float:
    """A two-sided t-test. It is NaN unless the differences vary: identical runs are one run."""
    from scipy.stats import ttest_1samp

    varies = differences.std() > 1e-9 * differences.abs().max()
    return ttest_1samp(differences.dropna(), 0).pvalue if varies else np.nan


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's (1979) adjusted p-values, in the same shape. A NaN is not counted as a test."""
    rising = pd.Series(np.ravel(p_values)).sort_values()
    adjusted = (rising * (rising.count() - np.arange(len(rising)))).cummax().clip(upper=1)
    return adjusted.sort_index().to_numpy().reshape(np.shape(p_values))


def swept_columns(table: pd.DataFrame) -> list[str]:
    """The columns that hold parameters, those of a user's own method included."""
    return [
        name for name in table if name in (*Settings.model_fields, *table.attrs.get("swept", ()))
    ]


def label_columns(table: pd.DataFrame) -> list[str]:
    """The columns that tell a seed's rows apart: swept parameters, and all that hold text."""
    named = ("method", "protocol", *swept_columns(table))
    kinds = ("string", "categorical", "boolean")
    labels = [name for name in table if name in named or infer_dtype(table[name]) in kinds]
    return [name for name in labels if name != "seed"]


def unpooled(table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """The table, if a mean for each label would be a mean over seeds and over nothing else."""
    keys = table.filter([*labels, "seed"])
    if keys.duplicated().any():
        row = ", ".join(
            f"{name}={value}" for name, value in keys[keys.duplicated()].iloc[0].items()
        )
        raise MorsError(
            f"Several rows have {row}, and only seeds may be averaged. Choose among them, or give "
            "each kind its own text in the column method or dataset."
        )
    return table


def _metric_columns(table: pd.DataFrame) -> list[str]:
    return list(table.columns.difference(["seed", *label_columns(table)], sort=False))


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """For each method and metric of a comparison, the `mean` over seeds, with `low` and `high`.

    Only seeds are averaged. Each data set, protocol and swept value keeps rows of its own, and so
    does each value in a column of text that you add. Rows that nothing tells apart are refused.

    Parameters
    ----------
    table
        From `compare`, or several joined with `pandas.concat`.

    Examples
    --------
    >>> table = pd.DataFrame(
    ...     {"seed": [0, 1, 2], "protocol": "held-out", "method": "a", "precision": [0.6, 0.7, 0.8]}
    ... )
    >>> summarise(table)[["mean", "low", "high"]].round(3).values.tolist()
    [[0.7, 0.452, 0.948]]
    """
    labels, metrics = label_columns(table), _metric_columns(table)
    rows = [
        (*label, metric, *interval(group[metric]))
        for label, group in unpooled(table, labels).groupby(labels, sort=False, dropna=False)
        for metric in metrics
    ]
    return pd.DataFrame(rows, columns=[*labels, "metric", "mean", "low", "high"])


def differences_by_seed(table: pd.DataFrame, against: str) -> pd.DataFrame:
    """Each other method's metrics minus those of `against` on the same split."""
    if against not in set(table["method"]):
        raise MorsError(f"{against!r} is not among the methods compared.")
    labels, metrics = label_columns(table), _metric_columns(table)
    shared = [name for name in ("seed", *labels) if name != "method"]
    others = unpooled(table, labels)[table["method"] != against].reset_index(drop=True)
    partners = others[shared].merge(table[table["method"] == against], how="left", on=shared)
    return others.assign(**{name: others[name] - partners[name] for name in metrics})


def paired_differences(table: pd.DataFrame, against: str) -> pd.DataFrame:
    """Like `summarise`, for each method's difference from one method on the same splits.

    Parameters
    ----------
    table
        From `compare`, or several joined with `pandas.concat`.
    against
        The label of the method whose figures are subtracted.

    Examples
    --------
    >>> import mors_core as mors
    >>> table = mors.compare(mors.load(), "popular,random", protocol="held-out", seeds=[0, 1, 2])
    >>> gains = mors.paired_differences(table, "popular").set_index("metric")
    >>> bool(gains.loc["ag_providers", "low"] > 0)
    True
    """
    return summarise(differences_by_seed(table, against))
