"""`provider-welfare`: choose all lists together for the providers, within limits on users' loss."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from mors_core.method import Dial
from mors_core.parameters import parameter
from mors_core.records import Candidates, Dataset, Lists, Training
from mors_core.reranking.providers import ProviderReranker
from mors_core.reranking.welfare.aims import AIMS, PLENTY, Aim
from mors_core.reranking.welfare.auction import STRONGEST, auction
from mors_core.reranking.welfare.bound import welfare_gap
from mors_core.reranking.welfare.dial_check import check_dial
from mors_core.reranking.welfare.ledger import open_ledger
from mors_core.reranking.welfare.market import build_market
from mors_core.reranking.welfare.promises import SHARE, parse_shares


class ProviderWelfare(ProviderReranker):
    """All lists chosen together for the providers' welfare.

    It maximises a sum over providers that has diminishing returns, within a limit on what users
    lose in all and another on what each loses.

    References
    ----------
    Do et al. (2021), for a concave function of exposure. Saito and Joachims (2022), for counting
    expected hits. Angelopoulos et al. (2021), for checking the dial.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.ProviderWelfare(max_loss=0.02)]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["providers_reached"].is_monotonic_increasing
    True
    """

    aim: Literal["reach", "impact", "coverage", "floor", "equality"] = parameter(
        "reach",
        "What provider-welfare seeks for as many providers as it can: a relevant recommendation "
        "(reach), several of those (impact), any slot (coverage), enough slots (floor), or equal "
        "exposure (equality).",
    )
    max_loss: float = parameter(
        0.05,
        "Share of all hits that provider-welfare may give up. It is checked on validation ratings.",
        ge=0,
        le=1,
    )
    max_user_loss: float | None = parameter(
        0.2,
        "The same limit for each single user, who also keeps their first item if k is above 1. "
        "none removes both.",
        ge=0,
    )
    exposure: Literal["rank", "slots"] | None = parameter(
        None,
        "What provider-welfare shares out: attention weighted by rank, or list slots. "
        "Unset: rank for aim=equality, and slots otherwise.",
    )
    enough: float | None = parameter(
        None,
        "Exposure past which more adds nothing to welfare. Unset: 5 for aim=floor, no such level "
        "for equality, and otherwise 1.",
        gt=0,
    )
    shown_worth: float | None = parameter(
        None,
        "What a slot adds under aim=reach or impact, up to enough. Unset: 0.3, or "
        f"less if there are under {PLENTY} slots for each provider and enough is unset.",
        ge=0,
        le=100,
    )
    min_share: str | None = parameter(
        None,
        "GROUP:SHARE, or several with commas between. Before all else, and within the same limits "
        "on loss, provider-welfare gives each group of providers that share of all slots.",
        pattern=f"^({SHARE})+$",
        examples=["women:0.3,new:0.05, with each share from 0 to 1"],
    )
    dial = Dial("max_loss", 0.003125, 0.2)
    is_online: ClassVar[bool] = False

    def rerank(self, candidates: Candidates, training: Training) -> Lists:
        # 1. Find how much of the dial may be spent, by trying it on validation users.
        check = check_dial(candidates.validation, training, self)
        # 2. Start from everyone's top k.
        market = build_market(candidates, training.catalogue, self, check.budget)
        ledger = open_ledger(market, candidates.first(self.k), training.past)
        # 3. Hold the auction, and keep the last λ at which anything was bought.
        lambda_ = max(auction(market, ledger), default=STRONGEST * market.slot)
        gap = np.nan if training.past else welfare_gap(market, ledger, lambda_)
        return replace(Lists.at(candidates, ledger.lists), gap=gap, check=check)

    def check(self, dataset: Dataset) -> None:
        parse_shares(self.min_share, dataset.catalogue)

    @property
    def pinned(self) -> int:
        """How many of each user's first items may not be given up."""
        return int(self.max_user_loss is not None and self.k > 1)

    @property
    def goal(self) -> Aim:
        """The aim, with any of its parts that are set by hand."""
        aim = AIMS[self.aim]
        by_rank = self.exposure == "rank" if self.exposure else aim.by_rank
        return aim._replace(enough=float(self.enough or aim.enough), by_rank=by_rank)

    def exposure_worth(self, slots_each: float) -> float:
        """The aim's own, except that being shown gives way to hits where slots are scarce."""
        usual = AIMS[self.aim].exposure_worth
        if not AIMS[self.aim].hit_worth:
            return usual
        if self.shown_worth is not None:
            return self.shown_worth
        return usual if self.enough else usual * min(slots_each / PLENTY, 1) ** 2
