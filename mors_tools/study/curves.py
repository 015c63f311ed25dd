"""What each method buys as its dial gives up precision: the runs behind every trade-off chart.

Curves describe methods on held-out ratings. To choose a setting, use `tune`, which sees none.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mors_core.errors import MorsError
from mors_core.method import Dial, Method
from mors_core.metrics.inequality import lorenz_curve
from mors_core.metrics.table import METRICS
from mors_core.records import Dataset
from mors_core.reranking.welfare.provider_welfare import ProviderWelfare
from mors_tools.study.comparison import Methods, Plan, outcome
from mors_tools.study.measuring import measure, precision_kept
from mors_tools.study.methods import RIVALS, freed
from mors_tools.study.runs import Run
from mors_tools.study.settings import Settings
from mors_tools.typed import parse_seeds

OURS = "provider-welfare"
AIMS = {
    "providers_reached": "reach",
    "ag_providers": "coverage",
    "providers_5plus": "floor",
    "provider_gini": "equality",
}
"""Each measure, and the aim of provider-welfare that serves it."""

LEAST_KEPT = 0.9
RUNS_PER_VARIANT = 8
FEWEST_RUNS = 12
NARROWEST = 1 / 64
"""The smallest step along a dial. Without it, a jump would take all the runs."""
NEGLIGIBLE = 0.005 * 0.005
"""A gap is left if it could hide no more than this, in precision kept × a measure."""
FRACTIONS = np.linspace(0, 1, 26)
"""Where each run's Lorenz curve is read."""

_COLUMNS = ("precision", *AIMS, *(f"{name}_ceiling" for name in AIMS if METRICS[name].ceiling))

Point = dict[str, Any]


def trade_off_curves(
    dataset: Dataset,
    protocol: str,
    seeds: int | str | Iterable[int] = 0,
    methods: Methods = (OURS, *RIVALS),
    **parameters: Any,
) -> pd.DataFrame:
    """Turn each method's dial, in each of its variants: a row for the base, then one for each run.

    provider-welfare is run with each aim and, like the rivals, with no limit for single users.
    The first seed decides where runs are added, and figures are means over all seeds. `setting`
    holds the parameters that repeat a run.

    Parameters
    ----------
    dataset, protocol, seeds, **parameters
        As for `compare`, with one protocol.
    methods
        Any that have a dial, your own included.

    Examples
    --------
    >>> import mors_core as mors
    >>> curves = trade_off_curves(mors.load(), "all-items", methods="cpfair")
    >>> best = frontier(curves, "cpfair", "ag_providers")
    >>> best["ag_providers"].is_monotonic_increasing
    True
    """
    first, *others = parse_seeds(seeds)
    chosen = Plan.parse(methods, protocol, seeds, None, parameters).methods
    for method in chosen:
        if not method.dial:
            raise MorsError(f"A curve needs a dial, and {method} has none. Give its class one.")
    model = outcome(dataset, chosen[0], protocol, first, **parameters)
    base = model.scorer

    def point(method: Method, setting: Point, seed: int = first) -> Point:
        known = {*Settings.model_fields, *type(method).model_fields, *type(base).model_fields}
        given = {name: value for name, value in parameters.items() if name in known}
        run = outcome(dataset, freed(method, setting), protocol, seed, **(given | setting))
        run = replace(run, call=model.call)
        about = {"seed": seed, "protocol": protocol, "method": str(method), "setting": setting}
        return about | run.cached((run.lists_key, "point"), lambda: _measured(run))

    points = [point(base, {})]
    for method in chosen:
        for part, measures in _contests(method):
            points += trace(partial(point, method), part, measures, points[0]["precision"])
    by_label = {str(method): method for method in (base, *chosen)}
    runs = [(by_label[one["method"]], one["setting"]) for one in points]
    tables = [points, *([point(*run, seed) for run in runs] for seed in others)]
    return _mean_over_seeds([pd.DataFrame(table) for table in tables])


def _contests(method: Method) -> list[tuple[Dial, list[str]]]:
    """Dials whose variants stand in for each other, with the measures that they are judged on."""
    dial = method.dial
    assert dial is not None
    if not isinstance(method, ProviderWelfare) or "aim" in method.given:
        return [(dial, list(AIMS))]
    # Like the rivals' dials, it starts where it has almost no effect.
    return [
        (dial._replace(mildest=1e-4, variants=({"aim": aim, "max_user_loss": None},)), [served])
        for served, aim in AIMS.items()
    ]


def _measured(run: Run) -> Point:
    evidence = run.evidence
    shown = evidence.exposure.any()
    curve = lorenz_curve(evidence.exposure, FRACTIONS) if shown else 0 * FRACTIONS
    return measure(evidence, _COLUMNS)[0] | {"lorenz": curve}


def _mean_over_seeds(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    kept = [precision_kept(table, table[:1]) for table in tables]
    numbers = ["precision_kept", *_COLUMNS, "lorenz"]
    means = {name: sum(table[name] for table in kept) / len(kept) for name in numbers}
    return tables[0][["protocol", "method", "setting"]].assign(**means)


def merit(values: Any, name: str) -> Any:
    """A measure's values, with the sign that makes higher better."""
    return -values if METRICS[name].better == "lower" else values


def trace(
    measured: Callable[[Point], Point], dial: Dial, measures: Sequence[str], precision: float
) -> list[Point]:
    """Run each variant at three settings, then halve whichever gap could hide the most."""
    curves: list[dict[float, Point]] = [{} for _ in dial.variants]

    def add(variant: int, strength: float) -> None:
        setting = dial.variants[variant] | {dial.parameter: dial.at(strength)}
        curves[variant][strength] = measured(setting)

    for variant in range(len(curves)):
        for strength in (0, 0.5, 1):
            add(variant, strength)
    for _ in range(max(RUNS_PER_VARIANT * len(curves), FEWEST_RUNS) - 3 * len(curves)):
        hidden, variant, middle = max(_gaps(curves, measures, precision), default=(0, 0, 0))
        if hidden <= NEGLIGIBLE * precision:
            break
        add(variant, middle)
    return [curve[strength] for curve in curves for strength in sorted(curve)]


def _gaps(
    curves: Sequence[dict[float, Point]], measures: Sequence[str], precision: float
) -> Iterator[tuple[float, int, float]]:
    """For each two neighbouring runs: what their gap could hide, its variant and its middle.

    At best, a setting between them has the precision of one and the measure of the other. It
    would then add a box to the area under the method's best runs, which is large at a bend or
    a jump.
    """
    points = [point for curve in curves for point in curve.values()]
    for variant, curve in enumerate(curves):
        for mild, strong in pairwise(sorted(curve)):
            ends = [curve[mild], curve[strong]]
            low, high = sorted(max(end["precision"], LEAST_KEPT * precision) for end in ends)
            if strong - mild > NARROWEST and high > low:
                as_precise = [point for point in points if point["precision"] >= high]
                height = max(_best(ends, name) - _best(as_precise, name) for name in measures)
                yield height * (high - low), variant, (mild + strong) / 2


def _best(points: Sequence[Point], name: str) -> float:
    return max(0 if np.isnan(point[name]) else merit(point[name], name) for point in points)


def frontier(curves: pd.DataFrame, method: str, name: str) -> pd.DataFrame:
    """A method's runs that none of its others beats on precision and one measure.

    The most precise comes first. A rival has all its variants, provider-welfare only the aim for
    that measure, and each has the base, which is what it gives when it does nothing.
    """
    own = pd.concat([curves[:1].assign(method=method), curves[curves["method"] == method]])
    own = own.dropna(subset=name)
    own = own.loc[[setting.get("aim", AIMS[name]) == AIMS[name] for setting in own["setting"]]]
    own = own.iloc[np.lexsort((-merit(own[name], name), -own["precision_kept"]))]
    values = merit(own[name], name)
    return own[values > values.cummax().shift(fill_value=-np.inf)]


def in_words(setting: Point) -> str:
    return ", ".join(f"{name}={value}" for name, value in setting.items()) or "no re-ranking"


def rival_leads(curves: pd.DataFrame, least: float = 0.01) -> pd.DataFrame:
    """Each rival's largest lead over provider-welfare on each measure, if it is `least` or more.

    Each run that keeps 90% of precision meets the line of the matching aim at the same precision,
    or at its nearer end. A line is straight between runs, which understates a concave curve.
    `to match` is the further precision that the line gives up to draw level, if it ever does.
    """
    rows, rivals = [], [one for one in curves["method"].unique()[1:] if one != OURS]
    for name in AIMS:
        line = frontier(curves, OURS, name)
        kept, levels = line["precision_kept"].to_numpy(), line[name].to_numpy()
        for rival in rivals if len(line) else ():
            runs = frontier(curves, rival, name).query(f"precision_kept >= {LEAST_KEPT}")
            ours = np.interp(runs["precision_kept"], kept[::-1], levels[::-1])
            leads = merit(runs[name].to_numpy() - ours, name)
            if leads.max(initial=-np.inf) >= least:
                run = runs.iloc[leads.argmax()]
                found = (leads.max(), run["precision_kept"], run[name], ours[leads.argmax()])
                draws = np.interp(merit(run[name], name), merit(levels, name), kept, right=np.nan)
                further = run["precision_kept"] - draws
                rows.append((rival, name, *found, further, in_words(run["setting"])))
    columns = ["measure", "lead", "precision_kept", "the rival's", OURS, "to match", "setting"]
    return pd.DataFrame(rows, columns=["rival", *columns]).set_index("rival")
