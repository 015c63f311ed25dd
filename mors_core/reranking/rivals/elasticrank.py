"""ElasticRank (Xu et al., 2025), as FairDiverse runs it: a bonus for being behind an anchor."""

import numpy as np

from mors_core.compiled import Floats
from mors_core.method import Dial
from mors_core.parameters import parameter
from mors_core.records import Candidates, Lists, Training
from mors_core.records.lists import arrival_order
from mors_core.reranking.rivals.rival import (
    Desk,
    OnlineRival,
    batches,
    on_both_scores,
    on_offer,
    serve,
)

# The powers below need totals that stay positive, whatever the scores.
LEAST_WORTH = 0.001


# The first is the default. On validation data, the others do better on five slots and on reach.
_VARIANTS = [
    {"elasticrank_tax": t, "elasticrank_anchor": anchor}
    for t, anchor in ((1.05, 0.9), (1.05, 0.99), (0.5, 0.99))
]


class Elasticrank(OnlineRival):
    """An online bonus for providers who are behind.

    Users are served as they arrive, with a bonus for the providers who have had little so far.

    References
    ----------
    Xu et al. (2025), ElasticRank, as FairDiverse runs it.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.Elasticrank()]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["ag_providers"].is_monotonic_increasing
    True
    """

    elasticrank_weight: float = parameter(
        0.001, "Weight λ of elasticrank's bonus, in the units of the scores.", ge=0, le=1e9
    )
    elasticrank_tax: float = parameter(
        1.05,
        "elasticrank's t: the higher it is, the more the bonus goes to the very poorest. "
        "At 1 there is no bonus.",
        ge=0,
        le=5,
    )
    elasticrank_anchor: float = parameter(
        0.9, "Quantile η of providers below which elasticrank gives a bonus.", ge=0, le=1
    )
    dial = Dial("elasticrank_weight", 3e-5, 3, on_both_scores(*_VARIANTS))

    def choose(self, candidates: Candidates, training: Training) -> Lists:
        table = on_offer(training.catalogue.providers_of, candidates)
        if not table.width:
            return Lists.top(candidates, self.k)
        scores, chosen = candidates.scores, candidates.first(self.k)
        worth = np.maximum(scores, LEAST_WORTH)
        desk = Desk(candidates.starts, candidates.items, scores, worth, table, chosen)

        # Each provider has a total of the scores of its items shown so far, starting at 1.
        totals, no_budgets = np.ones(table.width), np.full(table.width, np.inf)
        arrivals = arrival_order(candidates, training)
        for users in batches(arrivals, candidates, table.width, self.rival_batch):
            totals += serve(desk, users, self.elastic_bonuses(totals), no_budgets)
        return Lists.at(candidates, desk.chosen)

    def elastic_bonuses(self, totals: Floats) -> Floats:
        """λ(1 − t)(a^(1−t) − v^(1−t)) v^(−t), for each share v and the share a at quantile η."""
        v, t = totals / totals.sum(), self.elasticrank_tax
        rank = min(int(self.elasticrank_anchor * len(v)), len(v) - 1)
        a = np.partition(v, rank)[rank]
        return self.elasticrank_weight * (1 - t) * (a ** (1 - t) - v ** (1 - t)) * v**-t
