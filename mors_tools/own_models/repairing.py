"""Fairer lists from the scores of any model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mors_core import limits
from mors_core.compiled import Floats
from mors_core.errors import MorsError, unknown_name
from mors_core.method import Method, Reranker
from mors_core.records import Lists
from mors_core.reranking.welfare.counts import tallies
from mors_core.reranking.welfare.ledger import open_ledger
from mors_core.reranking.welfare.market import build_market
from mors_core.reranking.welfare.provider_welfare import ProviderWelfare
from mors_core.reranking.welfare.statement import statement
from mors_tools.files.paths import check_output
from mors_tools.files.tables import Source
from mors_tools.files.writing import table_format, write_table
from mors_tools.own_models.preparing import Prepared, prepare, split_options
from mors_tools.own_models.results import reasons_frame, stacked
from mors_tools.study.breakdowns import group_table, history_table
from mors_tools.study.choice import Choice, lists_frame
from mors_tools.study.comparison import Plan
from mors_tools.study.measuring import measure, share_kept
from mors_tools.study.methods import METHODS, SCORERS, Named, configured
from mors_tools.study.scales import on_scale
from mors_tools.study.settings import Settings


@dataclass(frozen=True, eq=False)
class Reranked:
    """The result of `rerank`."""

    lists: pd.DataFrame
    """`user,item,rank,score`, with the model's own scores. A sweep adds `method`."""
    checks: pd.DataFrame
    """Counts of the scores used and dropped."""
    metrics: pd.DataFrame
    """A row for the model's own top k, and one for the new lists or for each point of a sweep."""
    reasons: pd.DataFrame
    """Why a metric is empty."""
    groups: pd.DataFrame
    """Each group's share of providers, items, slots, exposure and hits, if there are groups."""
    history: pd.DataFrame
    """Accuracy for each fifth of the users, by their number of training ratings."""
    providers: pd.DataFrame
    """What each provider had and has; under `provider-welfare`, its price and what held it back."""
    notes: tuple[str, ...]
    """What the limits applied to, who paid, the rule for relevance, and rows dropped."""


def _checked(chosen: Method, swept: Sequence[str], *, has_training: bool) -> Reranker:
    if not isinstance(chosen, Reranker):
        raise unknown_name("re-ranker", chosen.name, (one for one in METHODS if one not in SCORERS))
    if chosen.needs_training and not has_training:
        raise MorsError(f"{chosen.name} uses each item's training ratings. Give --train FILE.")
    own = [name for name in type(chosen).model_fields if name != "k"]
    for name in swept:
        if name not in own:
            raise MorsError(f"With {chosen.name}, --sweep takes {', '.join(own)}; not {name}.")
    return chosen


def _notes_of(choices: Mapping[str, Choice]) -> list[str]:
    """What the method had to say. A note that is not true of every point names its own."""
    return [
        note if all(note in other.notes for other in choices.values()) else f"{name}: {note}"
        for name, choice in choices.items()
        for note in choice.notes
    ]


def _measured(
    choices: Mapping[str, Choice], data: Prepared, *, swept: bool
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The metrics, reasons, groups and history of each set of lists. The first is the base."""
    offers = np.bincount(data.candidates.items, minlength=data.judge.split.test.width)
    evidence = {
        name: data.judge.evidence(one.lists, offers, data.served) for name, one in choices.items()
    }
    rows, reasons = [], {}
    for name, choice in choices.items():
        values, reasons[name] = measure(evidence[name])
        rows.append({"method": name} | values | choice.summary(len(data.served)))
    metrics = pd.DataFrame(rows)
    if swept:
        precision = metrics["precision"].to_numpy()
        metrics["precision_kept"] = share_kept(precision, precision[0])
    groups, history = (
        stacked(({"method": name}, table(own)) for name, own in evidence.items())
        for table in (group_table, history_table)
    )
    return metrics, reasons_frame(reasons), groups, history


def _explained(method: Reranker, lists: Lists, data: Prepared, settings: Settings) -> pd.DataFrame:
    """The answer for sellers. Only our own method has prices and limits to give as reasons."""
    candidates, _ = on_scale(data.candidates, settings.score_scale)
    ours = method if isinstance(method, ProviderWelfare) else ProviderWelfare(k=method.k)
    catalogue, chosen = data.training.catalogue, candidates.positions(lists.items)
    market = build_market(candidates, catalogue, ours)
    table = statement(
        catalogue, market.welfare, open_ledger(market, chosen), tallies(market, chosen)
    )
    return table if ours is method else table.drop(columns=["price", "held_back_by"])


def rerank(
    scores: Source | Floats,
    providers: Source,
    train: Source | None = None,
    test: Source | None = None,
    *,
    method: Named = "provider-welfare",
    out: str | Path | None = None,
    validation: Source | None = None,
    sweep: Mapping[str, Any] | None = None,
    seed: int = 0,
    **options: Any,
) -> Reranked:
    """Run a re-ranker on a model's scores. They may be on any scale; higher is better.

    Parameters
    ----------
    scores
        `user,item,score[,rank]` as a file or frame; a frame with users as its index and items as
        its columns; or an array, with `users` and `items`. NaN in a matrix means no candidate,
        and so does a mask far below the real scores, such as -999. Rank breaks ties.
    providers
        `item,provider[,group][,min_slots]`, or `"self"`.
    train
        Seen items are then dropped. The methods that use popularity need it.
    test
        Adds accuracy to the before and after. Nothing in it affects the lists.
    method
        Any re-ranker, or your own.
    out
        Where to write the lists, in the format that the name's ending says.
    validation
        Ratings that the model was not fitted on, and has scored. They turn scores into chances of
        a hit, and the dial is checked on them. Then they leave the candidates. Without them, loss
        is counted by rank, or as `score_scale` says.
    sweep
        Parameters of the method with several values each, such as `{"max_loss": [0.01, 0.05]}`.
        Each combination gets lists and a row of metrics, with `precision_kept`.
    **options
        Any of the settings, such as `max_loss=0.02`. Also `users` and `items` for an array, and
        `load`'s options for reading files, such as `encoding` and `columns`.

    Examples
    --------
    >>> scores = pd.DataFrame([[0.6, 0.58, 0.1], [0.6, 0.3, 0.1]], ["u1", "u2"], ["A", "B", "C"])
    >>> providers = pd.DataFrame({"item": ["A", "B", "C"], "provider": ["P", "Q", "Q"]})
    >>> rerank(scores, providers, k=1, score_scale="probability").lists
      user item  rank  score
    0   u1    B     1   0.58
    1   u2    A     1   0.60
    """
    reading, parameters = split_options(options)
    plan = Plan.parse([method], None, seed, sweep, parameters)
    chosen = _checked(plan.methods[0], plan.swept, has_training=train is not None)
    points = {
        " ".join(
            [str(chosen), *(f"{name}={getattr(point, name)}" for name in plan.swept)]
        ): point.model_copy(update=chosen.given)
        for point in plan.points
    }
    settings = next(iter(points.values()))
    if out is not None:
        table_format(out := check_output(out, [scores, providers, train, test, validation]))

    # 1. Read, encode and calibrate.
    data = prepare(scores, providers, train, test, validation, reading, settings, plan.seeds[0])
    candidates, dataset = data.candidates, data.judge.dataset
    methods = {name: configured(chosen, point) for name, point in points.items()}
    for one in methods.values():
        one.check(dataset)
    remedy = f"Lower k: no user has more than {candidates.lengths.max():,} candidates."
    slots = len(dataset.users) * settings.k
    limits.require_memory((60 + 30 * len(points)) * slots, f"k={settings.k}", remedy)

    # 2. Re-rank.
    after = {
        name: Choice.make(one, candidates, data.training, settings) for name, one in methods.items()
    }
    lists = stacked(({"method": name}, lists_frame(c.lists, dataset)) for name, c in after.items())
    lists = lists[["user", "item", "rank", "score", *["method"] * bool(plan.swept)]]
    if out is not None:
        write_table(lists, out)

    # 3. Measure.
    choices = {"before": Choice.of(candidates, Lists.top(candidates, settings.k))} | after
    metrics, reasons, groups, history = _measured(choices, data, swept=bool(plan.swept))
    sellers = stacked(
        ({"method": name} if plan.swept else {}, _explained(one, after[name].lists, data, settings))
        for name, one in methods.items()
    )
    checks = pd.DataFrame([data.checks | {"short_lists": metrics["short_lists"].iloc[-1]}])
    notes = tuple(dict.fromkeys([*data.notes, *_notes_of(after)]))
    return Reranked(lists, checks, metrics, reasons, groups, history, sellers, notes)
