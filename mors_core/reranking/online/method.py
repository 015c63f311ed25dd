"""`provider-welfare-online`: plan on past requests, and then serve new ones as they come."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from mors_core.compiled import Floats
from mors_core.records import Candidates, Catalogue, Lists, Training
from mors_core.records.lists import arrival_order
from mors_core.reranking.online.pacing import Desk, Period, Plan, choose
from mors_core.reranking.welfare.auction import STRONGEST, auction
from mors_core.reranking.welfare.counts import (
    BEFORE,
    EXPOSURE,
    KINDS,
    OFFERED,
    REAL,
    tallies,
    totals,
)
from mors_core.reranking.welfare.dial_check import check_dial
from mors_core.reranking.welfare.ledger import blank_ledger, open_ledger
from mors_core.reranking.welfare.market import Offers, Welfare, build_market, build_welfare
from mors_core.reranking.welfare.promises import build_promises
from mors_core.reranking.welfare.provider_welfare import ProviderWelfare


class ProviderWelfareOnline(ProviderWelfare):
    """Providers' welfare, for users who are served one at a time.

    It has the objective and the limits of `provider-welfare`. It prices each provider by what it
    has had and is still planned to get, and paces λ to the budget. `fit_reranker` gives one that
    can be kept, and asked for one list at a time.

    References
    ----------
    Usunier et al. (2022), for ranking online by the slope of a concave objective. Morik et al.
    (2020), for control by the error so far. Brantley et al. (2024), for planning ahead.

    Examples
    --------
    >>> import mors_core as mors
    >>> table = mors.compare(mors.load(), "ease,provider-welfare-online", protocol="all-items")
    >>> table["providers_reached"].is_monotonic_increasing
    True
    """

    is_online = True
    # The usual shortlist compares users with each other.
    shortlist: ClassVar = {"depth": 200, "offer_to": "anyone"}

    def rerank(self, candidates: Candidates, training: Training) -> Lists:
        catalogue, users = training.catalogue, arrival_order(candidates, training)
        check = check_dial(candidates.validation, training, self)
        market, lists = build_market(candidates, catalogue, self), candidates.first(self.k)
        # 1. Plan on the validation users.
        if candidates.validation:
            plan = self.plan(candidates.validation.candidates, training, len(users), check.budget)
        else:
            guess, fame = np.zeros((len(catalogue.items), KINDS)), training.popularity + 1e-9
            guess[:, OFFERED], guess[:, BEFORE] = fame > 1, len(users) * self.k * fame / fame.sum()
            plan = Plan(len(users), check.budget, market.slot * self.k, market.slot, guess)
        desk = self.open_desk(catalogue, plan)
        if training.past:
            before = open_ledger(market, np.full((0, self.k), -1), training.past)
            desk.period.amounts[:, EXPOSURE] = before.exposure
            desk.period.amounts[:, REAL] = before.hits / desk.welfare.aim.real_hit
        # 2. Serve each user in turn, and never look back.
        items = candidates.items.astype(np.int64)
        for user in users:
            first, last = candidates.starts[user : user + 2]
            columns = (column[first:last] for column in (items, *market.offers[2:]))
            offers = Offers._make([np.array([0, last - first]), *columns])
            chosen = np.arange(min(self.k, last - first))
            choose(desk, offers, chosen, self.pinned)
            lists[user, : len(chosen)] = first + chosen
        return replace(Lists.at(candidates, lists), check=check)

    def plan(self, sample: Candidates, training: Training, requests: int, budget: float) -> Plan:
        """Hold the auction on past requests, each of which stands for some of a period's."""
        scale, top = requests / np.count_nonzero(sample.lengths), sample.first(self.k)
        market = build_market(sample, training.catalogue, self, budget)
        welfare = self._welfare(training.catalogue, scale * tallies(market, top))
        promises = build_promises(training.catalogue, self.min_share, requests * self.k)
        scaled = market._replace(
            offers=market.offers._replace(chances=scale * market.offers.chances),
            welfare=welfare._replace(attention=scale * welfare.attention),
            promises=promises._replace(owed=promises.owed / scale),
        )
        ledger = open_ledger(scaled, top, training.past)
        lambda_ = scale * max(auction(scaled, ledger), default=STRONGEST * market.slot)
        counts = scale * tallies(market, ledger.lists)
        return Plan(requests, budget, market.slot * self.k, lambda_, counts)

    def open_desk(self, catalogue: Catalogue, plan: Plan) -> Desk:
        """The start of a first period."""
        welfare = self._welfare(catalogue, plan.counts)
        promises = build_promises(catalogue, self.min_share, plan.requests * self.k)
        ledger = blank_ledger(welfare, len(promises.owed), np.zeros((1, self.k), np.int64))
        # For speed, all of one provider's numbers lie side by side in memory.
        rows = np.zeros((len(welfare.weights), 10))
        planned, amounts, forecasts, prices, weights = np.hsplit(rows, np.cumsum([2, 3, 2, 2]))
        planned[:] = totals(welfare.providers_of, plan.counts[:, :REAL]).T
        weights[:, 0] = welfare.weights
        ledger = ledger._replace(exposure=forecasts[:, 0], hits=forecasts[:, 1], prices=prices)
        welfare, period = welfare._replace(weights=weights[:, 0]), Period(np.zeros(5), amounts)
        limit = 1e300 if self.max_user_loss is None else float(self.max_user_loss)
        counts = np.zeros_like(plan.counts)
        return Desk(welfare, promises, limit, self.pinned, plan, planned, period, ledger, counts)

    def _welfare(self, catalogue: Catalogue, counts: Floats) -> Welfare:
        return build_welfare(catalogue, self, counts[:, OFFERED], counts[:, BEFORE])
