"""Choosing a method's parameters on validation data, with the same effort for every method."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import signature
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mors_core.errors import MorsError
from mors_core.method import Dial, Method
from mors_core.metrics.metric import Metric
from mors_core.metrics.table import METRICS
from mors_core.records import Dataset
from mors_core.scoring.scorer import Scorer
from mors_tools.study.comparison import Plan, outcome, usable_protocols
from mors_tools.study.measuring import find_metrics, measure, share_kept
from mors_tools.study.methods import Named, find_method, freed
from mors_tools.study.runs import Run
from mors_tools.study.validation_parts import training_part
from mors_tools.typed import parse_names

TRIALS = 8
"""For each variant of a dial."""

Trial = dict[str, Any]


class Tuned(NamedTuple):
    parameters: Trial
    """The best trial's."""
    trials: pd.DataFrame


def tune(
    dataset: Dataset,
    method: Named | Callable[..., Method],
    protocol: str,
    seed: int = 0,
    *,
    keep: float = 0.95,
    goal: str | Metric | None = None,
    sweep: Mapping[str, Any] | None = None,
    **parameters: Any,
) -> Tuned:
    """Find the parameters with the best `goal` that keep a share of the precision.

    The seed's training ratings are split again, so its held-out ratings play no part. Each
    variant of the method's dial gets 8 trials: a re-ranker bisects its dial, and a scorer tries
    values across it. Ties go to the higher provider coverage.

    Parameters
    ----------
    dataset, protocol, seed
        As for `compare`, but one of each.
    method
        A name or a method; or a function that takes the parameters in `sweep` and returns one.
    keep
        The share of the base's precision to keep or, for a scorer, of its most precise trial's.
        If no trial keeps it, the nearest is taken.
    goal
        Any metric. The default is `precision` for a scorer, and otherwise `providers_5plus`.
    sweep
        Parameters with the values to try, in place of the dial. Every combination is a trial.
    **parameters
        Settings that stay as they are.

    Examples
    --------
    >>> import mors_core as mors
    >>> tuned = mors.tune(mors.load(), "cpfair", "all-items")
    >>> list(tuned.parameters), len(tuned.trials)
    (['rival_scores', 'cpfair_epsilon'], 16)
    >>> def discount(weight):
    ...     def values(candidates, training, settings):
    ...         return candidates.scores - weight * training.is_head[candidates.items]
    ...     return mors.own_reranker("discount", values)
    >>> mors.tune(mors.load(), discount, "all-items", sweep={"weight": [0.01, 9]}).parameters
    {'weight': 0.01}
    """
    if not isinstance(keep, int | float) or not 0 <= keep < 2:
        raise MorsError(f"keep={keep} is not allowed: give a share of precision, such as 0.95.")
    grid = _grid(sweep or {}, parameters)
    make = _maker(method, grid)
    settings = Plan.parse([make(grid[0] if grid else {})], None, seed, None, parameters).points[0]
    validation = training_part(dataset, settings, seed)
    # A second split may leave nobody with k held-out ratings.
    if protocol == "held-out" and protocol not in usable_protocols(validation, settings):
        protocol = "all-items"

    def run(trial: Trial) -> Run:
        chosen = make(trial)
        own = trial if isinstance(method, str | Method | type) else {}
        return outcome(validation, chosen, protocol, seed, **(parameters | own))

    first = run(grid[0] if grid else {})
    is_scorer, dial = isinstance(first.method, Scorer), first.method.dial
    (aim,) = find_metrics([goal or ("precision" if is_scorer else "providers_5plus")])
    tried, rows = [], []

    def attempt(trial: Trial) -> bool:
        """Measure a trial, and say whether it keeps enough."""
        if grid or is_scorer:
            one = replace(run(trial), call=first.call)
        else:
            # Checking the data again would take nearly as long as a quick re-ranker does.
            one = replace(first, method=make(trial), given=first.given.model_copy(update=trial))
        values = _measured(one, aim)
        # Each trial is matched with its own base, since a sweep may change that too.
        base = values if is_scorer else _measured(one.base, METRICS["precision"])
        tried.append(trial)
        rows.append(trial | {"base": base["precision"]} | values)
        return values["precision"] >= keep * base["precision"]

    for trial in grid:
        attempt(trial)
    if dial and not grid:
        for variant in _variants(dial, parameters | first.method.given):
            (_span if is_scorer else _bisect)(dial, variant, attempt)
    trials = pd.DataFrame(rows)
    base, precision = trials.pop("base").to_numpy(), trials["precision"].to_numpy()
    trials["precision_kept"] = share_kept(precision, np.nanmax(base) if is_scorer else base)
    return Tuned(tried[_best(trials, aim, keep)], trials)


def _maker(method: Any, grid: list[Trial]) -> Callable[[Trial], Method]:
    """From a trial to its method: one that leaves the trial its say, or a user's function's."""
    if isinstance(method, str | Method | type):
        found = find_method(method)
        if grid or found.dial:
            return lambda trial: freed(found, trial)
    elif grid:
        try:
            signature(method).bind(**grid[0])
        except TypeError:
            names = ", ".join(grid[0])
            raise MorsError(f"Your function must take {names}, and return a method.") from None
        return lambda trial: method(**trial)
    name = getattr(method, "__name__", method)
    raise MorsError(f"{name} has no dial. Give the values to try: sweep={{'name': [1, 2]}}.")


def _measured(run: Run, aim: Metric) -> dict[str, float]:
    def values() -> dict[str, float]:
        return measure(run.evidence, ["precision", "ag_providers", aim])[0]

    return values() if aim.is_own else run.cached((run.lists_key, "trial", aim.name), values)


def _grid(sweep: Mapping[str, Any], fixed: Trial) -> list[Trial]:
    values = {name: parse_names(given) for name, given in sweep.items()}
    for name, given in values.items():
        if name in fixed or not given:
            raise MorsError(f"Give the values of {name} once, as in sweep={{{name!r}: [1, 2]}}.")
    return [dict(zip(values, point)) for point in product(*values.values()) if point]


def _variants(dial: Dial, fixed: Trial) -> list[Trial]:
    """The variants that are left when the caller has fixed some of what they vary."""
    pinned = [{name: fixed.get(name, one[name]) for name in one} for one in dial.variants]
    return [one for number, one in enumerate(pinned) if one not in pinned[:number]]


def _bisect(dial: Dial, variant: Trial, keeps_enough: Callable[[Trial], bool]) -> None:
    """Close in on the strongest setting that keeps enough precision."""
    low, high = 0.0, 1.0
    for _ in range(TRIALS):
        middle = (low + high) / 2
        if keeps_enough(variant | {dial.parameter: dial.at(middle)}):
            low = middle
        else:
            high = middle


def _span(dial: Dial, variant: Trial, attempt: Callable[[Trial], bool]) -> None:
    for value in dict.fromkeys(dial.at(strength) for strength in np.linspace(0, 1, TRIALS)):
        attempt(variant | {dial.parameter: value})


def _best(trials: pd.DataFrame, aim: Metric, keep: float) -> int:
    shortfall = (keep - trials["precision_kept"]).clip(lower=0)
    cost = trials[aim.name] * (1 if aim.better == "lower" else -1)
    return int(np.lexsort((-trials["precision_kept"], -trials["ag_providers"], cost, shortfall))[0])
