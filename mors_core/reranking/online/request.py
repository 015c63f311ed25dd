"""From one request's scores to its list, in a single compiled call."""

from typing import NamedTuple

import numpy as np

from mors_core.compiled import Floats, Ints, kernel, step
from mors_core.records import entries
from mors_core.records.candidates import best_first
from mors_core.reranking.online.pacing import Desk, choose
from mors_core.reranking.welfare.market import Offers
from mors_core.scoring.chances import from_log_odds, with_caution
from mors_core.scoring.prefetch import prefetch
from mors_core.scoring.regression import features


class Reading(NamedTuple):
    """A `Calibration`, with all that it would take from other users' scores fixed in advance."""

    lowest: float
    """A lower score is a mask."""
    are_chances: bool
    centre: float
    unit: float
    weights: Floats
    scale: float
    trust: float
    hits_per_utility: float
    axes: Floats
    """Of an ellipsoid round the sample's four facts. Inside it, their squares add up to under 1."""
    history_line: Floats
    """The slope and intercept that guess an unknown user's history from their first score."""
    fames: Floats
    trends: Floats


@step
def _weighted(weights: Floats, row: Floats) -> float:
    """The last weight is the intercept."""
    total = weights[-1]
    for column in range(len(weights) - 1):
        total += weights[column] * row[column]
    return total


@kernel
def chances_of(
    reading: Reading, curve: Floats, history: float, items: Ints, scores: Floats, k: int
) -> Floats:
    """The chances of one user's candidates, best first. An unknown item is -1."""
    if reading.are_chances:
        return scores
    size, fames, logits = len(items), np.zeros(len(items)), np.zeros(len(items))
    for at, item in enumerate(items):
        if item >= 0:
            fames[at], logits[at] = reading.fames[item], reading.trends[item]
    leads = (scores - reading.centre) / reading.unit
    if np.isnan(history):
        history = _weighted(reading.history_line, np.arcsinh(3 * leads[:1]))
    rows = features(leads, np.arange(size), np.full(size, history), fames, k)
    for at in range(size):
        logits[at] += _weighted(reading.weights, rows[at])
    fitted, prior = from_log_odds(logits, reading.scale), reading.hits_per_utility * curve[:size]
    # The fit knows nothing of a candidate unlike any in the sample, so it may not make swaps cheap.
    for at in range(size):
        distance = 0.0
        for axis in reading.axes:
            distance += _weighted(axis, rows[at]) ** 2
        if distance > 1:
            fitted[at] = max(fitted[at], prior[at]) if at < k else min(fitted[at], prior[at])
    return with_caution(np.array([0, size]), fitted, prior, k, reading.trust)


@step
def fetch_ahead(desk: Desk, items: Ints) -> None:
    """For speed alone: a large catalogue is not in the processor's cache, so ask for it early."""
    table = desk.welfare.providers_of
    for item in items:
        prefetch(desk.counts[item], 0)
        prefetch(desk.promises.counts_for.starts, item)
        prefetch(table.columns, table.starts[item])
        prefetch(table.values, table.starts[item])
    for item in items:
        for entry in entries(table, item):
            # These are the two ends of the provider's row: see `open_desk`.
            prefetch(desk.planned[table.columns[entry]], 0)
            prefetch(desk.welfare.weights[table.columns[entry] :], 0)


@kernel
def answer(
    desk: Desk, reading: Reading, curve: Floats, history: float, items: Ints, scores: Floats
) -> Ints:
    """The places in the request of the items to show, best first."""
    fetch_ahead(desk, items)
    order = best_first(np.array([0, len(scores)]), scores)[: (scores >= reading.lowest).sum()]
    items, k = items[order], len(desk.welfare.attention)
    chances = chances_of(reading, curve, history, items, scores[order], k)
    # An unknown item has no price, so it is never brought in. Pinning it keeps it from going out.
    chosen, pinned = np.arange(min(k, len(items))), desk.pinned
    for slot in range(pinned, len(chosen)):
        if items[slot] < 0:
            chosen[slot], chosen[pinned] = chosen[pinned], slot
            pinned += 1
    choose(desk, Offers(np.array([0, len(items)]), items, chances, chances), chosen, pinned)
    return order[chosen[best_first(np.array([0, len(chosen)]), -chosen.astype(np.float64))]]
