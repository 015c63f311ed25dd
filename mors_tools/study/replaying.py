"""Recommending round after round, and learning from the real ratings of what was shown."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mors_core.compiled import Bools, progress
from mors_core.errors import MorsError
from mors_core.metrics.evidence import Evidence
from mors_core.parameters import Parameters, parameter
from mors_core.records import Candidates, Dataset, Lists, Sparse
from mors_core.records.relevance import relevance_rule
from mors_core.records.sparse import starts_of
from mors_core.records.splits import Past
from mors_core.scoring.regression import log_odds
from mors_core.scoring.scorer import Scorer
from mors_tools.study import bases
from mors_tools.study.choice import Choice
from mors_tools.study.comparison import Methods, Plan, Seeds
from mors_tools.study.measuring import measure
from mors_tools.study.newcomers import with_newcomers
from mors_tools.study.runs import Run

TOTALS = ("precision", "ag_providers", "providers_reached", "providers_5hits")


class Schedule(Parameters):
    rounds: int = parameter(8, "How many lists each user gets.", ge=1, le=100)
    start_share: float = parameter(0.5, "The share of ratings known at first.", ge=0.001, le=0.999)


def _only(scored: Candidates, keep: Bools) -> Candidates:
    starts = starts_of(np.bincount(scored.users[keep], minlength=len(scored.means)))
    kept = replace(scored, starts=starts, items=scored.items[keep], scores=scored.scores[keep])
    return kept if scored.chances is None else replace(kept, chances=scored.chances[keep])


def next_lists(run: Run, so_far: Evidence) -> Lists:
    """One more round. Of the hidden ratings it sees only those of the items shown so far."""
    settings, start, ratings = run.settings, so_far.split, run.dataset.ratings
    users, shape = np.nonzero(so_far.lists.filled)[0], (ratings.height, ratings.width)
    shown = Sparse.from_pairs(users, so_far.listed, np.ones(len(users)), shape)
    # 1. Reveal the ratings of what was shown.
    pairs = ratings.rows, ratings.columns
    is_known = start.training.ratings.holds(*pairs) | shown.holds(*pairs)
    past = Past(so_far.item_slots, so_far.item_hits)
    training = replace(start.training, ratings=ratings.where(is_known), past=past)
    # 2. Fit again, and look deeper by as many items as have been shown.
    deeper = settings.model_copy(update={"depth": bases.shortlist_of(settings).depth + so_far.k})
    request = replace(run.request, items=np.flatnonzero(training.popularity))
    scored = bases.score(run.configured_scorer, training, request, deeper)
    is_fresh = ~shown.holds(scored.users, scored.items)
    candidates = _only(scored, is_fresh)
    if not is_fresh.any():
        return Lists(np.full((shape[0], settings.k), -1), np.full((shape[0], settings.k), np.nan))
    # 3. Chances follow the rule of the first round, with ranks that count the items already shown.
    # Learning it anew would overrate the top, which has lost its misses and kept its known likes.
    if not isinstance(run.method, Scorer) and (learned := run.calibration):
        logits = log_odds(learned.weights, scored, training, settings.k)[is_fresh]
        chances = learned.chances(candidates, logits + learned.trends[candidates.items])
        candidates = replace(candidates, chances=chances, validation=learned.validation)
    now = replace(start, training=training)
    candidates = with_newcomers(run.configured, candidates, now, settings)
    candidates = _only(candidates, ~shown.holds(candidates.users, candidates.items))
    choice = Choice.make(run.configured, candidates, training, settings)
    return replace(choice.lists, notes=choice.notes)


def play(run: Run, rounds: int) -> Iterator[Evidence]:
    """After each round, all the lists so far, side by side. The first round is the run's own."""
    so_far = run.evidence
    yield replace(so_far, lists=replace(so_far.lists, notes=run.notes))
    for number in range(2, rounds + 1):
        lists = run.cached((run.lists_key, "round", number), partial(next_lists, run, so_far))
        items = np.hstack([so_far.lists.items, lists.items])
        scores = np.hstack([so_far.lists.scores, lists.scores])
        so_far = replace(so_far, lists=replace(lists, items=items, scores=scores))
        yield so_far


def replay(
    dataset: Dataset,
    methods: Methods = "ease,provider-welfare",
    *,
    rounds: int = 8,
    start_share: float = 0.5,
    seeds: Seeds = 0,
    **parameters: Any,
) -> pd.DataFrame:
    """Hide some ratings, recommend, reveal the ratings of what was shown, refit, and repeat.

    There is a row for each seed, method and round, with running totals. Nothing is shown to a
    user twice, and no rating is made up. What is a hit is fixed at the start, by `compare`'s rule.

    Parameters
    ----------
    dataset, seeds, **parameters
        As for `compare`. The protocol is `all-items`.
    methods
        As for `compare`. Each has a replay of its own, and finds the slots and hits of its
        earlier rounds in `training.past`.
    rounds
        How many lists each user gets.
    start_share
        The share of the ratings that is known at first. Data that came already split starts from
        its training ratings.

    Examples
    --------
    >>> import mors_core as mors
    >>> table = mors.replay(mors.load(), "popular", rounds=3)
    >>> table["round"].tolist(), table["hits"].is_monotonic_increasing
    ([1, 2, 3], True)
    """
    schedule = Schedule(rounds=rounds, start_share=start_share)
    if "test_share" in parameters:
        raise MorsError("A replay has no test_share. Give start_share, the share that is known.")
    parameters["test_share"] = round(1 - schedule.start_share, 12)
    plan = Plan.parse(methods, "all-items", seeds, None, parameters)
    runs, rows = plan.runs(dataset), []
    if dataset.graded and np.abs(dataset.ratings.values).max() > 1:
        raise MorsError("A replay adds the test's values to the ratings, but they are only grades.")
    known = f"{schedule.start_share:.0%} of the" if dataset.held_out is None else "the given"
    start = f"Training starts on {known} ratings, which fix what is a hit in every round."
    notes = [*dataset.notices, start, relevance_rule(dataset, runs[0].settings)]
    with progress(len(runs) * schedule.rounds, "rounds") as bar:
        for run in runs:
            labels = {"seed": run.seed, "protocol": run.protocol, "method": str(run.method)}
            for number, so_far in enumerate(play(run, schedule.rounds), 1):
                totals = {"round": number, "hits": int(so_far.item_hits.sum())}
                served = {"lists": len(so_far.judged), "dataset": dataset.label}
                rows.append(labels | totals | measure(so_far, TOTALS)[0] | served)
                bar.update()
            if run.seed == runs[0].seed:
                notes += [f"{run.method}, last round: {note}" for note in so_far.lists.notes]
    table = pd.DataFrame(rows)
    table.attrs = {"notes": notes, "bases": plan.bases(dataset), "swept": ["round"]}
    return table
