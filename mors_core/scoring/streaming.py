"""Running a fitted scorer over a protocol's users and items, a block at a time."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from mors_core.compiled import Floats, Ints, in_blocks
from mors_core.records import Candidates, Request, Sparse, Training
from mors_core.scoring.algebra import one_blas_thread
from mors_core.scoring.model import Model
from mors_core.scoring.shortlist import Shortlist, ShortlistSettings

T = TypeVar("T")


def _block_size(width: int) -> int:
    """Enough rows for a product to pay, and few enough for their scores to stay near the core."""
    return int(np.clip(2**20 // width, 32, 256))


def _map(model: Model, work: Callable[[Ints], T], rows: Ints, size: int, label: str) -> list[T]:
    with one_blas_thread():
        if model.thread_safe:
            return [result for _, result in in_blocks(work, rows, size, label)]
        return [work(rows[first : first + size]) for first in range(0, len(rows), size)]


def score_pairs(model: Model, pairs: Sparse, label: str = "scoring") -> Sparse:
    """The same pairs, with the model's scores as their values: NaN where it gives none."""
    table = pairs.transposed() if model.by_item else pairs
    asked = table.columns.astype(np.int64)

    def score(rows: Ints) -> Floats:
        columns = [asked[table.span(row)] for row in rows.tolist()]
        if model.score_block:
            return np.concatenate(list(map(np.take, model.score_block(rows), columns)))
        return np.concatenate(list(map(model.score, rows.tolist(), columns)))

    blocks = _map(model, score, np.flatnonzero(table.lengths), _block_size(table.width), label)
    scored = table._replace(values=np.concatenate([np.empty(0), *blocks]))
    return scored.transposed() if model.by_item else scored


def _unseen_scores(model: Model, rows: Ints, columns: Ints, seen: Sparse) -> Floats:
    """Some rows' scores for every column, with NaN for those already seen or not asked for."""
    if model.score_block:
        tile = np.ascontiguousarray(model.score_block(rows), np.float64)
        tile[:, np.bincount(columns, minlength=seen.width) == 0] = np.nan
    else:
        tile = np.full((len(rows), seen.width), np.nan)
        for scores, row in zip(tile, rows.tolist()):
            scores[columns] = model.score(row, columns)
    for scores, row in zip(tile, rows.tolist()):
        scores[seen.columns[seen.span(row)]] = np.nan
    return tile


def score_candidates(
    model: Model,
    training: Training,
    request: Request,
    settings: ShortlistSettings,
    label: str = "scoring",
) -> Candidates:
    """Score all that the request allows. Of all unseen items, only a shortlist is kept."""
    if request.pairs is not None:
        scored = score_pairs(model, request.pairs, label)
        return Candidates.from_scores(scored.where(~np.isnan(scored.values)))
    shortlist = Shortlist(training, request, settings)
    users, items = request.users, request.items
    places, catalogue = np.arange(len(users)), np.arange(training.ratings.width)

    def score_items(block: Ints) -> Floats:
        return _unseen_scores(model, block, users, training.by_item).T[users]

    def shortlist_users(block: Ints) -> None:
        tile = _unseen_scores(model, users[block], items, training.ratings)
        shortlist.add(block, catalogue, tile)

    if model.by_item:
        # Every block of items touches every user's shortlist, so they are added in turn.
        for block, tile in in_blocks(score_items, items, 64, label):
            shortlist.add(places, block, np.ascontiguousarray(tile))
    else:
        size = _block_size(len(catalogue)) // shortlist.group * shortlist.group
        _map(model, shortlist_users, places, size, label)
    return shortlist.candidates()
