"""Verdicts on claims, and the experiments by which the paper's are judged."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mors_core.records import Dataset
from mors_tools.study.comparison import Seeds, compare, outcome
from mors_tools.study.measuring import QUICK_METRICS
from mors_tools.study.methods import BASELINES, SEARCHES
from mors_tools.study.uncertainty import interval

# "Keeps accuracy" needs a margin: no finite test can show that a loss is exactly 0.
LEAST_PRECISION = 0.98
HOLDS, FAILS, UNSETTLED = "holds", "does not hold", "not settled"


def judge(by_seed: ArrayLike, above: float = 0.0, *, below: bool = False) -> dict[str, Any]:
    """The `mean`, `low`, `high` and `verdict` for the claim that an effect is above a level.

    It holds if its whole interval is on the claimed side, and fails if none of it is. The interval
    is first widened to four decimals, so that a verdict agrees with the figures printed beside it.

    Examples
    --------
    >>> judge([0.03, 0.02, 0.04])["verdict"], judge([0.03, 0.02, 0.04], 0.03)["verdict"]
    ('holds', 'not settled')
    """
    mean, low, high = interval(by_seed)
    low, high = np.floor(np.round(1e4 * low, 6)) / 1e4, np.ceil(np.round(1e4 * high, 6)) / 1e4
    worst, best = (above - high, above - low) if below else (low - above, high - above)
    verdict = HOLDS if worst > 0 else FAILS if best <= 0 else UNSETTLED
    return {"mean": mean, "low": low, "high": high, "verdict": verdict}


def overall(verdicts: pd.Series) -> str:
    """One verdict for a claim from those on its parts, with the count of each where they differ."""
    if verdicts.nunique() == 1:
        return str(verdicts.iloc[0])
    counts = verdicts.value_counts()
    first, *rest = (f"{one} in {counts[one]}" for one in (HOLDS, UNSETTLED, FAILS) if one in counts)
    return ", ".join([f"{first} of {len(verdicts)} cases", *rest])


Finding = tuple[str, str, str, dict[str, Any]]
"""A claim, whom it is about, its effect in words, and the judgement."""


def on_methods(table: pd.DataFrame, base: str) -> Iterator[Finding]:
    """From one protocol's comparison of the three searches with their base."""
    wide = table.pivot(index="seed", columns="method")
    precision, novelty, providers = wide["precision"], wide["novelty"], wide["ag_providers"]
    for name in SEARCHES:
        items, shown = (own[name] - own[base] for own in (wide["ag_items"], providers))
        kept = precision[name] / precision[base]
        yield "raises item coverage", name, "gain in ag_items", judge(items)
        yield "raises novelty", name, "novelty / base's", judge(novelty[name] / novelty[base], 1)
        yield "keeps accuracy", name, "precision / base's", judge(kept, LEAST_PRECISION)
        yield "raises provider coverage", name, "gain in ag_providers", judge(shown)
        yield "providers gain less", name, "item gain - provider gain", judge(items - shown)
        if name != "shafiloo":
            lead = providers["shafiloo"] - providers[name]
            yield "shafiloo does best", f"against {name}", "lead in ag_providers", judge(lead)
    five = [name for name in BASELINES + SEARCHES if name in precision]
    with np.errstate(invalid="ignore", divide="ignore"):
        falling = judge(precision[five].corrwith(providers[five], axis=1), below=True)
    yield "precision costs coverage", "the paper's methods", "correlation", falling


def on_first_population(table: pd.DataFrame, swept: pd.DataFrame) -> Iterator[Finding]:
    """Whether it helps at each budget and, last, whether it gives over half of shafiloo's lead."""
    for budget, rows in swept.groupby("evaluations"):
        off, on = (own for _, own in rows.set_index("seed").groupby("tail_bias")["ag_providers"])
        about = f"{budget:,} lists"
        yield "the first population helps", about, "ag_providers, on - off", judge(on - off)
    others = table[table["method"].isin(["malekzadeh", "wang"])].groupby("seed")["ag_providers"]
    surplus = (on - off) - (on - others.mean()).abs() / 2
    yield "the first population is why", "full budget", "gain - half the lead", judge(surplus)


def _frame(findings: list[Finding]) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(["claim", "about", "effect"], one)) | one[3] for one in findings)


class Verdicts(NamedTuple):
    table: pd.DataFrame
    """The comparison of the paper's methods."""
    findings: pd.DataFrame
    """A row for each claim and method: the effect, its interval and the verdict."""
    ablation: pd.DataFrame
    """The same for shafiloo's first population, at each of several budgets."""


def judge_paper(dataset: Dataset, protocol: str, seeds: Seeds, **parameters: Any) -> Verdicts:
    """Run the paper's methods, and shafiloo without its first population, and judge the claims."""
    run = outcome(dataset, "shafiloo", protocol, **parameters)
    shared: dict[str, Any] = {"protocol": protocol, "seeds": seeds, "metrics": QUICK_METRICS}
    baselines = BASELINES if dataset.has_ratings else ()
    table = compare(dataset, [*baselines, run.scorer, *SEARCHES], **shared, **parameters)

    # The smallest budget is the first population alone.
    size, full = run.settings.population, run.settings.evaluations
    sweep = {
        "evaluations": sorted({min(size, full), max(full // 20, 2), max(full // 4, 2), full}),
        "tail_bias": [0, run.settings.tail_bias or 1],
    }
    others = {name: value for name, value in parameters.items() if name not in sweep}
    swept = compare(dataset, "shafiloo", sweep=sweep, **shared, **others)

    *ablation, cause = on_first_population(table, swept)
    return Verdicts(table, _frame([*on_methods(table, str(run.scorer)), cause]), _frame(ablation))
