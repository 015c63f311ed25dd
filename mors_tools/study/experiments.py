"""The experiments of the book's later chapters, each under one protocol."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from mors_core.method import Method
from mors_core.records import Dataset
from mors_tools.study.comparison import Seeds, compare, outcome
from mors_tools.study.curves import in_words
from mors_tools.study.measuring import QUICK_METRICS, precision_kept
from mors_tools.study.methods import RIVALS, Named, find_method, freed
from mors_tools.study.tuning import tune
from mors_tools.typed import parse_names, parse_seeds

Entries = Mapping[str, tuple[str | Method, Mapping[str, Any]]]


def compare_settings(
    dataset: Dataset, protocol: str, seeds: Seeds, entries: Entries, **parameters: Any
) -> pd.DataFrame:
    """The base, then each `label: (method, parameters of its own)`, with `precision_kept`.

    Examples
    --------
    >>> import mors_core as mors
    >>> entries = {"hard": ("cpfair", {"cpfair_epsilon": 1})}
    >>> compare_settings(mors.load(), "all-items", 0, entries, base="ease")["method"].tolist()
    ['ease', 'hard']
    """
    tables = []
    for seed in parse_seeds(seeds):
        base = outcome(dataset, RIVALS[0], protocol, seed, **parameters).scorer
        for label, (method, own) in {str(base): (base, {}), **entries}.items():
            given: dict[str, Any] = {"metrics": QUICK_METRICS, **parameters, **own}
            table = compare(dataset, [method], protocol=protocol, seeds=seed, **given)
            tables.append(table.assign(method=label))
    table = pd.concat(tables, ignore_index=True)
    return precision_kept(table, table[table["method"] == str(base)])


def compare_tuned(
    dataset: Dataset,
    protocol: str,
    seeds: Seeds,
    untuned: Entries | None = None,
    methods: str | Iterable[Named] = RIVALS,
    *,
    keep: float = 0.95,
    goal: str = "providers_5plus",
    **parameters: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tune the rivals within each seed, then test them beside the base and the untuned entries.

    Returns the metrics, and the setting that each took in each seed.

    Parameters
    ----------
    dataset, protocol, seeds, **parameters
        As for `compare`, with one protocol.
    untuned
        `label: (method, parameters of its own)` for each method to run as it is.
    methods
        Those to tune: any that have a dial.
    keep, goal
        As for `tune`.

    Examples
    --------
    >>> import mors_core as mors
    >>> table, settings = compare_tuned(mors.load(), "all-items", 0, methods="cpfair")
    >>> table["method"].tolist(), len(settings)
    (['ease', 'cpfair'], 1)
    """
    tables, choices = [], []
    for seed in parse_seeds(seeds):
        entries = dict(untuned or {})
        for method in map(find_method, parse_names(methods)):
            # A setting meant for another method must not narrow this one's choice of variants.
            dial, name = method.dial, str(method)
            varied = {key for variant in (dial.variants if dial else ()) for key in variant}
            fixed = {key: value for key, value in parameters.items() if key not in varied}
            chosen = tune(dataset, method, protocol, seed, keep=keep, goal=goal, **fixed).parameters
            entries[name] = (freed(method, chosen), chosen)
            choices.append({"seed": seed, "method": name, "setting": in_words(chosen)})
        tables.append(compare_settings(dataset, protocol, seed, entries, **parameters))
    return pd.concat(tables, ignore_index=True), pd.DataFrame(choices)
