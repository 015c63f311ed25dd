"""P-MMF (Xu et al., 2023): serve users as they arrive, with a price on each provider.

The authors' code sizes each share by the provider's interactions, multiplies it by
1 + 1 / providers, and starts afresh every 256 users. Here all users are one period.
"""

import numpy as np

from mors_core.compiled import Floats, kernel
from mors_core.method import Dial
from mors_core.parameters import parameter
from mors_core.records import Candidates, Lists, Training
from mors_core.records.lists import arrival_order
from mors_core.reranking.providers import ProviderReranker
from mors_core.reranking.rivals.rival import (
    Desk,
    OnlineRival,
    batches,
    on_both_scores,
    on_offer,
    serve,
)

# Strict budgets cost far more than 5% of precision at any price, so tuning loosens them.
# On validation data, a slow rise reaches more providers and a fast one covers more.
_VARIANTS = [
    {"pmmf_slack": 300, "pmmf_rise": rise, "provider_weights": weights}
    for rise, weights in ((0.03, "equal"), (0.12, "equal"), (0.2, "size"))
]


class Pmmf(OnlineRival, ProviderReranker):
    """Online prices and budgets for providers.

    It charges for the providers who are ahead of their share, and pays for those who are behind.

    References
    ----------
    Xu et al. (2023), P-MMF.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.Pmmf()]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["ag_providers"].is_monotonic_increasing
    True
    """

    pmmf_step: float = parameter(0.001, "Step size η of pmmf's prices.", ge=0, le=1e6)
    pmmf_rise: float | None = parameter(
        None,
        "Sets that step to suit the size of the data: one slot then raises the average provider's "
        "price by this share of a top item's lead over the mean. Unset: pmmf_step applies.",
        ge=0,
        le=1e6,
    )
    pmmf_radius: float = parameter(
        1.0, "Weight λ of pmmf's max-min term. Its authors' code has 0.1.", ge=0, le=1e6
    )
    pmmf_momentum: float = parameter(
        0.5, "Weight α of pmmf's newest gradient. Its authors' code has 0.1.", gt=0, le=1
    )
    pmmf_slack: float = parameter(
        1.0,
        "A provider's budget in pmmf, as a multiple of its fair share. Its authors' code has "
        "1 + 1/providers, of shares sized by interactions, and renews budgets every 256 users.",
        ge=1,
        le=1e6,
    )
    dial = Dial("pmmf_radius", 10, 3000, on_both_scores(*_VARIANTS))

    def choose(self, candidates: Candidates, training: Training) -> Lists:
        k, table = self.k, on_offer(training.catalogue.providers_of, candidates)
        if not table.width:
            return Lists.top(candidates, self.k)
        arrivals = arrival_order(candidates, training)
        scores, one_slot = candidates.standard_scores(k), np.ones(len(candidates.items))
        desk = Desk(
            candidates.starts, candidates.items, scores, one_slot, table, candidates.first(k)
        )

        # With T users and target shares ρ, budgets start at B = Tkρ and prices at μ = 0.
        sizes = table.spread(np.ones(table.height))
        weights = sizes if self.provider_weights == "size" else np.ones(table.width)
        shares, slots = self.pmmf_slack * weights / weights.sum(), len(arrivals) * k
        budgets, prices, gradient = slots * shares, np.zeros(table.width), np.zeros(table.width)
        step = self.step_sizes(shares, len(arrivals))

        for users in batches(arrivals, candidates, table.width, self.rival_batch):
            # 1. Take the top k of score − price, among providers with budget left.
            counts = serve(desk, users, -prices, budgets)
            budgets -= counts
            # 2. g = B/(Tk) − counts/k, smoothed as αg + (1 − α)g_previous once for each user.
            newest = budgets / slots - counts / (k * len(users))
            gradient = newest + (1 - self.pmmf_momentum) ** len(users) * (gradient - newest)
            # 3. μ ← μ − (η/√T) · g/ρ², once for each user.
            prices -= len(users) * step * gradient
            # 4. Project the negative part of ρμ onto the L1 ball of radius λ.
            limit_subsidies(prices, shares, self.pmmf_radius)
        return Lists.at(candidates, desk.chosen)

    def step_sizes(self, shares: Floats, users: int) -> Floats:
        """(η/√T) / ρ² for each provider."""
        if self.pmmf_rise is not None:
            return self.pmmf_rise * self.k * (shares.mean() / shares) ** 2
        return self.pmmf_step / np.sqrt(users) / shares**2


@kernel
def limit_subsidies(prices: Floats, shares: Floats, radius: float) -> None:
    """Take the same cut from each subsidy, −ρμ, so that all come to no more than the radius.

    A subsidy stops at 0, which leaves more to cut from the others (Michelot, 1986).
    """
    cut, were_left = 0.0, -1
    while True:
        total, left = 0.0, 0
        for provider in range(len(prices)):
            subsidy = -prices[provider] * shares[provider]
            total += subsidy if subsidy > cut else 0.0
            left += subsidy > cut
        if left == were_left or total - left * cut <= radius:
            break
        cut, were_left = (total - radius) / left, left
    for provider, price in enumerate(prices):
        prices[provider] = max(price, min(price + cut / shares[provider], 0.0))
