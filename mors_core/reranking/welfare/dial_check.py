"""Checking the dial before trusting it: learn, then test (Angelopoulos et al., 2021).

The auction is run on validation users, whose real hits are known. It passes through every smaller
budget on its way, so one run shows what each of them would really cost.
"""

from typing import TYPE_CHECKING

import numpy as np

from mors_core.compiled import Ints
from mors_core.records import Training
from mors_core.records.candidates import Validation
from mors_core.records.lists import DialCheck
from mors_core.reranking.welfare.auction import auction
from mors_core.reranking.welfare.ledger import open_ledger
from mors_core.reranking.welfare.market import build_market

if TYPE_CHECKING:
    from mors_core.reranking.welfare.provider_welfare import ProviderWelfare

# The measured loss must be within the dial by this many standard errors.
SAFETY = 0.5


def measured_loss(before: Ints, after: Ints) -> tuple[float, float]:
    """From each user's hits: the share of all hits lost, and its standard error over users."""
    total = max(before.sum(), 1)
    loss = (before - after).sum() / total
    # Counting one hit more as in doubt keeps a few unchanged users from looking like certainty.
    return loss, np.sqrt(((before - after - loss * before) ** 2).sum() + 1) / total


def check_dial(
    validation: Validation | None, training: Training, method: "ProviderWelfare"
) -> DialCheck:
    """The largest budget, up to the dial, before the real loss first passes the dial."""
    dial = method.max_loss
    if validation is None:
        return DialCheck(dial)
    candidates, is_hit = validation
    market = build_market(candidates, training.catalogue, method)
    ledger = open_ledger(market, candidates.first(method.k), training.past)

    def hits() -> Ints:
        return (is_hit[ledger.lists] & (ledger.lists >= 0)).sum(axis=1)

    before = hits()
    budget, loss, error = dial, 0.0, 0.0
    passed = (0.0, loss, error)
    for _ in auction(market, ledger):
        loss, error = measured_loss(before, hits())
        now = (ledger.total_loss[0] / market.limits.at_stake.sum(), loss, error)
        if loss + SAFETY * error > dial:
            # The dial was crossed somewhere between this round and the one before.
            risks = [one[1] + SAFETY * one[2] for one in (passed, now)]
            budget, loss, error = (np.interp(dial, risks, ends) for ends in zip(passed, now))
            break
        passed = now
    return DialCheck(float(budget), float(loss), 1.96 * float(error), int((before > 0).sum()))
