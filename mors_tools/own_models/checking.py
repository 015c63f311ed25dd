"""One model's lists as evidence for the metrics, with counts of what is amiss in them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mors_core import limits
from mors_core.compiled import Ints
from mors_core.metrics.evidence import Evidence
from mors_core.parameters import PROTOCOLS
from mors_core.records import Lists, Request
from mors_core.records.protocols import request_for
from mors_tools.files.ids import positions
from mors_tools.own_models.joining import Joined
from mors_tools.own_models.submitted import Model

# Each check, and what the audit does about it.
PROBLEMS = {
    "seen_items": "slots with an item that the user has in training (kept)",
    "repeats": "repeats of an item in one list (dropped)",
    "tied_ranks": "tied ranks (ordered by score, then id)",
    "rank_gaps": "lists that skip a rank (the gap is closed)",
    "padding": "rows of padding (dropped)",
    "short_lists": "short or empty lists (an empty slot is a miss)",
    "users_without_list": "users without a list (they get no hit)",
    "new_users": "users who are new, with no training rating (kept)",
    "items_without_provider": "listed items without a provider",
    "test_users_without_list": "test users without a list (left out, unless another model has one)",
}


def _offers(model: Model, joined: Joined, lists: Lists, served: Ints, repeats: bool) -> Ints:
    """What the lists could have held: the protocol's candidates if named, or any unseen item."""
    split, (_, k) = joined.split, lists.items.shape
    if repeats:
        return np.full(split.test.width, len(served))
    request = Request(served, np.arange(split.test.width))
    if model.labels.get("protocol") in PROTOCOLS and split.test.values.size:
        request = request_for(split, model.labels["protocol"], k)
    listed = np.bincount(lists.items[lists.filled], minlength=split.test.width)
    return np.maximum(request.offers(split.training), listed)


def examine(
    model: Model, joined: Joined, served: Ints, k: int, *, count_repeats: bool
) -> tuple[Evidence, dict[str, Any]]:
    """The model's top k as evidence about the `served` users, and its row of checks."""
    dataset, train, test = joined.dataset, joined.split.training.ratings, joined.split.test
    shape, top = (len(dataset.users), k), model.places < k
    limits.require_memory(40 * shape[0] * k, "This audit", "Audit shorter lists with -p k=10.")
    users = positions(model.users, dataset.users)[top]
    items = positions(model.items, dataset.catalogue.items)[top]
    lists = Lists(np.full(shape, -1, np.int32), np.broadcast_to(np.nan, shape), model.ranked)
    lists.items[users, model.places[top]] = items

    has_list = lists.filled[:, 0]
    orphans = dataset.catalogue.providers_of.lengths[np.unique(items)] == 0
    unserved = int((test.lengths[~has_list] > 0).sum())
    checks = {
        "users": len(served),
        "users_with_test": joined.users_with_test(served),
        "lists": int(has_list.sum()),
        "k": k,
        "filled_slots": len(items),
        "seen_items": int(train.holds(users, items).sum()) if train.values.size else None,
        **model.counts,
        "short_lists": len(served) - int(lists.filled[:, -1].sum()),
        "users_without_list": len(served) - int(has_list.sum()),
        "new_users": joined.new_users(served),
        "items_without_provider": int(orphans.sum()),
        "test_users_without_list": unserved if test.values.size else None,
        "catalogue_items": len(dataset.catalogue.items),
        "catalogue_providers": len(dataset.catalogue.providers),
    }
    offers = _offers(model, joined, lists, served, count_repeats)
    return joined.evidence(lists, offers, served), checks


def problems(name: str, checks: Sequence[Mapping[str, Any]]) -> str | None:
    """A sentence on what is amiss in a model's lists over all its seeds, if anything is."""
    totals = {what: sum(row[check] or 0 for row in checks) for check, what in PROBLEMS.items()}
    amiss = [f"{what}: {total:,}" for what, total in totals.items() if total]
    seeds = f", over {len(checks)} seeds" if len(checks) > 1 else ""
    return f"To check in {name}{seeds}: {'; '.join(amiss)}." if amiss else None
