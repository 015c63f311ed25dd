"""What a chapter opens with: its parameters, checked, and short ways to run methods with them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from mors_core.errors import unknown_name
from mors_core.method import Method
from mors_core.records import Dataset
from mors_tools.book.parameters_cell import DATA_OPTIONS, PARAMETERS, PATHS, CellParameters
from mors_tools.datasets.loading import load
from mors_tools.report.html import say
from mors_tools.study.comparison import Methods, Plan, compare, outcome, usable_protocols
from mors_tools.study.measuring import QUICK_METRICS
from mors_tools.study.methods import BASELINES, SEARCHES
from mors_tools.study.runs import Run


class Chapter:
    """A data set, seeds and settings. Shown in a notebook, it says what they are."""

    def __init__(self, parameters: Mapping[str, Any], data: Dataset | None = None) -> None:
        self._cell = parameters if isinstance(parameters, CellParameters) else None
        self._check_cell()
        given = dict(parameters)
        for name in given:
            if name not in PARAMETERS:
                raise unknown_name("parameter", name, PARAMETERS)
        options = {name: given.pop(name, None) for name in DATA_OPTIONS}
        self.data_options = {name: value for name, value in options.items() if value is not None}
        plan = Plan.parse(None, None, given.pop("seeds", 0), None, given)
        self.seeds, self.settings = plan.seeds, plan.points[0]
        self.parameters = self.settings.model_dump(exclude_unset=True)
        self.dataset = load(**self.data_options) if data is None else data
        self.other_data: list[Dataset] = []
        """Further data sets that the chapter computes on, for its stamp to name."""
        plan.runs(self.dataset)
        self.protocols = usable_protocols(self.dataset, self.settings)
        self.protocol = self.protocols[0]
        """The paper's protocol, if the data allows it."""
        self.bases = plan.bases(self.dataset)
        self.baselines = list(BASELINES) if self.dataset.has_ratings else []
        self.has_papers_data = self.dataset.name == "MovieLens 1M"
        self.is_published = os.environ.get("MORS_EDITION") == "published"
        """Whether this run makes the edition that MORS ships, which may not pass data on."""

    def _check_cell(self) -> None:
        if self._cell is not None:
            self._cell.check()

    def _current(self) -> dict[str, Any]:
        self._check_cell()
        return self.parameters

    def papers_methods(self, protocol: str | None = None) -> list[str]:
        """The two baselines and the three re-rankers, with their base if that is another."""
        base = self.bases[protocol or self.protocol]
        return list(dict.fromkeys([*self.baselines, base, *SEARCHES]))

    def compare(
        self, methods: Methods, protocol: str | None = None, **options: Any
    ) -> pd.DataFrame:
        """`compare` under one protocol, with this chapter's data, seeds and settings."""
        kept = {
            n: value for n, value in self._current().items() if n not in options.get("sweep", ())
        }
        given: dict[str, Any] = {"seeds": self.seeds, "metrics": QUICK_METRICS} | kept | options
        return compare(self.dataset, methods, protocol=protocol or self.protocol, **given)

    def run(self, method: str | Method, protocol: str | None = None, **changes: Any) -> Run:
        """`outcome`, for the first seed unless told another."""
        given = {"seed": self.seeds[0]} | self._current() | changes
        return outcome(self.dataset, method, protocol or self.protocol, **given)

    def source(self, protocol: str | None = None, *, one_seed: bool = False) -> str:
        """The data, protocol and seeds, for a caption. It counts the users if some get no list."""
        single = one_seed or len(self.seeds) == 1
        seeds = f"seed {self.seeds[0]}" if single else f"mean of {len(self.seeds)} seeds"
        served, users = len(self.run("popular", protocol).request.users), len(self.dataset.users)
        some = f", {served:,} of {users:,} users" if served < users else ""
        return f"{self.dataset.label}, {protocol or self.protocol} protocol{some}, {seeds}."

    def __repr__(self) -> str:
        changed = ", ".join(f"{name}={value}" for name, value in self.settings.changed().items())
        seeds = f"seed{'s' * (len(self.seeds) > 1)} {', '.join(map(str, self.seeds))}"
        datasets = [self.dataset, *self.other_data]
        labels = "; ".join(one.label for one in datasets)
        credits = dict.fromkeys(one.credit for one in datasets if one.credit)
        stamp = f"Computed on {labels}, with {seeds} and {changed or 'default settings'}."
        whole = [one for one in credits if sum(one in other for other in credits) == 1]
        return " ".join([stamp, *whole])

    def _repr_html_(self) -> tuple[str, dict[str, Any]]:
        """The stamp, and the parameters in force for the book to show. They name no folder."""
        used = {
            name: Path(one).name if name in PATHS and isinstance(one, str | Path) else one
            for name, one in self.data_options.items()
            if name not in ("data_dir", "matches") and isinstance(one, str | Path | int)
        }
        used |= {"seeds": ",".join(map(str, self.seeds))} | self.parameters
        return say(repr(self), kind="mors-source").html, {"parameters": used}


def open_chapter(
    parameters: Mapping[str, Any], data: Dataset | None = None, *, most_seeds: int | None = None
) -> Chapter:
    """Check a chapter's parameters, and load the data that they name unless `data` is given.

    papermill itself only warns of a misspelt name, and passes most values as text.

    Parameters
    ----------
    parameters
        From `cell_parameters`, or any mapping of settings, seeds and options of `load`.
    data
        A data set to use in place of the one that they name.
    most_seeds
        Keep only the first so many seeds, in a chapter that uses no more. Its stamp then says so.

    Examples
    --------
    >>> open_chapter({"k": "5", "seeds": "[1,2]"})
    Computed on demo (generated data), with seeds 1, 2 and k=5.
    >>> open_chapter({"seeds": "3,4,5"}, most_seeds=1)
    Computed on demo (generated data), with seed 3 and default settings.
    """
    study = Chapter(parameters, data)
    study.seeds = study.seeds[:most_seeds]
    return study
