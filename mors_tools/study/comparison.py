"""Comparing methods over seeds, protocols and swept parameters."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from mors_core.compiled import progress
from mors_core.errors import MorsError, unknown_name
from mors_core.method import Method
from mors_core.metrics.metric import Metric
from mors_core.parameters import PROTOCOLS
from mors_core.records import Dataset
from mors_core.records.relevance import relevance_rule
from mors_tools.study import saving
from mors_tools.study.bases import settled, why_not
from mors_tools.study.choice import SUMMARY
from mors_tools.study.measuring import find_metrics
from mors_tools.study.methods import BASELINES, SEARCHES, YARDSTICKS, Named, find_method
from mors_tools.study.runs import Findings, Run
from mors_tools.study.settings import Settings
from mors_tools.study.validation_parts import training_part
from mors_tools.typed import parse_names, parse_seeds

Methods: TypeAlias = Named | Iterable[Named]
Seeds = int | str | Iterable[int]


class Plan(NamedTuple):
    """A comparison's arguments, checked as far as they can be without the data."""

    methods: list[Method]
    """Empty for the usual ones."""
    protocols: list[str] | None
    seeds: list[int]
    points: list[Settings]
    swept: list[str]

    @classmethod
    def parse(
        cls,
        methods: Methods | None,
        protocol: str | Iterable[str] | None,
        seeds: Seeds,
        sweep: Mapping[str, Any] | None,
        parameters: Mapping[str, Any],
    ) -> "Plan":
        named = [methods] if isinstance(methods, Method | type) else parse_names(methods or ())
        chosen = [*dict.fromkeys(map(find_method, named))]
        if methods is not None and not 0 < len({str(method) for method in chosen}) == len(chosen):
            raise MorsError("Give at least one method, each with a name of its own.")
        protocols = None if protocol is None else list(dict.fromkeys(parse_names(protocol)))
        for name in protocols or ():
            if name not in PROTOCOLS:
                raise unknown_name("protocol", name, PROTOCOLS)
        values = {name: parse_names(given) for name, given in (sweep or {}).items()}
        for name, given in values.items():
            if name in parameters or any(name in one.given for one in chosen) or not given:
                raise MorsError(f"Give the values of {name} once, as in --sweep {name}=a,b.")
        base = parameters.get("base")
        kind = Settings.including([*chosen, *([base] if isinstance(base, Method) else [])])
        points = [
            kind.parse({**parameters, **dict(zip(values, point))})
            for point in product(*values.values())
        ]
        return cls(chosen, protocols, parse_seeds(seeds), [*dict.fromkeys(points)], list(values))

    def bases(self, dataset: Dataset) -> dict[str, str]:
        """The scorer that re-rankers start from under each protocol."""
        return {
            protocol: " or ".join(
                dict.fromkeys(str(settled(dataset, protocol, point).base) for point in self.points)
            )
            for protocol in PROTOCOLS
        }

    def runs(self, dataset: Dataset) -> list[Run]:
        """Every run, in the order of the result's rows. All are checked before any starts."""
        if not isinstance(dataset, Dataset):
            raise MorsError("The data must come from mors_core.load, as in load(ratings=..., ...).")
        usual = (BASELINES if dataset.has_ratings else ()) + SEARCHES + YARDSTICKS
        call = object()
        runs = [
            Run(dataset, method, protocol, seed, point.model_copy(update=method.given), call)
            for seed in self.seeds
            for protocol in self.protocols or usable_protocols(dataset, self.points[0])
            for method in self.methods or map(find_method, usual)
            for point in self.points
        ]
        for run in runs[: len(runs) // len(self.seeds)]:
            run.check()
        return runs


def usable_protocols(dataset: Dataset, settings: Settings) -> list[str]:
    """Both, unless held-out serves nobody or, without ratings, would call every item relevant."""
    if dataset.has_ratings and why_not(dataset, "held-out", settings.k, settings) is None:
        return list(PROTOCOLS)
    return ["all-items"]


def _measure_here(runs: list[Run], metrics: tuple[Metric, ...]) -> Iterator[tuple[int, Findings]]:
    """Runs on the same scores go together, so that those are loaded once."""
    groups: dict[object, list[int]] = {}
    for number, run in enumerate(runs):
        groups.setdefault(run.scores_key, []).append(number)
    for numbers in groups.values():
        for number in numbers:
            yield number, runs[number].findings(metrics)


class _Kept(list):
    """pandas copies a frame's `attrs` deeply at every step, which would be slow for these."""

    def __deepcopy__(self, memo: object) -> "_Kept":
        return self


def _who_is_judged(run: Run) -> Iterator[str]:
    if run.settings.split == "global-time" and run.dataset.held_out is None:
        yield (
            f"{len(run.request.users):,} of the {len(run.dataset.users):,} users are judged. The "
            "others have no rating before the date of the split, or too few after it."
        )


def _notes(runs: list[Run], found: list[Findings], swept: list[str]) -> list[str]:
    """About the data, and then about the runs of the first seed."""
    dataset = runs[0].dataset
    notes = [*dataset.notices, *(relevance_rule(dataset, run.settings) for run in runs)]
    for run, findings in zip(runs, found):
        if run.seed == runs[0].seed:
            point = (f"{name}={getattr(run.given, name)}" for name in swept)
            where = ", ".join([run.protocol, f"seed {run.seed}", *point])
            own = [*_who_is_judged(run), *findings.notes]
            notes += [f"Under {where}: {note}" for note in own]
    return list(dict.fromkeys(notes))


def _table(plan: Plan, runs: list[Run], found: list[Findings]) -> pd.DataFrame:
    dataset = runs[0].dataset
    labels = [
        {"seed": run.seed, "protocol": run.protocol, "method": str(run.method)}
        | {name: run.given.model_dump(include={name})[name] for name in plan.swept}
        for run in runs
    ]
    table = pd.DataFrame(label | own.values for label, own in zip(labels, found))
    table["dataset"] = dataset.label
    table.attrs = {
        "notes": _notes(runs, found, plan.swept),
        "bases": plan.bases(dataset),
        "swept": plan.swept,
    }
    for name in ("groups", "history", "user_groups"):
        each = zip(labels, (getattr(own, name) for own in found))
        table.attrs[name] = _Kept(label | row for label, rows in each for row in rows)
    return table


def compare(
    dataset: Dataset,
    methods: Methods | None = None,
    *,
    protocol: str | Iterable[str] | None = None,
    seeds: Seeds = 0,
    sweep: Mapping[str, Any] | None = None,
    metrics: str | Iterable[str | Metric] | None = None,
    scheduler: str | None = None,
    save: str | Path | None = None,
    **parameters: Any,
) -> pd.DataFrame:
    """Run methods and measure their lists: one row for each seed, protocol and method.

    Parameters
    ----------
    dataset
        From `load` or `generate`.
    methods
        Names, or methods such as `Wang(population=40)`, whose own parameters come first.
        The default is the paper's five and the yardsticks.
    protocol
        `held-out` or `all-items`. The default is both.
    seeds
        Each gives a split of its own, and seeds the searches.
    sweep
        Parameters with several values each. Every combination gets rows, labelled by a column.
    metrics
        Names, or your own metrics. The default is all that are built in.
    scheduler
        The address of a Dask scheduler whose workers should do the work.
    save
        A folder for the splits, lists, metrics and settings.
    **parameters
        Any of the settings, such as `k=5`.

    Notes
    -----
    The table's `attrs` hold `notes` to read with it, the `bases` used, and rows of figures by
    providers' `groups`, users' `history` and `user_groups`, each of which `pandas.DataFrame` takes.

    Examples
    --------
    >>> import mors_core as mors
    >>> table = mors.compare(mors.load(), "ease,provider-welfare", protocol="all-items", k=5)
    >>> table.iloc[:, :3].values.tolist()
    [[0, 'all-items', 'ease'], [0, 'all-items', 'provider-welfare']]
    """
    plan = Plan.parse(methods, protocol, seeds, sweep, parameters)
    chosen = find_metrics(metrics)
    for name in {metric.name for metric in chosen} & {*Settings.model_fields, *SUMMARY}:
        raise MorsError(f"There is already a column called {name}. Give your metric another name.")
    runs = plan.runs(dataset)
    if save is not None:
        saving.check_target(Path(save), dataset, plan.swept)
    if scheduler is None:
        results = _measure_here(runs, chosen)
    else:
        from mors_tools.study.cluster import measure_on_cluster

        results = measure_on_cluster(scheduler, runs, chosen, with_lists=save is not None)

    found = {}
    with progress(len(runs), "runs") as bar:
        for number, findings in results:
            found[number] = findings
            bar.update()
    table = _table(plan, runs, [found[number] for number in range(len(runs))])
    if save is not None:
        saving.save(Path(save), runs, table, plan.swept)
    return table


def validation_data(dataset: Dataset, seed: int = 0, **parameters: Any) -> Dataset:
    """One seed's training ratings alone, as a data set on which to choose parameters.

    `compare` splits it again, so that seed's held-out ratings play no part in the choice.

    Parameters
    ----------
    dataset, seed
        As for `compare`.
    **parameters
        Settings, of which `split` and `test_share` count.

    Examples
    --------
    >>> import mors_core as mors
    >>> data = mors.load()
    >>> round(len(mors.validation_data(data).frame()) / len(data.frame()), 1)
    0.8
    """
    return training_part(dataset, Settings.parse(parameters), parse_seeds(seed)[0])


def outcome(
    dataset: Dataset, method: Named, protocol: str, seed: int = 0, **parameters: Any
) -> Run:
    """One method's run, for a closer look at its lists, providers and Pareto fronts.

    Parameters
    ----------
    dataset, method, protocol, seed, **parameters
        As for `compare`, but one of each.

    Examples
    --------
    >>> import mors_core as mors
    >>> run = mors.outcome(mors.load(), "shafiloo", "all-items")
    >>> list(run.lists().columns)
    ['user', 'rank', 'item', 'score']
    >>> front = run.front("u001")
    >>> front.lists.shape[1], len(front.generations(run.settings.evaluations))
    (10, 20)
    """
    return Plan.parse([method], [protocol], seed, None, parameters).runs(dataset)[0]
