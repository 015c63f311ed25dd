"""Making a re-ranker that serves one request at a time, and giving it new items."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from mors_core.compiled import Floats
from mors_core.errors import MorsError, unknown_name
from mors_core.limits import LARGEST
from mors_core.reranking.online.live import LiveReranker
from mors_core.reranking.online.method import ProviderWelfareOnline
from mors_core.reranking.online.request import Reading
from mors_core.reranking.welfare.dial_check import check_dial
from mors_core.reranking.welfare.market import USUAL_CHANCE
from mors_core.scoring.chances import Calibration, hits_per_utility
from mors_core.scoring.regression import describe, typical_lead
from mors_tools.files import columns
from mors_tools.files.building import build_catalogue
from mors_tools.files.cells import Table
from mors_tools.files.providers import read_providers
from mors_tools.files.tables import Source
from mors_tools.own_models.preparing import READING, Prepared, prepare, split_options
from mors_tools.study.choice import require_candidates
from mors_tools.study.methods import configured
from mors_tools.study.scales import on_scale
from mors_tools.study.settings import Settings
from mors_tools.study.welfare_notes import checked, promise_notes

# With all of them, a few freaks would stretch the ellipsoid over much that was never seen.
USUAL_SHARE = 0.999
PARAMETERS = (*ProviderWelfareOnline.model_fields, "relevant_from", "min_score", "score_scale")


def _axes(facts: Floats) -> Floats:
    """The ellipsoid, by Mahalanobis distance, that holds nearly all of these rows."""
    # A fact that never varies, as without training ratings, must not make this singular.
    axes = np.linalg.inv(np.linalg.cholesky(np.cov(facts.T) + 1e-4 * np.eye(4)))
    distances = np.linalg.norm((facts - facts.mean(axis=0)) @ axes.T, axis=1)
    return np.column_stack([axes, -axes @ facts.mean(axis=0)]) / np.quantile(distances, USUAL_SHARE)


def _reading(data: Prepared, settings: Settings) -> Reading:
    """How to read one request's scores as the sample's were read."""
    sample, learned, k = data.candidates, data.calibration, settings.k
    lowest, fames = settings.min_score, np.log1p(data.training.popularity)
    if lowest is None:
        lowest = np.nextafter(data.masks[data.masks < sample.scores.min()].max(initial=-LARGEST), 0)
    # With no trust in the fit, ranks alone count.
    rule = learned or Calibration(np.zeros(1), np.zeros_like(fames), k, scale=0.0, trust=0.0)
    every = np.ones(len(sample.items), bool)
    facts, ranks = describe(sample, data.training, k, every), sample.ranks_among(every)
    some = np.random.default_rng(0).integers(len(every), size=50_000)
    score, _, history, _ = facts(np.flatnonzero(ranks == 0))[:, :4].T
    line = np.linalg.lstsq(np.column_stack([score, np.ones_like(score)]), history)[0]
    return Reading(
        lowest=float(lowest),
        are_chances=not learned and settings.score_scale == "probability",
        centre=float(sample.means[0]),
        unit=float(typical_lead(sample, ranks < k)),
        hits_per_utility=USUAL_CHANCE
        if sample.chances is None
        else float(hits_per_utility(sample, sample.chances, k)),
        axes=_axes(facts(some)[:, :4]) if learned else np.zeros((0, 5)),
        history_line=line,
        fames=fames,
        **{name: getattr(rule, name) for name in ("weights", "scale", "trust", "trends")},
    )


def fit_reranker(
    scores: Source | Floats,
    providers: Source,
    train: Source | None = None,
    *,
    validation: Source | None = None,
    requests: int | None = None,
    seed: int = 0,
    **options: Any,
) -> LiveReranker:
    """Fit `provider-welfare-online` to a sample of past requests, to serve new ones one at a time.

    A promise that the sample shows cannot be kept gives a warning, which names it and its cause.

    Parameters
    ----------
    scores, providers, train, validation
        As for `rerank`. Each user in `scores` is one past request.
    requests
        The length of a period, over which `max_loss` and promises are counted. The default is the
        number of past requests.
    seed
        Chooses the sample of misses that chances are learned from.
    **options
        `provider-welfare`'s parameters, `relevant_from`, `min_score`, `score_scale`, and the
        options for reading that `rerank` takes.

    Examples
    --------
    >>> past = pd.DataFrame([[0.6, 0.58, 0.1], [0.6, 0.3, 0.1]], ["u1", "u2"], ["A", "B", "C"])
    >>> live = fit_reranker(past, "self", k=1, score_scale="probability", max_loss=0.1)
    >>> [live.rerank(["A", "B"], [0.6, 0.59]) for _ in range(2)]
    [['A'], ['B']]
    """
    reading, parameters = split_options(options)
    for name in parameters.keys() - PARAMETERS:
        raise unknown_name("parameter for fit_reranker", name, PARAMETERS)
    settings = Settings.parse(parameters)
    if settings.score_scale == "linear":
        raise MorsError("score_scale=linear needs all requests at once. Use rank or probability.")
    if requests is not None and not (isinstance(requests, Integral) and 0 < int(requests) < 2**53):
        raise MorsError(f"requests={requests!r} is not allowed: give a whole number from 1.")
    data = prepare(scores, providers, train, None, validation, reading, settings, seed, live=True)
    require_candidates(data.candidates)
    method, training = configured(ProviderWelfareOnline(), settings), data.training
    method.check(data.judge.dataset)
    sample, notes = on_scale(data.candidates, settings.score_scale)
    if sample.chances is None:
        sample = replace(sample, chances=USUAL_CHANCE * sample.rank_utility(method.k))
    check = check_dial(sample.validation, training, method)
    plan = method.plan(sample, training, int(requests or len(data.served)), check.budget)
    promised = [
        f"In the plan: {one}" for one in promise_notes(training.catalogue, method, plan.counts)
    ]
    for note in promised:
        if "is not met" in note:
            warnings.warn(note, stacklevel=2)
    logs = np.log1p(training.ratings.lengths)
    histories = dict(zip(data.judge.dataset.users[logs > 0], logs[logs > 0].tolist()))
    said = tuple(dict.fromkeys([*data.notes, *notes, *promised, checked(check, method.max_loss)]))
    blank = np.zeros((3, *plan.counts.shape))
    return LiveReranker(
        method, training.catalogue, _reading(data, settings), histories, plan, said, *blank
    )


def extend_reranker(
    live: LiveReranker, providers: Source | Mapping[Any, Any], **reading: Any
) -> LiveReranker:
    """A fitted re-ranker with more items and providers. Its `add` does this in place.

    Parameters
    ----------
    live
        From `fit_reranker`.
    providers
        A mapping from each item to its provider or providers; or a file or frame, whose `group`
        and `min_slots` replace any that a provider had.
    **reading
        The options for reading that `load` takes.

    Examples
    --------
    >>> live = fit_reranker(pd.DataFrame([[2, 1]], ["u"], ["A", "B"]), "self")
    >>> extend_reranker(live, {"C": "new seller"}).providers()["provider"].tolist()
    ['A', 'B', 'new seller']
    """
    for name in reading.keys() - READING:
        raise unknown_name("option", name, READING)
    if isinstance(providers, Mapping):
        pairs = pd.DataFrame(providers.items(), columns=["item", "provider"])
        providers = pairs.explode("provider")
    table = read_providers(providers, columns.Reading.parse(*map(reading.get, READING)))
    old, added = live.catalogue, build_catalogue(live.catalogue.items[:0], table)
    rows = pd.concat([old.providers_frame(), added.providers_frame()], ignore_index=True)
    for column in rows.columns[2:]:
        given = rows[column].mask(rows[column].isin(["", 0]))
        rows[column] = given.groupby(rows["provider"]).transform("last")
    catalogue = build_catalogue(old.items, Table.of("providers", rows))
    places = old.items.get_indexer(catalogue.items)

    def moved(values: Floats) -> Floats:
        return np.concatenate([values, np.zeros_like(values[:1])])[places]

    fames, trends = moved(live.reading.fames), moved(live.reading.trends)
    more = replace(
        live,
        catalogue=catalogue,
        reading=live.reading._replace(fames=fames, trends=trends),
        plan=live.plan._replace(counts=moved(live.plan.counts)),
        others=moved(live.others),
        opening=moved(live.opening),
        loaded=moved(live.loaded),
    )
    more.desk.counts[:] = moved(live.desk.counts)
    more.desk.period.totals[:] = live.desk.period.totals
    more.recount()
    return more
